// Draws the summary of a trace. All that came from the user is set as text, never as markup.
"use strict";

const run = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const KIND_COLOURS = { put: "#1f6fb2", get: "#e08214", amo: "#1b9e77", smsg: "#7b5ea7", datagram: "#c9519c", cqwrite: "#a6761d", ce: "#56b4e9", internal: "#9aa3ae" };
const FAULT_COLOUR = "#d7301f";
const MARGIN = { left: 54, top: 8, right: 10, bottom: 40 };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const count = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const greatest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit + 1 < units.length; ++unit) value /= step;
  return `${Number(value.toPrecision(value >= 1000 ? 4 : 3))} ${units[unit]}`;
}
const bytes = (value) => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const time = (microseconds) => scaled(microseconds * 1000, 1000, ["ns", "µs", "ms", "s"]);

function pesOf(row) {
  const first = row * run.pes_per_row;
  const last = Math.min(first + run.pes_per_row, run.pes) - 1;
  return first === last ? `PE ${first}` : `PEs ${first}-${last}`;
}

function showTable(id, heading, rows, otherwise) {
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  byId(id).append(rows.length ? element("table", "", line("th", heading), ...rows.map((row) => line("td", row))) : element("p", "none", otherwise));
}

function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

// On a logarithmic scale up to the most that occurs. It spans at least a factor of 10, so that like values look alike.
function shades(values) {
  const most = greatest(values);
  const least = values.reduce((low, value) => (value > 0 ? Math.min(low, value) : low), most);
  const colour = (value) => {
    const depth = 1 - Math.log(most / value) / Math.log(Math.max(10, most / least));
    return value > 0 ? `hsl(${200 + 20 * depth}, 70%, ${80 - 58 * depth}%)` : "#f3f5f7";
  };
  const legend = (format) => (most > 0 ? [...new Set([least, most])].flatMap((value) => [swatch(colour(value)), format(value)]) : []);
  return { colour, legend };
}

// Rows are PEs. `grid` has the columns, the height, each cell's colour and tip, and the labels of the x axis.
function drawGrid(canvas, grid) {
  const width = canvas.clientWidth;
  const ratio = window.devicePixelRatio;
  const inner = { width: width - MARGIN.left - MARGIN.right, height: grid.height(width - MARGIN.left - MARGIN.right) };
  canvas.width = width * ratio;
  canvas.height = (inner.height + MARGIN.top + MARGIN.bottom) * ratio;
  const pen = canvas.getContext("2d");
  const x = (column) => Math.round((MARGIN.left + (column * inner.width) / grid.columns) * ratio);
  const y = (row) => Math.round((MARGIN.top + (row * inner.height) / run.rows) * ratio);
  const gap = (size) => (size > 12 * ratio ? ratio : 0);
  for (let row = 0; row < run.rows; ++row) {
    for (let column = 0; column < grid.columns; ++column) {
      const [across, down] = [x(column + 1) - x(column), y(row + 1) - y(row)];
      pen.fillStyle = grid.colour(row, column);
      pen.fillRect(x(column), y(row), across - gap(across), down - gap(down));
      if (!grid.isMarked?.(row, column)) continue;
      pen.fillStyle = FAULT_COLOUR;
      pen.fillRect(x(column), y(row), across - gap(across), Math.min(down, Math.max(down / 4, 2 * ratio)));
    }
  }
  pen.font = `${12 * ratio}px system-ui, sans-serif`;
  pen.fillStyle = "#5b6675";
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  for (const row of ticks(run.rows, inner.height / 20)) pen.fillText(row * run.pes_per_row, x(0) - 6 * ratio, y(row + 0.5));
  pen.textAlign = "center";
  for (const [column, label] of grid.labels(inner.width)) pen.fillText(label, x(column), y(run.rows) + 12 * ratio);
  pen.fillText(grid.across, x(grid.columns / 2), y(run.rows) + 30 * ratio);
  pen.rotate(-Math.PI / 2);
  pen.fillText("Initiating PE", -y(run.rows / 2), 8 * ratio);

  const tip = byId("tip");
  canvas.onmouseleave = () => (tip.hidden = true);
  canvas.onmousemove = (event) => {
    const row = Math.floor(((event.offsetY - MARGIN.top) / inner.height) * run.rows);
    const column = Math.floor(((event.offsetX - MARGIN.left) / inner.width) * grid.columns);
    tip.hidden = row < 0 || row >= run.rows || column < 0 || column >= grid.columns;
    if (tip.hidden) return;
    tip.textContent = grid.tip(row, column);
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, window.innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${event.clientY + 16}px`;
  };
}

function ticks(length, room) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(length / room)));
  return Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step);
}

function drawHeatMap() {
  const measure = document.querySelector("input[name=measure]:checked").value;
  const { colour, legend } = shades(run[measure]);
  const at = (values, row, column) => values[row * run.rows + column];
  drawGrid(byId("heat"), {
    columns: run.rows,
    height: (width) => Math.min(width, 120 + 50 * run.rows),
    across: "Target PE",
    labels: (width) => ticks(run.rows, width / 40).map((column) => [column + 0.5, column * run.pes_per_row]),
    colour: (row, column) => colour(at(run[measure], row, column)),
    tip: (row, column) => `${pesOf(row)} to ${pesOf(column)}: ${counted(at(run.pair_counts, row, column), "transfer")}, ${bytes(at(run.pair_bytes, row, column))}`,
  });
  byId("heat-legend").replaceChildren(...legend(measure === "pair_bytes" ? bytes : count));
}

function drawTimeline() {
  const { colour, legend } = shades(run.posts);
  const columns = Math.min(run.columns, Math.floor((run.end - run.start) / run.column_time) + 1);
  const at = (values, row, column) => values[row * run.columns + column];
  drawGrid(byId("timeline"), {
    columns,
    height: () => Math.max(90, Math.min(512, 24 * run.rows)),
    across: "Time from the first transfer",
    labels: (width) => ticks(columns, width / 90).map((column) => [column, column ? time(column * run.column_time) : "0"]),
    colour: (row, column) => colour(at(run.posts, row, column)),
    isMarked: (row, column) => at(run.hits, row, column) > 0,
    tip: (row, column) => `${pesOf(row)} at ${time(column * run.column_time)}: ${counted(at(run.posts, row, column), "post")}, ${counted(at(run.hits, row, column), "fault")}`,
  });
  const faults = run.faults.length ? [swatch(FAULT_COLOUR), "a fault hit"] : [];
  byId("timeline-legend").replaceChildren(...legend((value) => `${counted(value, "post")} in ${time(run.column_time)}`), ...faults);
}

// `steps` of the data make one bar.
function showBars(id, field, steps, label) {
  const bars = [];
  for (const kind of run.kinds) {
    kind[field].forEach((value, step) => {
      if (value === 0) return;
      const bar = (bars[Math.floor(step / steps)] ??= {});
      bar[kind.name] = (bar[kind.name] ?? 0) + value;
    });
  }
  const sum = (bar) => total(Object.values(bar ?? {}));
  const longest = greatest(bars.map(sum));
  for (let index = bars.findIndex(Boolean); index >= 0 && index < bars.length; ++index) {
    const parts = Object.entries(bars[index] ?? {}).map(([name, value]) => {
      const part = element("span");
      part.style.cssText = `background: ${KIND_COLOURS[name]}; width: ${(100 * value) / longest}%`;
      part.title = `${name}: ${count(value)}`;
      return part;
    });
    byId(id).append(element("div", "bar-row", element("span", "", `up to ${label(index)}`), element("span", "bar", ...parts), element("span", "", bars[index] ? count(sum(bars[index])) : "")));
  }
  byId(id).append(element("p", "legend", ...run.kinds.flatMap((kind) => [swatch(KIND_COLOURS[kind.name]), kind.name])));
}

function describeSide(side) {
  const frames = side.stack.map((frame, depth) => {
    const place = frame.file ? `${frame.file.split("/").pop()}:${frame.line}` : frame.module.split("/").pop();
    return `    ${depth ? "by" : "at"} ${frame.function} (${place})`;
  });
  return [`PE ${side.pe}: ${side.text}`, ...frames].join("\n");
}

function showFindings() {
  for (const finding of run.findings) {
    const heading = element("p", "", element("strong", "", `${finding.severity}: ${finding.kind}: `), finding.text);
    const sides = element("pre", "", finding.sides.map(describeSide).join("\n"));
    byId("findings").append(element("div", finding.severity === "error" ? "finding" : "finding is-warning", heading, sides, element("p", "", `To mend it, ${finding.cure}.`)));
  }
  if (!run.findings.length) byId("findings").append(element("p", "none", "None. A trace has findings only if the job ran with --check."));
}

document.title = `${run.program}: gnisim report`;
byId("program").textContent = run.program;
byId("facts").textContent = [
  `Job ${run.job} on ${counted(run.pes, "PE")}`,
  run.chip,
  `seed ${run.seed}`,
  `${counted(total(run.kinds.map((kind) => kind.count)), "transfer")} in ${time(run.end - run.start)}`,
].join(" · ");
byId("cut").hidden = !run.is_cut;
showFindings();
showTable("kinds", ["Kind", "Transfers", "Data", "Failed", "Median", "99%"],
  run.kinds.map((kind) => [kind.name, count(kind.count), bytes(kind.bytes), count(kind.failed), time(kind.median), time(kind.slow)]), "Nothing crossed the network.");
showTable("sites", ["Call", "Transfers", "Data"], run.sites.map((site) => [site.site, count(site.count), bytes(site.bytes)]), "None.");
showTable("faults", ["Rule, and its first hits", "Hits"],
  run.faults.map((fault) => [[fault.rule, ...fault.first.map((hit) => `· PE ${hit.pe} at ${hit.place}, ${time(Math.max(0, hit.time - run.start))} in`)].join("\n"), count(fault.count)]), "None.");
showBars("sizes", "sizes", 1, (index) => bytes(2 ** index));
showBars("latencies", "latencies", 4, (index) => time(2 ** (index + 1) / 1000));

function draw() {
  drawHeatMap();
  drawTimeline();
}
draw();
window.addEventListener("resize", draw);
for (const choice of document.querySelectorAll("input[name=measure]")) choice.addEventListener("change", drawHeatMap);

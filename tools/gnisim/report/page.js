// Fills the page in, and draws its tables and its heat map.
function pesOf(row) {
  const first = row * run.pes_per_row;
  const last = Math.min(first + run.pes_per_row, run.pes) - 1;
  return first === last ? `PE ${first}` : `PEs ${first}-${last}`;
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

function drawHeatMap() {
  const canvas = byId("heat");
  const measure = document.querySelector("input[name=measure]:checked").value;
  const { colour, legend } = shades(run[measure]);
  const at = (values, row, column) => values[row * run.rows + column];
  const ratio = window.devicePixelRatio;
  const width = canvas.clientWidth - MARGIN.left - MARGIN.right;
  const height = Math.min(width, 120 + 50 * run.rows);
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = (height + MARGIN.top + MARGIN.bottom) * ratio;
  const pen = canvas.getContext("2d");
  const x = (column) => Math.round((MARGIN.left + (column * width) / run.rows) * ratio);
  const y = (row) => Math.round((MARGIN.top + (row * height) / run.rows) * ratio);
  const lessGap = (size) => (size > 12 * ratio ? size - ratio : size);
  for (let row = 0; row < run.rows; ++row) {
    for (let column = 0; column < run.rows; ++column) {
      pen.fillStyle = colour(at(run[measure], row, column));
      pen.fillRect(x(column), y(row), lessGap(x(column + 1) - x(column)), lessGap(y(row + 1) - y(row)));
    }
  }
  pen.font = `${12 * ratio}px system-ui, sans-serif`;
  pen.fillStyle = "#5b6675";
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  for (const row of ticks(run.rows, height / 20)) pen.fillText(row * run.pes_per_row, x(0) - 6 * ratio, y(row + 0.5));
  pen.textAlign = "center";
  for (const column of ticks(run.rows, width / 40)) pen.fillText(column * run.pes_per_row, x(column + 0.5), y(run.rows) + 12 * ratio);
  pen.fillText("Target PE", x(run.rows / 2), y(run.rows) + 30 * ratio);
  pen.rotate(-Math.PI / 2);
  pen.fillText("Initiating PE", -y(run.rows / 2), 8 * ratio);
  byId("heat-legend").replaceChildren(...legend(measure === "pair_bytes" ? bytes : count));

  canvas.onmouseleave = showTip;
  canvas.onmousemove = (event) => {
    const row = Math.floor(((event.offsetY - MARGIN.top) / height) * run.rows);
    const column = Math.floor(((event.offsetX - MARGIN.left) / width) * run.rows);
    if (row < 0 || row >= run.rows || column < 0 || column >= run.rows) return showTip(event);
    showTip(event, `${pesOf(row)} to ${pesOf(column)}: ${counted(at(run.pair_counts, row, column), "transfer")}, ${bytes(at(run.pair_bytes, row, column))}`);
  };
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
    const cure = element("p", "", `To mend it, ${finding.cure}.`);
    byId("findings").append(element("div", finding.severity === "error" ? "finding" : "finding is-warning", heading, drawSequence(stepsOfFinding(finding)), sides, cure));
  }
  byId("findings").parentElement.hidden = !run.findings.length;
}

function showSweep() {
  const { sweep } = run;
  byId("sweep").parentElement.hidden = !sweep;
  if (!sweep) return;
  const bad = sweep.sites.filter((site) => site.faults.some((fault) => fault?.replay));
  const tried = sweep.sites.filter((site) => site.faults.some((fault) => fault && fault.outcome !== "not tried"));
  byId("sweep").append(element("p", "", `gnisim sweep has failed ${count(tried.length)} of ${counted(sweep.sites.length, "call site")} in ${counted(sweep.runs, "run")}; ${count(bad.length)} did not cope. The rest of this page shows a run without faults.`));
  for (const site of bad) {
    const told = site.faults.flatMap((fault, index) => (fault?.replay ? [element("p", "", `${sweep.faults[index]}: ${fault.outcome}: ${fault.text}`), element("pre", "", fault.replay)] : []));
    byId("sweep").append(element("div", "finding", element("p", "", element("strong", "", `${site.call} at ${site.lines}`)), ...told));
  }
  const cell = (fault) => (fault?.replay ? element("strong", "warning", fault.outcome) : fault?.outcome ?? "");
  showTable("sweep", ["Line", "Call", ...sweep.faults],
    tried.map((site) => [`${site.lines}${site.in_handler ? " (in error handling)" : ""}`, site.call, ...site.faults.map(cell)]), "None.");
}

function showEnding() {
  const { ending } = run;
  const box = byId("ending");
  if (!ending) {
    box.append(element("p", "none", run.clock ? "The trace does not say: the job was still running, or its daemon was killed." : "A trace of version 1 does not say."));
    return;
  }
  box.className = ending.status === 0 ? "finding is-fine" : "finding";
  const status = ending.status === null ? "" : ` The job's status is ${ending.status}.`;
  box.append(element("p", "", element("strong", "", `${ending.text[0].toUpperCase()}${ending.text.slice(1)}.`), status));
  if (ending.stack.length) box.append(element("pre", "", ending.stack.map((frame) => `    ${frame}`).join("\n")));
  for (const { pes, site } of run.unfinished) box.append(element("p", "", `${pes} ${pes.startsWith("PEs") ? "were" : "was"} waiting in ${run.names[site]}.`));
  const steps = stepsOfStory(ending);
  if (steps.length > 1) box.append(drawSequence(steps));
}

function showWaits() {
  const siteButton = (wait) => {
    const button = element("button", "link", run.names[wait.site]);
    button.title = "Show the longest in the timeline";
    button.onclick = () => timeline.showWait(wait);
    return button;
  };
  showTable("waits", ["Call", "Waiting for", "Waits", "Time", "Share"],
    run.waits.map((wait) => [siteButton(wait), wait.whom, count(wait.count), time(wait.time), run.time_of_all_pes ? percent(wait.time, run.time_of_all_pes) : ""]),
    run.clock ? "No PE has waited." : "A trace of version 1 has no waits.");
}

function showPath() {
  const { path } = run;
  if (!path.time) return byId("path").append(element("p", "none", run.clock ? "No time has passed." : "A trace of version 1 has no waits."));
  const parts = Object.entries(PART_COLOURS).map(([name, colour], index) => ({ name, colour, time: path.parts[index] })).filter((part) => part.time > 0);
  const bar = element("div", "bar", ...parts.map((part) => {
    const piece = element("span");
    piece.style.cssText = `background: ${part.colour}; width: ${(100 * part.time) / path.time}%`;
    return piece;
  }));
  const shares = parts.flatMap((part) => [swatch(part.colour), `${percent(part.time, path.time)} ${part.name}`]);
  byId("path").append(bar, element("p", "legend", ...shares, path.is_cut ? ` · of the first ${time(path.time)} only, as the job has too many waits` : ""));
  const steps = path.steps.filter((step, index) => index < 3 || step.time >= path.time / 100);
  showTable("path", ["Step", "Time", "Share"], steps.map((step) => [element("span", "", swatch(PART_COLOURS[step.part]), step.text), time(step.time), percent(step.time, path.time)]));
}

document.title = `${run.program}: gnisim report`;
byId("program").textContent = run.program;
byId("facts").textContent = [
  `Job ${run.job} on ${counted(run.pes, "PE")}`,
  run.chip,
  `seed ${run.seed}`,
  `${counted(total(run.kinds.map((kind) => kind.count)), "transfer")} in ${time(run.end - run.start)}`,
].join(" · ");
byId("clock").textContent = {
  timing: "Times are those of the chip's model.",
  simulated: "The job ran in simulated time without --timing, so its times only order events.",
  host: "Times are the host's, and do not predict a Cray's; --timing does.",
}[run.clock] ?? "";
byId("cut").hidden = !run.is_cut;
const timeline = makeTimeline();
showEnding();
showSweep();
showFindings();
showWaits();
showPath();
showTable("links", ["Link", "Transfers", "Data", ...(run.clock === "timing" ? ["Busy"] : [])],
  run.links.map((link) => [link.name, count(link.count), bytes(link.bytes), ...(run.clock === "timing" ? [percent(link.busy, run.end - run.start)] : [])]),
  run.clock ? "None." : "A trace of version 1 does not say where its PEs stood.");
showTable("kinds", ["Kind", "Transfers", "Data", "Failed", "Median", "99%"],
  run.kinds.map((kind) => [kind.name, count(kind.count), bytes(kind.bytes), count(kind.failed), time(kind.median), time(kind.slow)]), "Nothing crossed the network.");
showTable("sites", ["Call", "Transfers", "Data"], run.sites.map((site) => [site.site, count(site.count), bytes(site.bytes)]), "None.");
showTable("faults", ["Rule, and its first hits", "Hits"],
  run.faults.map((fault) => [[fault.rule, ...fault.first.map((hit) => `· PE ${hit.pe} at ${hit.place}, ${time(Math.max(0, hit.time - run.start))} in`)].join("\n"), count(fault.count)]), "None.");
showBars("sizes", "sizes", 1, (index) => bytes(2 ** index));
showBars("latencies", "latencies", 4, (index) => time(2 ** (index + 1) / 1000));

function draw() {
  drawHeatMap();
  timeline.draw();
}
draw();
window.addEventListener("resize", draw);
for (const choice of document.querySelectorAll("input[name=measure]")) choice.addEventListener("change", drawHeatMap);

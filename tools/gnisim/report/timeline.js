// The timeline: a row for each PE, which shows when it computes, waits and has transfers in flight.
//
// Each pixel is shaded by the share of its time and its PEs that waits, so any zoom shows true proportions.
// Times are microseconds from the start.

function unpackSpans(numbers) {
  const spans = [];
  for (let at = 0, begin = 0; at < numbers.length; at += 6) {
    const [after, length, filled, parts, site, peer] = numbers.slice(at, at + 6);
    begin += after;
    spans.push({ begin: begin / 1000, end: (begin + length) / 1000, share: filled / 100, parts, site, peer });
  }
  return spans;
}

// Those that reach into the stretch of time.
function spansBetween(spans, from, to) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < from) low = middle + 1;
    else high = middle;
  }
  for (high = low; high < spans.length && spans[high].begin <= to; ) ++high;
  return spans.slice(low, high);
}

function makeTimeline() {
  const HEIGHT_MAX = 512;
  const ROW_MAX = 28;
  // A lower row has no room for a strip of transfers, which then tint it.
  const ROW_WITH_STRIP = 6;
  const CHOSEN_COLOUR = "#d9730d";
  const canvas = byId("timeline");
  const lanes = Object.fromEntries(Object.entries(run.timeline).map(([name, rows]) => [name, rows.map(unpackSpans)]));
  const whole = { from: 0, to: Math.max(run.end - run.start, 0.001), first: 0, pes: Math.max(run.pes, 1) };
  let view = whole;
  let chosenSite = -1;
  let drag = null;

  const inner = () => ({ width: canvas.clientWidth - MARGIN.left - MARGIN.right, height: Math.min(HEIGHT_MAX, ROW_MAX * view.pes) });
  const placeOf = (event) => {
    const box = canvas.getBoundingClientRect();
    const across = (event.clientX - box.left - MARGIN.left) / inner().width;
    const down = (event.clientY - box.top - MARGIN.top) / inner().height;
    return { time: view.from + across * (view.to - view.from), pe: view.first + Math.floor(down * view.pes), isInside: across >= 0 && across <= 1 && down >= 0 && down < 1 };
  };

  function show({ from, to, first, pes }) {
    const length = Math.min(Math.max(to - from, 0.01), whole.to);
    const begin = Math.max(0, Math.min(from, whole.to - length));
    const rows = Math.max(1, Math.min(Math.round(pes), whole.pes));
    view = { from: begin, to: begin + length, first: Math.max(0, Math.min(Math.round(first), whole.pes - rows)), pes: rows };
    draw();
  }
  const zoom = (factor, about = (view.from + view.to) / 2) => show({ ...view, from: about - (about - view.from) * factor, to: about + (view.to - about) * factor });

  // For each column of pixels, the share of it that those PEs' spans fill.
  function coverage(pes, columns, spansOf) {
    const shares = new Float32Array(columns);
    const scale = columns / (view.to - view.from);
    for (const span of pes.flatMap(spansOf)) {
      const [left, right] = [Math.max(0, (span.begin - view.from) * scale), Math.min(columns, (span.end - view.from) * scale)];
      for (let column = Math.floor(left); column < right; ++column)
        shares[column] += ((Math.min(right, column + 1) - Math.max(left, column)) * span.share) / pes.length;
    }
    return shares;
  }

  function drawRows(pen, columns, lines) {
    const rgb = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    const mix = (under, over, share) => under.map((part, index) => part + (over[index] - part) * Math.min(1, share));
    const [blank, computing, waiting, network, chosen] = ["#f3f5f7", PART_COLOURS.computing, PART_COLOURS.waiting, PART_COLOURS.network, CHOSEN_COLOUR].map(rgb);
    const image = pen.createImageData(columns, lines);
    const pixels = new Uint32Array(image.data.buffer);
    const bands = Math.min(view.pes, lines);
    const hasStrip = lines / view.pes >= ROW_WITH_STRIP * window.devicePixelRatio;
    const showsTransfers = byId("show-transfers").checked;
    for (let band = 0; band < bands; ++band) {
      const edge = (size, at) => Math.floor((size * at) / bands);
      const pes = Array.from({ length: edge(view.pes, band + 1) - edge(view.pes, band) }, (_, index) => view.first + edge(view.pes, band) + index);
      const visible = (lane) => (pe) => spansBetween(lane[pe] ?? [], view.from, view.to);
      const alive = coverage(pes, columns, (pe) => (run.clock ? [{ begin: run.lives[pe]?.[0] ?? 0, end: run.lives[pe]?.[1] ?? whole.to, share: 1 }] : []));
      const waits = coverage(pes, columns, visible(lanes.waits));
      const chosenWaits = coverage(pes, columns, (pe) => (chosenSite < 0 ? [] : visible(lanes.waits)(pe).filter((span) => span.site === chosenSite)));
      const flying = coverage(pes, columns, showsTransfers ? visible(lanes.transfers) : () => []);
      const [top, bottom] = [edge(lines, band), edge(lines, band + 1)];
      const strip = hasStrip ? Math.round(top + 0.62 * (bottom - top)) : bottom;
      const paint = (first, end, colourOf) => {
        if (first >= end) return;
        for (let column = 0; column < columns; ++column) image.data.set([...colourOf(column), 255], 4 * (first * columns + column));
        for (let line = first + 1; line < end; ++line) pixels.copyWithin(line * columns, first * columns, (first + 1) * columns);
      };
      paint(top, strip, (column) => {
        const share = (values) => (alive[column] > 0 ? values[column] / alive[column] : 0);
        const state = mix(blank, mix(mix(computing, waiting, share(waits)), chosen, share(chosenWaits)), alive[column]);
        return hasStrip ? state : mix(state, network, 0.6 * flying[column]);
      });
      // Even a transfer that is far shorter than a pixel shows.
      paint(strip, Math.round(bottom - (hasStrip ? 0.12 * (bottom - top) : 0)), (column) => mix(blank, network, flying[column] > 0 ? 0.3 + 0.7 * flying[column] : 0));
    }
    return image;
  }

  function drawAxes(pen, x, y, { width, height }) {
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = "#5b6675";
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (const row of ticks(view.pes, height / 20)) pen.fillText(view.first + row, MARGIN.left - 6, y(view.first + row + 0.5));
    const least = (view.to - view.from) / (width / 110);
    const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
    const origin = Math.ceil(view.from / step) * step;
    // Far into a run, the labels would all read alike.
    const isRelative = origin > 50 * step;
    pen.textAlign = "center";
    for (let index = 0; origin + index * step <= view.to; ++index) {
      const at = origin + index * step;
      pen.fillRect(x(at), y(view.first + view.pes), 1, 4);
      pen.fillText(isRelative && index ? `+${time(index * step)}` : at ? time(at) : "0", Math.min(x(at), MARGIN.left + width - 14), y(view.first + view.pes) + 14);
    }
    pen.fillText("Time from the start", MARGIN.left + width / 2, y(view.first + view.pes) + 32);
    pen.rotate(-Math.PI / 2);
    pen.fillText("PE", -(MARGIN.top + height / 2), 8);
  }

  function draw() {
    const size = inner();
    const ratio = window.devicePixelRatio;
    canvas.width = canvas.clientWidth * ratio;
    canvas.height = (size.height + MARGIN.top + MARGIN.bottom) * ratio;
    const pen = canvas.getContext("2d");
    pen.putImageData(drawRows(pen, Math.round(size.width * ratio), Math.round(size.height * ratio)), MARGIN.left * ratio, MARGIN.top * ratio);
    pen.scale(ratio, ratio);
    const x = (at) => MARGIN.left + ((at - view.from) * size.width) / (view.to - view.from);
    const y = (pe) => MARGIN.top + ((pe - view.first) * size.height) / view.pes;
    pen.save();
    pen.rect(MARGIN.left, MARGIN.top, size.width, size.height);
    pen.clip();
    pen.fillStyle = FAULT_COLOUR;
    for (let pe = view.first; pe < view.first + view.pes; ++pe) {
      for (const hit of spansBetween(lanes.hits[pe] ?? [], view.from, view.to))
        pen.fillRect(x(hit.begin) - 1, y(pe), Math.max(2, x(hit.end) - x(hit.begin)), Math.max(2, (y(pe + 1) - y(pe)) / 4));
    }
    pen.beginPath();
    for (const [pe, begin, end] of byId("show-path").checked ? run.path.points : []) {
      pen.lineTo(x(begin), y(pe + 0.3));
      pen.lineTo(x(end), y(pe + 0.3));
    }
    pen.strokeStyle = "#1c2430";
    pen.lineWidth = 1.2;
    pen.stroke();
    if (drag?.to) {
      const box = boxOf(drag);
      pen.fillStyle = "#1c243030";
      pen.fillRect(x(box.from), y(box.first), x(box.to) - x(box.from), y(box.first + box.pes) - y(box.first));
    }
    pen.restore();
    drawAxes(pen, x, y, size);
    const pes = view.pes === 1 ? `PE ${view.first}` : `PEs ${view.first}-${view.first + view.pes - 1}`;
    byId("view").textContent = `${pes}, ${time(view.to - view.from)} from ${view.from ? time(view.from) : "the start"}`;
  }

  // While every PE has a full row, a drag chooses only the time.
  function boxOf({ from, to }) {
    const rows = view.pes * ROW_MAX > HEIGHT_MAX ? { first: Math.min(from.pe, to.pe), pes: Math.abs(from.pe - to.pe) + 1 } : {};
    return { ...view, from: Math.min(from.time, to.time), to: Math.max(from.time, to.time), ...rows };
  }

  function describe({ pe, time: at }) {
    const pixel = (view.to - view.from) / inner().width;
    const near = (lane, reach) => spansBetween(lane[pe], at - reach, at + reach)[0];
    const [wait, transfer, hit] = [near(lanes.waits, 0), near(lanes.transfers, pixel), near(lanes.hits, 2 * pixel)];
    const length = (span) => time((span.end - span.begin) * span.share);
    const lines = [`PE ${pe} at ${time(at)}`];
    if (wait) lines.push(`${wait.parts > 1 ? `${counted(wait.parts, "wait")}, mostly` : "waits"} in ${run.names[wait.site]}: ${length(wait)}${wait.peer < 0 ? "" : `, on PE ${wait.peer}`}`);
    else if (run.lives[pe] && at >= run.lives[pe][0] && at <= run.lives[pe][1]) lines.push("computes");
    if (transfer) lines.push(`${counted(transfer.parts, "transfer")} in flight for ${length(transfer)}: ${run.names[transfer.site]}${transfer.peer < 0 ? "" : `, to PE ${transfer.peer}`}`);
    if (hit) lines.push(`${counted(hit.parts, "hit")} of ${run.names[hit.site]}`);
    return lines.join("\n");
  }

  canvas.onpointerdown = (event) => (drag = placeOf(event).isInside ? { from: placeOf(event), x: event.clientX } : null);
  window.addEventListener("pointerup", () => {
    const box = drag?.to && boxOf(drag);
    drag = null;
    if (box) show(box);
  });
  canvas.onpointermove = (event) => {
    const place = placeOf(event);
    showTip(event, place.isInside && !drag && place.pe < run.pes && describe(place));
    if (!drag || Math.abs(event.clientX - drag.x) < 4) return;
    drag.to = place;
    draw();
  };
  canvas.onpointerleave = showTip;
  canvas.addEventListener("wheel", (event) => {
    // The wheel alone scrolls the page.
    const sideways = event.shiftKey ? event.deltaY + event.deltaX : event.deltaX;
    if (!event.ctrlKey && !event.metaKey && !sideways) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) return zoom(Math.exp(Math.max(-1, Math.min(1, event.deltaY / 200))), placeOf(event).time);
    pan(sideways / inner().width);
  }, { passive: false });
  const pan = (share) => show({ ...view, from: view.from + share * (view.to - view.from), to: view.to + share * (view.to - view.from) });
  const actions = { "zoom-in": () => zoom(1 / 3), "zoom-out": () => zoom(3), earlier: () => pan(-0.5), later: () => pan(0.5), "show-all": () => ((chosenSite = -1), show(whole)) };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("show-path").onchange = byId("show-transfers").onchange = draw;
  // In a large job the path would hide the rows.
  byId("show-path").checked = run.path.points.length < 400;
  const legend = [[PART_COLOURS.computing, "computing"], [PART_COLOURS.waiting, "waiting"], [PART_COLOURS.network, "transfers in flight"], ...(run.faults.length ? [[FAULT_COLOUR, "a fault hit"]] : [])];
  byId("timeline-legend").append(...legend.flatMap(([colour, name]) => [swatch(colour), name]), " · Drag, or turn the wheel with Ctrl, to zoom.");

  return {
    draw,
    showWait({ site, longest }) {
      const length = longest.end - longest.begin;
      chosenSite = site;
      show({ from: longest.begin - length, to: longest.end + length, first: longest.pe - 8, pes: 16 });
      canvas.scrollIntoView({ block: "nearest" });
    },
  };
}

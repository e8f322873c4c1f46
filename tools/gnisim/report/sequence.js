// Sequence diagrams: a line for each PE, and a row for each step.
//
// A step has a `pe`, a `text` and perhaps a `target`, or is only a `remark`. It may be `isHeld` or `isWrong`.

function stepsOfFinding(finding) {
  const stepOf = (side, isWrong) => {
    const owner = finding.memory?.pe;
    return { pe: side.pe, target: isWrong && owner !== side.pe ? owner : undefined, text: side.place ? `${side.call || "a call"} at ${side.place}` : side.text, isWrong };
  };
  const steps = finding.sides.map((side) => stepOf(side, true));
  const last = finding.last_synchronisation;
  if (last) steps.splice(last.text.endsWith("came before both") ? 0 : 1, 0, stepOf(last, false));
  if (finding.memory) steps.push({ remark: `${finding.kind}: ${finding.memory.name || bytes(finding.memory.bytes)} on PE ${finding.memory.pe}` });
  return steps;
}

function stepsOfStory(ending) {
  const stepOf = (step) => ({
    pe: step.pe,
    target: step.to < 0 ? undefined : step.to,
    text: `${step.to < 0 ? "back from " : ""}${step.call} at ${step.at}${step.same_memory ? ", on the same memory" : ""}`,
    isWrong: step.same_memory,
  });
  const steps = ending.story.flatMap((episode) => [
    { remark: episode.held ? episode.rule : "the last steps" },
    ...(episode.held ? [{ ...stepOf(episode.held), text: `${stepOf(episode.held).text}: the rule hits here`, isHeld: true }] : []),
    ...episode.meanwhile.map(stepOf),
  ]);
  if (!steps.some((step) => !step.remark)) return [];
  return [...steps, ending.pe < 0 ? { remark: ending.text } : { pe: ending.pe, text: ending.text, isWrong: true }];
}

function drawSequence(steps) {
  const ROW = 34;
  const LETTER = 7.6;
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  };
  const pes = [...new Set(steps.flatMap((step) => [step.pe, step.target]))].filter((pe) => pe !== undefined).sort((one, other) => one - other);
  const column = Math.max(110, Math.min(320, 760 / pes.length));
  const x = (pe) => 30 + column * pes.indexOf(pe);
  const leftOf = (step) => (step.remark ? 0 : Math.min(x(step.pe), x(step.target ?? step.pe)) + 10);
  const width = greatest([x(pes.at(-1)) + 40, ...steps.map((step) => leftOf(step) + LETTER * (step.remark ?? step.text).length + 10)]);
  const height = ROW * (steps.length + 1);
  const diagram = shape("svg", { class: "sequence", width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Sequence diagram" });
  for (const pe of pes) {
    diagram.append(shape("line", { class: "life", x1: x(pe), x2: x(pe), y1: 20, y2: height }), shape("text", { class: "pe", x: x(pe), y: 13 }, `PE ${pe}`));
  }
  steps.forEach((step, row) => {
    const y = ROW * (row + 1.5);
    if (step.remark) return diagram.append(shape("text", { class: "remark", x: 0, y: y - 2 }, step.remark));
    const group = shape("g", { class: `step${step.isWrong ? " is-wrong" : ""}${step.isHeld ? " is-held" : ""}` }, shape("circle", { cx: x(step.pe), cy: y, r: 4 }));
    const hasArrow = step.target !== undefined && step.target !== step.pe;
    if (hasArrow) {
      const [from, to] = [x(step.pe), x(step.target)];
      const base = to - 9 * Math.sign(to - from);
      group.append(shape("line", { x1: from, x2: base, y1: y, y2: y }), shape("polygon", { points: `${to},${y} ${base},${y - 4} ${base},${y + 4}` }));
    }
    group.append(shape("text", { x: leftOf(step), y: hasArrow ? y - 7 : y + 4 }, step.text));
    diagram.append(group);
  });
  return diagram;
}

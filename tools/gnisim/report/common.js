// What the views of a trace's summary share. All that came from the user is set as text, never as markup.
"use strict";

const run = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const KIND_COLOURS = { put: "#1f6fb2", get: "#e08214", amo: "#1b9e77", smsg: "#7b5ea7", datagram: "#c9519c", cqwrite: "#a6761d", ce: "#56b4e9", internal: "#9aa3ae", msgq: "#5e4fa2", dqueue: "#b2abd2" };
const FAULT_COLOUR = "#d7301f";
const PART_COLOURS = { computing: "#6fbf8b", network: "#1f6fb2", waiting: "#f2c057" };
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

const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;

function showTable(id, heading, rows, otherwise) {
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  byId(id).append(rows.length ? element("table", "", line("th", heading), ...rows.map((row) => line("td", row))) : element("p", "none", otherwise));
}

function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

function ticks(length, room) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(length / room)));
  return Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step);
}

// Without a text it hides the tip.
function showTip(event, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, window.innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

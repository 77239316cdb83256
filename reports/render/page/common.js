"use strict";
// The report, and how its parts become words and nodes.
const report = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(child => child));
  return node;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function byteRange(offset, length) {
  return `bytes ${offset}..${offset + length - 1}`;
}

// Control and direction characters in the user's text are shown, not obeyed.
function visible(text) {
  return text.replace(/[\0-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
                      character => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

const decimal = new Intl.NumberFormat("en", {maximumFractionDigits: 2}).format;
const plural = (count, noun) => count === 1 ? noun : noun + (noun.endsWith("s") ? "es" : "s");
const counted = (count, noun) => `${decimal(count)} ${plural(count, noun)}`;
const capital = text => text.charAt(0).toUpperCase() + text.slice(1);
const sentence = text => `${capital(text)}.`;

function size(bytes) {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log2(bytes || 1) / 10)));
  return `${decimal(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function bufferName({name, label}) {
  return visible(`buffer ${name}` + (label ? ` "${label}"` : ""));
}

function subject(finding) {
  if (!finding.buffer.name && !finding.length) return visible(finding.call);
  return bufferName(finding.buffer) + (finding.length ? `, ${byteRange(finding.offset, finding.length)}` : "");
}

function place(frame) {
  return visible(frame.line ? `${frame.file}:${frame.line}` : `${frame.module}+0x${frame.offset.toString(16)}`);
}

// A heading that starts with ">" is that of a column of numbers. Cells carry their headings for narrow screens.
function table(headings, rows) {
  const name = column => headings[column].replace(">", "");
  const look = column => ({class: headings[column][0] === ">" ? "number" : "", "data-heading": name(column)});
  return html("div", {class: "card"}, html("table", {},
    html("thead", {}, html("tr", {}, headings.map((_, column) => html("th", look(column), name(column))))),
    html("tbody", {}, rows.map(cells => html("tr", {}, cells.map((cell, column) => html("td", look(column), cell)))))));
}

function facts(rows) {
  return html("dl", {class: "card padded"}, rows.filter(([, value]) => value).map(([name, value]) =>
    [html("dt", {}, name), html("dd", {}, typeof value === "string" ? visible(value) : value)]));
}

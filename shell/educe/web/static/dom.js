// Builds elements. Strings become text nodes, so nothing that a user or a knowledge base says is read as markup.

import { _ } from "./words.js";

const LISTED = 50;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children. Those that are false, null, 0 or empty are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const byId = (id) => document.getElementById(id);

export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);

export const list = (items) =>
  h(
    "ul",
    {},
    items.map((item) => h("li", {}, item)),
  );

/** More of the same, which a printed report unfolds. */
export const fold = (summary, ...children) => h("details", { class: "more" }, h("summary", {}, summary), children);

export const more = (count) => _("{count} more", { count });

export const some = (items) => [
  list(items.slice(0, LISTED)),
  items.length > LISTED && fold(more(items.length - LISTED), list(items.slice(LISTED))),
];

/** Opens what is folded only to save room, and gives a function that closes it again. */
export function unfoldAll() {
  const folded = document.querySelectorAll("details.more:not([open])");
  for (const each of folded) each.open = true;
  return () => folded.forEach((each) => (each.open = false));
}

export const note = (...children) => h("p", { class: "note" }, children);

export const card = (title, kind, ...children) => h("section", { class: `card ${kind}` }, h("h2", {}, title), children);

export function table(caption, headings, rows) {
  const row = ([name, ...cells]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      cells.map((c) => h("td", {}, c)),
    );
  const head = h(
    "tr",
    {},
    headings.map((text) => h("th", { scope: "col" }, text)),
  );
  return h("table", {}, h("caption", {}, caption), h("thead", {}, head), h("tbody", {}, rows.map(row)));
}

/** A decoration: the figure or the word always stands beside it. */
export function bar(share) {
  const filled = h("span");
  filled.style.width = `${share * 100}%`;
  return h("span", { class: "bar", "aria-hidden": "true" }, filled);
}

export function announce(text) {
  byId("status").textContent = text;
}

export const label = (value) => (value === true ? "yes" : value === false ? "no" : String(value?.rawJSON ?? value));

/** Capitalizes only a plain word, since a name such as pH or ok(x) must stay as it is written. */
export const sentence = (text) => text.replace(/^\p{Ll}(?=[\p{Ll}-]*[ ,:])/u, (letter) => letter.toUpperCase());

/** Capitalizes a wording, which may be one word. */
export const phrase = (text) => sentence(`${text} `).trimEnd();

/** Only certainty shows as 1, and only its absence as 0. */
export function figure(number) {
  const rounded = Number(number.toFixed(3));
  if (rounded === 1 && number < 1) return "0.999…";
  return String(rounded || Number(number.toPrecision(2)));
}

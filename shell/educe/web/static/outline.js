// Explanations as trees that unfold. Nothing is fetched until it is opened.

import { button, fill, h, note, sentence } from "./dom.js";

const OPEN = 3; // levels that start unfolded

/** `load` takes further fields for its call. Without it the tree is all open, for print. */
export function tree(branches, load, depth = 0) {
  function item({ text, below, unfold }) {
    if (unfold && load) return explanation(text, (fields) => load({ unfold, ...fields }));
    if (!below) return h("span", {}, text);
    const inner = tree(below, load, depth + 1);
    return load ? h("details", { open: depth < OPEN }, h("summary", {}, text), inner) : [h("span", {}, text), inner];
  }
  return h(
    "ul",
    { class: "tree", role: "list" },
    branches.map((branch) => h("li", {}, item(branch))),
  );
}

const isCut = (branches) => branches.some(({ cut, below }) => cut || (below && isCut(below)));

/** Fills a place with an explanation, and says whether it came. */
export async function explain(place, load, whole = false) {
  fill(place, note("Working it out…"));
  try {
    const { outline } = await load(whole ? { whole } : {});
    const showAll = () => explain(place, (fields) => load({ whole: true, ...fields }), true).then(() => place.focus());
    fill(place, tree(outline, load), isCut(outline) && button("Show what is left out", showAll, { class: "quiet" }));
    return true;
  } catch (error) {
    fill(place, h("p", { class: "problem", role: "alert" }, sentence(error.message)));
    return false;
  }
}

export function explanation(summary, load) {
  const place = h("div", { tabindex: -1 });
  let loaded = false;
  async function ontoggle() {
    if (details.open && !loaded) loaded = await explain(place, load);
  }
  const details = h("details", { class: "explanation", ontoggle }, h("summary", {}, summary), place);
  return details;
}

// Explanations as trees that unfold. Nothing is fetched until it is opened.

import { bar, button, fill, h, note, sentence } from "./dom.js";
import { _ } from "./words.js";

const OPEN = 3; // levels that start unfolded

/** `load` takes further fields for its call. Without it the tree is all open, for print. */
export function tree(branches, load, depth = 0) {
  function item({ text: words, below, unfold, cf }) {
    const text = [words, cf < 1 && bar(cf)];
    if (unfold && load) return explanation(text, (fields) => load({ unfold, ...fields }));
    if (!below) return h("span", {}, text);
    const inner = tree(below, load, depth + 1);
    return load ? h("details", { class: "more", open: depth < OPEN }, h("summary", {}, text), inner) : [h("span", {}, text), inner];
  }
  return h(
    "ul",
    { class: "tree", role: "list" },
    branches.map((branch) => h("li", {}, item(branch))),
  );
}

const isCut = (branches) => branches.some(({ cut, below }) => cut || (below && isCut(below)));

/** Fills a place with an explanation, and says whether it came. One that is cut is printed whole. */
export async function explain(place, load) {
  fill(place, note(_("Working it out…")));
  try {
    const { outline } = await load({});
    const whole = (fields) => load({ whole: true, ...fields });
    fill(place, tree(outline, load));
    if (isCut(outline)) {
      const all = h("div", { class: "printed" }, tree((await whole()).outline, whole));
      const showAll = () => fill(place, all.firstChild).focus();
      fill(place, h("div", { class: "unprinted" }, place.firstChild, button(_("Show what is left out"), showAll, { class: "quiet" })), all);
    }
    return true;
  } catch (error) {
    fill(place, h("p", { class: "problem", role: "alert" }, sentence(error.message)));
    return false;
  }
}

export const asked = (page, summary, name, subject, next) =>
  explanation(summary, (fields) => page.query(name, { subject, ...fields }), `${name} ${subject}`, next);

/** By its `key` it is opened again in the other wording. `next` is put under it once it has come. */
export function explanation(summary, load, key, next) {
  const place = h("div", { tabindex: -1 });
  let loaded = false;
  async function ontoggle() {
    if (details.open && !loaded) loaded = await explain(place, load);
    if (loaded && next && !next.parentNode) details.append(next);
  }
  const details = h("details", { class: "explanation", "data-key": key, ontoggle }, h("summary", {}, summary), place);
  return details;
}

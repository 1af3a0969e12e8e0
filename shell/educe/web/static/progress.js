// How far the interview has come, and the names of its instances.

import { button, fill, h, list, note, phrase, sentence } from "./dom.js";
import { _ } from "./words.js";

export function progressCard({ step: { progress } }) {
  if (!progress) return null;
  const leaders = progress.leaders.map(({ text }) => h("span", { dir: "auto" }, phrase(text)));
  const lead = leaders.length > 0 && [h("h2", {}, _("In the lead so far")), list(leaders)];
  return h("section", { id: "progress", class: "card" }, lead, note(progress.text));
}

/** An instance that the question is about, and that has only a number, may be named on the spot. */
export function naming(page) {
  const { question, instances } = page.step;
  const unnamed = instances.find(({ name, named }) => !named && question.of.includes(name));
  return unnamed && renaming(page, unnamed, _("Give {name} a name", { name: unnamed.shown ?? unnamed.name }));
}

export function instanceList(page) {
  const { instances } = page.step;
  const rows = instances.map((instance) => renaming(page, instance, _("Rename {name}", { name: instance.shown ?? instance.name })));
  return rows.length > 0 && h("details", {}, h("summary", {}, _("Change a name")), rows);
}

function renaming(page, { entity, name, named }, title) {
  const input = h("input", { type: "text", value: named && name, autocomplete: "off", dir: "auto" });
  const problem = h("p", { class: "problem", role: "alert" });
  async function rename(event) {
    event.preventDefault();
    try {
      await page.rename({ entity, name, to: input.value });
    } catch (error) {
      fill(problem, sentence(error.message));
    }
  }
  input.addEventListener("keydown", (event) => event.key === "Enter" && rename(event));
  // The field is made only when it is wanted, so that the question's own stays the first on the page.
  const place = h("div", { class: "renaming" });
  const open = () => {
    fill(place, h("label", { class: "field" }, title, input), problem, button(_("Use this name"), rename));
    input.focus();
  };
  return fill(place, button(title, open, { class: "quiet" }));
}

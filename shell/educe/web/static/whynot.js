// What was not concluded: the near misses in view, and the rest by search.

import { card, fill, h, note, phrase, sentence } from "./dom.js";
import { asked, explain, explanation } from "./outline.js";
import { _ } from "./words.js";

const SHOWN = 6;
const FOUND = 20;
const ASKS = { "why-not": "Why not?", how: "How?", "how-to": "How to?" };

export function whyNotCard(page, { alternatives }) {
  const { items, cut } = alternatives;
  document.documentElement.style.setProperty("--not-concluded", `"${CSS.escape(_("Not concluded:"))} "`); // for print.css
  const howTo = (subject) => explanation(_("What would it take?"), (fields) => page.query("how-to", { subject, ...fields }));
  const entry = ({ text, statement }) => asked(page, phrase(text), "why-not", statement, howTo(statement));
  const first = items.length > SHOWN ? items.filter(({ near }) => near).slice(0, SHOWN) : items;
  const lead = items.length > SHOWN ? _("These came nearest.") : _("These were not concluded.");
  const parts = [
    first.length > 0 && [note(`${lead} ${_("Open one to see what stopped it.")}`), first.map(entry)],
    (cut || first.length < items.length) && search(page, alternatives, entry),
    !page.plain && anything(page, items[0]?.statement),
  ];
  return parts.some(Boolean) && card(_("Why not…"), "why-not", parts);
}

/** The server is asked, since it may know of more than it has listed. */
function search(page, { items, cut }, entry) {
  const found = h("div", { "aria-live": "polite" });
  const input = h("input", { type: "text", autocapitalize: "off", oninput });
  async function oninput() {
    const typed = input.value;
    try {
      const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
      const among = cut && words.length ? (await page.query("results", { search: typed })).alternatives.items : items;
      if (typed !== input.value) return;
      const fitting = among.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)));
      const more = fitting.length > FOUND && note(_("There are more. Type another word to narrow them down."));
      fill(found, words.length && [fitting.slice(0, FOUND).map(entry), more, !fitting.length && note(_("Nothing that was not concluded has those words."))]);
    } catch (error) {
      fill(found, h("p", { class: "problem" }, sentence(error.message)));
    }
  }
  const label = cut ? _("Search all the possibilities") : _("Search all {count} possibilities", { count: items.length });
  return [h("label", { class: "field" }, label, input), found];
}

/** For the author, who knows the rule language. */
function anything(page, example) {
  const input = h("input", { type: "text", required: true, autocapitalize: "off", spellcheck: "false" });
  const place = h("div", { tabindex: -1, "aria-live": "polite" });
  function onsubmit(event) {
    event.preventDefault();
    const [name, subject] = [event.submitter.value, input.value];
    explain(place, (fields) => page.query(name, { subject, ...fields }));
  }
  const form = h(
    "form",
    { onsubmit },
    h("label", { class: "field" }, `A name or a condition${example ? `, such as: ${example}` : ""}`, input),
    h("div", { class: "actions" }, Object.entries(ASKS).map(([value, text]) => h("button", { value }, text))),
  );
  return h("details", {}, h("summary", {}, "Ask about something else"), form, place);
}

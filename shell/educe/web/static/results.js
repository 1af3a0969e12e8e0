// What a consultation has come to.

import { abductionCard } from "./abduction.js";
import { bar, button, byId, card, figure, fill, h, note, phrase, sentence } from "./dom.js";
import { explain, explanation, tree } from "./outline.js";
import { plotCard } from "./plots.js";
import { backButton } from "./question.js";
import { remarkCard, undecidedCard } from "./troubles.js";

const SHOWN = 200;

const asking = (page, name, subject) => (fields) => page.query(name, { subject, ...fields });

/** What a result assumes: in words, or by number where the results share one list. */
function assumptions(assuming = [], footnotes) {
  const line = (text) => h("p", { class: "assuming" }, text);
  if (!footnotes.length || !assuming.length) return assuming.map((text) => line(`Assuming that ${text}.`));
  const numbers = assuming.map((text) => footnotes.indexOf(text) + 1).sort((a, b) => a - b);
  return line(`Rests on assumption${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}, below.`);
}

function footnoteCard({ footnotes }) {
  const items = footnotes.map((text) => h("li", { dir: "auto" }, `${sentence(text)}.`));
  const lead = note("Nothing shows otherwise, so these are taken as true.");
  return items.length > 0 && card("Assumptions", "", lead, h("ol", {}, items));
}

export function resultsView(page, results) {
  const plots = h("div");
  const problem = h("p", { class: "problem", role: "alert" });
  const load = () =>
    Promise.all([results.plots.length && showPlots(page, results, plots), showProofs(page, results)]).then((errors) =>
      errors.flat().find((error) => ["network", "busy"].includes(error?.code)),
    );
  let loading = load(); // gives an error that another try may cure
  async function printReport() {
    const error = (await loading) && (await (loading = load()));
    fill(problem, error && `The report is not complete, so it was not printed. ${sentence(error.message)}`);
    if (!error) print();
  }
  const actions = h(
    "div",
    { class: "actions" },
    page.step.question && button("Go on with the questions", () => page.preview(false), { class: "primary" }),
    button("Print report", printReport),
    !page.step.question && backButton(page),
  );
  return [
    h(
      "div",
      { class: "lead" },
      h("h2", { id: "heading", tabindex: -1 }, page.step.question ? "Results so far" : "Results"),
      h("p", { class: "dated" }, page.dated()),
      actions,
    ),
    problem,
    page.step.question && h("p", { class: "card warning" }, "Questions remain, so these results may change."),
    adviceCard(page, results),
    conclusionCard(page, results),
    footnoteCard(results),
    abductionCard(results),
    undecidedCard(results),
    remarkCard(results),
    plots,
    whyNotCard(page, results),
  ];
}

function conclusionCard(page, { conclusions, footnotes }) {
  const entry = ({ text, item = text, cf, value, assuming, statement }) =>
    h(
      "li",
      { class: value === false && "denied" },
      h("p", { class: "claim", dir: "auto" }, (item === text ? sentence : phrase)(item)),
      h("p", { class: "strength" }, bar(cf), cf === 1 ? "certain" : `certainty ${figure(cf)}`),
      assumptions(assuming, footnotes),
      explanation(["How?", h("span", { class: "unseen" }, ` ${text}`)], asking(page, "how", statement)),
    );
  const shown = conclusions.slice(0, SHOWN);
  function group(title) {
    const entries = shown.filter(({ heading = "" }) => heading === title).map(entry);
    const ranked = h("ol", { class: "ranked", role: "list" }, entries);
    return entries.length > 0 && [title !== "" && h("h3", { dir: "auto" }, title), ranked];
  }
  const titles = [...new Set(["", ...shown.map(({ heading = "" }) => heading)])];
  return card(
    "Conclusions",
    "",
    conclusions.length ? titles.map(group) : h("p", {}, "Nothing is concluded."),
    conclusions.length > SHOWN && note(`These are the strongest ${SHOWN} of ${conclusions.length}.`),
  );
}

function adviceCard(page, { advice, footnotes }) {
  const items = advice.map(({ text, assuming }) =>
    h("li", {}, h("p", { dir: "auto" }, text), assumptions(assuming, footnotes)),
  );
  return (
    advice.length > 0 &&
    card("Advice", "advice", h("ul", {}, items), explanation("Why this advice?", asking(page, "how", "advice")))
  );
}

function whyNotCard(page, { alternatives }) {
  const items = alternatives.items.map(({ text, statement }) =>
    explanation(sentence(text), asking(page, "why-not", statement)),
  );
  const example = alternatives.items[0]?.statement;
  const input = h("input", { type: "text", required: true, autocapitalize: "off", spellcheck: "false" });
  const place = h("div", { tabindex: -1, "aria-live": "polite" });
  function onsubmit(event) {
    event.preventDefault();
    explain(place, asking(page, event.submitter.value, input.value));
  }
  const form = h(
    "form",
    { onsubmit },
    h("label", { class: "field" }, `A name or a condition${example ? `, such as: ${example}` : ""}`, input),
    h(
      "div",
      { class: "actions" },
      h("button", { value: "why-not" }, "Why not?"),
      h("button", { value: "how" }, "How?"),
    ),
  );
  const other = h("details", {}, h("summary", {}, "Ask about something else"), form, place);
  const lead = items.length > 0 && note("These were not concluded. Open one to see what stopped it.");
  const listed =
    items.length > 6
      ? h("details", {}, h("summary", {}, `${items.length} other possibilities`), h("div", { class: "inset" }, items))
      : items;
  return card("Why not…", "why-not", lead, listed, alternatives.cut && note("There are more: ask by name."), other);
}

/** A model that nothing rests on is folded away, lest its best act be taken for advice. */
async function showPlots(page, { conclusions, advice }, place) {
  try {
    const { plots, cut } = await page.query("plots");
    const matters = (plot) => plot.used || !(conclusions.length || advice.length);
    const idle = plots.filter((plot) => !matters(plot)).map(plotCard);
    const summary = h("summary", {}, "Models and plots that took no part in these results");
    const folded = idle.length > 0 && h("details", { class: "idle" }, summary, idle);
    fill(place, plots.filter(matters).map(plotCard), folded, cut && note(`These are the first ${plots.length} plots.`));
  } catch (error) {
    fill(place, card("Plots", "warning", h("p", {}, sentence(error.message))));
    return error;
  }
}

/** The printed report's proofs are fetched now, since a browser's own print command waits for nothing. */
async function showProofs(page, { conclusions, advice }) {
  const place = h("div");
  const errors = [];
  fill(byId("proofs"), place);
  async function proof(title, fields) {
    const shown = page.query("how", fields).then(
      ({ outline }) => tree(outline),
      (error) => errors.push(error) && note(sentence(error.message)),
    );
    return card(title, "", await shown);
  }
  const proofs = [
    conclusions.length && proof("How the conclusions were reached", {}),
    advice.length && proof("How the advice was reached", { subject: "advice" }),
  ];
  fill(place, await Promise.all(proofs));
  return errors;
}

// What a consultation has come to.

import { abductionCard, checkCard } from "./abduction.js";
import { bar, button, byId, card, figure, fill, fold, h, more, note, phrase, sentence } from "./dom.js";
import { asked, tree } from "./outline.js";
import { plotCard } from "./plots.js";
import { backButton } from "./question.js";
import { remarkCard, undecidedCard } from "./notices.js";
import { whyNotCard } from "./whynot.js";
import { _, plural } from "./words.js";

const SHOWN = 200;

export function showWording(page, change) {
  fill(byId("wording"), page.plain ? _("Author’s wording") : _("Plain wording")).onclick = change;
}

/** Notices stand above the results, and may be long. */
export function raiseUrgent() {
  const urgent = document.querySelector(".urgent");
  if (urgent && byId("notices").firstChild) byId("notices").prepend(urgent);
}

/** What a result assumes: in words, or by number where the results share one list. */
function assumptions(assuming = [], footnotes) {
  const line = (text) => h("p", { class: "assuming" }, text);
  if (!footnotes.length || !assuming.length) return assuming.map((text) => line(_("Assuming that {clause}.", { clause: text })));
  const numbers = assuming.map((text) => footnotes.indexOf(text) + 1).sort((a, b) => a - b);
  return line(
    plural("Rests on assumption {numbers}, below.", "Rests on assumptions {numbers}, below.", numbers.length, { numbers: numbers.join(", ") }),
  );
}

/** The author's reasons to trust a result, or to doubt it. */
function reasons(endorsements = []) {
  const line = ({ side, text }) => (side === "for" ? _("reason to trust: {text}", { text }) : _("reason to doubt: {text}", { text }));
  return endorsements.map((each) => h("p", { class: each.side === "for" ? "strength" : "assuming", dir: "auto" }, sentence(line(each))));
}

function footnoteCard({ footnotes }) {
  const items = footnotes.map((text) => h("li", { dir: "auto" }, `${sentence(text)}.`));
  const lead = note(_("Nothing shows otherwise, so these are taken as true."));
  return items.length > 0 && card(_("Assumptions"), "", lead, h("ol", {}, items));
}

export function resultsView(page, results) {
  const plots = h("div");
  const problem = h("p", { class: "problem", role: "alert" });
  const load = () =>
    Promise.all([results.plots.length && showPlots(page, results, plots), showProofs(page, results)]).then((errors) =>
      errors.find((error) => ["network", "busy"].includes(error?.code)),
    );
  page.loading = load(); // gives an error that another try may cure
  async function printReport() {
    const error = (await page.loading) && (await (page.loading = load()));
    fill(problem, error && `${_("The report is not complete, so it was not printed.")} ${sentence(error.message)}`);
    if (!error) print();
  }
  const actions = h(
    "div",
    { class: "actions" },
    page.step.question && button(_("Go on with the questions"), () => page.preview(false), { class: "primary" }),
    button(_("Print report"), printReport),
    !page.step.question && backButton(page),
  );
  return [
    h(
      "div",
      { class: "lead" },
      h("h2", { id: "heading", tabindex: -1 }, page.step.question ? _("Results so far") : _("Results")),
      h("p", { class: "dated" }, page.dated()),
      actions,
    ),
    problem,
    adviceCard(page, results, true),
    page.step.question && h("p", { class: "card warning" }, _("Questions remain, so these results may change.")),
    adviceCard(page, results, false),
    conclusionCard(page, results),
    footnoteCard(results),
    checkCard(page, results),
    abductionCard(page, results),
    undecidedCard(page, results),
    remarkCard(results),
    plots,
    whyNotCard(page, results),
  ];
}

function conclusionCard(page, { conclusions, footnotes }) {
  const entry = ({ text, item = text, cf, certainty, value, assuming, endorsements, statement }) =>
    h(
      "li",
      { class: value === false && "denied" },
      h("p", { class: "claim", dir: "auto" }, (item === text ? sentence : phrase)(item)),
      h("p", { class: "strength" }, bar(cf), page.plain || cf === 1 ? certainty : `certainty ${figure(cf)}`),
      assumptions(assuming, footnotes),
      reasons(endorsements),
      asked(page, [_("How?"), h("span", { class: "unseen" }, ` ${text}`)], "how", statement),
    );
  const groups = (shown) =>
    [...new Set(["", ...shown.map(({ heading = "" }) => heading)])].map((title) => {
      const entries = shown.filter(({ heading = "" }) => heading === title).map(entry);
      const ranked = h("ol", { class: "ranked", role: "list" }, entries);
      return entries.length > 0 && [title !== "" && h("h3", { dir: "auto" }, title), ranked];
    });
  return card(
    _("Conclusions"),
    "",
    conclusions.length ? groups(conclusions.slice(0, SHOWN)) : h("p", {}, _("Nothing is concluded.")),
    conclusions.length > SHOWN && fold(more(conclusions.length - SHOWN), groups(conclusions.slice(SHOWN))),
  );
}

/** One proof explains all the advice, so it stands under the last card. */
function adviceCard(page, { advice, footnotes }, urgent) {
  const items = advice
    .filter((each) => Boolean(each.urgent) === urgent)
    .map(({ text, assuming, endorsements }) =>
      h("li", {}, h("p", { dir: "auto" }, text), assumptions(assuming, footnotes), reasons(endorsements)),
    );
  if (!items.length) return null;
  const why = Boolean(advice.at(-1).urgent) === urgent && asked(page, _("Why this advice?"), "how", "advice");
  return card(urgent ? _("Urgent") : _("Advice"), urgent ? "advice urgent" : "advice", h("ul", {}, items), why);
}

/** A model that nothing rests on is folded away, lest its best act be taken for advice. */
async function showPlots(page, { conclusions, advice }, place) {
  try {
    const { plots } = await page.query("plots", { whole: true });
    const drawn = (plot) => plotCard(plot, page.plain);
    const matters = (plot) => plot.used || !(conclusions.length || advice.length);
    const idle = plots.filter((plot) => !matters(plot)).map(drawn);
    const summary = h("summary", {}, _("Models and plots that took no part in these results"));
    const folded = idle.length > 0 && h("details", { class: "idle" }, summary, idle);
    fill(place, plots.filter(matters).map(drawn), folded);
  } catch (error) {
    fill(place, card(_("Plots"), "warning", h("p", {}, sentence(error.message))));
    return error;
  }
}

/** The printed report's proofs are fetched now, since a browser's own print command waits for nothing. */
async function showProofs(page, { conclusions, advice }) {
  const place = h("div");
  fill(byId("proofs"), place);
  if (!conclusions.length && !advice.length) return;
  const show = (proof) => fill(place, card(_("How these results were reached"), "", proof));
  try {
    show(tree((await page.query("how", { complete: true })).outline));
  } catch (error) {
    show(note(sentence(error.message)));
    return error;
  }
}

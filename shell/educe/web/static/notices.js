// What needs a second look: conflicts, ties, remarks, and saved answers that no longer fit.

import { editButton } from "./answers.js";
import { button, card, fill, fold, h, list, note, sentence, some } from "./dom.js";
import { _ } from "./words.js";

const SAID = 50;

function grounds(answers, facts) {
  if (!answers) return facts ? _("It rests on what the adviser itself takes as given.") : _("It rests on the rules alone.");
  if (facts > answers) return _("It rests on these answers, and on what the adviser itself takes as given.");
  return _("It rests on these answers.");
}

export function conflictCard(page) {
  const { conflicts, answers } = page.step;
  function conflict({ text, facts }) {
    const behind = answers.filter((answer) => facts.includes(answer.statement));
    const answer = (each) => [`${each.question} `, h("strong", {}, each.answer), " ", editButton(page, each, true)];
    return [
      h("p", {}, sentence(text).replace(/(?<![.?!”])$/, ".")),
      note(page.plain || !facts.length ? grounds(behind.length, facts.length) : `It rests on ${facts.join("; ")}.`),
      behind.length > 0 && some(behind.map(answer)),
    ];
  }
  return (
    conflicts.length > 0 && card(conflicts.length > 1 ? _("Conflicts") : _("Conflict"), "bad", some(conflicts.map(conflict)))
  );
}

export const droppedCard = ({ dropped }) =>
  dropped.length > 0 && card(_("Saved answers that no longer fit"), "warning", note(_("These do not count.")), some(dropped));

export function staleCard({ step, move }) {
  if (!step.stale_today) return null;
  const renew = button(_("Use today’s date"), () => move({ renew: true }));
  return card(_("The date has changed"), "warning", h("p", {}, step.stale_today.text), h("div", { class: "actions" }, renew));
}

/** What the last step did that the view itself does not show. */
export const newsCard = (news) =>
  news.length > 0 &&
  h(
    "div",
    { class: "card warning news" },
    news.map((text) => h("p", {}, sentence(text))),
  );

export const saidCard = ({ said }) =>
  said.length > 0 &&
  card(_("Messages"), "", said.length > SAID && fold(_("Earlier messages"), list(said.slice(0, -SAID))), list(said.slice(-SAID)));

export const remarkCard = ({ remarks }) => remarks.length > 0 && card(_("Remarks"), "warning", some(remarks));

function settlements(page, place, { sets, cut, more }) {
  const problem = h("p", { class: "problem", role: "alert" });
  async function showMore() {
    try {
      const { extensions } = await page.query("results", { whole: true });
      if (!extensions) throw new Error(_("There are too many to list any more"));
      settlements(page, place, extensions);
      place.focus();
    } catch (error) {
      fill(problem, sentence(error.message));
    }
  }
  const ways = sets.map((set) => h("li", {}, set.join("; ") || _("none of them")));
  const rest = cut && note(_("These are the first {count}, and there are more. Settling any one tie narrows them down.", { count: sets.length }));
  fill(place, h("ol", {}, ways), rest, more && [button(_("Show more"), showMore, { class: "quiet" }), problem]);
  return place;
}

export function undecidedCard(page, { undecided, extensions }) {
  if (!undecided.length) return null;
  const ways = extensions?.sets.some((set) => set.length) && [
    h("h3", {}, _("The consistent ways to settle this")),
    settlements(page, h("div", { tabindex: -1 }), extensions),
  ];
  const hopeless = extensions?.sets.length === 0 && note(_("There is no consistent way to settle this."));
  return card(
    _("Undecided"),
    "warning",
    note(_("The reasons for and against these are tied, or they turn on a conflict.")),
    some(undecided),
    ways,
    hopeless,
  );
}

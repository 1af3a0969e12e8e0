// What needs a second look: conflicts, ties, remarks, and saved answers that no longer fit.

import { editButton } from "./answers.js";
import { button, card, fill, fold, h, list, note, sentence, some } from "./dom.js";

const SAID = 50;

export function conflictCard(page) {
  const { conflicts, answers } = page.step;
  function conflict({ text, facts }) {
    const behind = answers.filter((answer) => facts.includes(answer.statement));
    const stated = facts.length > behind.length && "what the adviser itself takes as given";
    const grounds = page.plain ? [behind.length && "these answers", stated].filter(Boolean).join(", and on ") : facts.join("; ");
    const answer = (each) => [`${each.question} `, h("strong", {}, each.answer), " ", editButton(page, each, true)];
    return [
      h("p", {}, sentence(text).replace(/(?<![.?!”])$/, ".")),
      note(`It rests on ${grounds || "the rules alone"}.`),
      behind.length > 0 && some(behind.map(answer)),
    ];
  }
  return (
    conflicts.length > 0 && card(conflicts.length > 1 ? "Conflicts" : "Conflict", "bad", some(conflicts.map(conflict)))
  );
}

export const droppedCard = ({ dropped }) =>
  dropped.length > 0 && card("Saved answers that no longer fit", "warning", note("These do not count."), some(dropped));

export function staleCard({ step, move }) {
  if (!step.stale_today) return null;
  const renew = button("Use today’s date", () => move({ renew: true }));
  return card("The date has changed", "warning", h("p", {}, step.stale_today.text), h("div", { class: "actions" }, renew));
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
  card("Messages", "", said.length > SAID && fold("Earlier messages", list(said.slice(0, -SAID))), list(said.slice(-SAID)));

export const remarkCard = ({ remarks }) => remarks.length > 0 && card("Remarks", "warning", some(remarks));

function settlements(page, place, { sets, cut, more }) {
  const problem = h("p", { class: "problem", role: "alert" });
  async function showMore() {
    try {
      const { extensions } = await page.query("results", { whole: true });
      if (!extensions) throw new Error("There are too many to list any more");
      settlements(page, place, extensions);
      place.focus();
    } catch (error) {
      fill(problem, sentence(error.message));
    }
  }
  const ways = sets.map((set) => h("li", {}, set.join("; ") || "none of them"));
  const rest = cut && note(`These are the first ${sets.length}, and there are more. Settling any one tie narrows them down.`);
  fill(place, h("ol", {}, ways), rest, more && [button("Show more", showMore, { class: "quiet" }), problem]);
  return place;
}

export function undecidedCard(page, { undecided, extensions }) {
  if (!undecided.length) return null;
  const ways = extensions?.sets.some((set) => set.length) && [
    h("h3", {}, "The consistent ways to settle this"),
    settlements(page, h("div", { tabindex: -1 }), extensions),
  ];
  const hopeless = extensions?.sets.length === 0 && note("There is no consistent way to settle this.");
  return card(
    "Undecided",
    "warning",
    note("The reasons for and against these are tied, or they turn on a conflict."),
    some(undecided),
    ways,
    hopeless,
  );
}

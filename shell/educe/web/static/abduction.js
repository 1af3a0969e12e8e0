// The causes that compete to explain the findings, the diagnoses, and the check that would tell them apart.

import { bar, button, card, figure, fold, h, list, note, some } from "./dom.js";
import { _ } from "./words.js";

const LEADING = 5;
const ROLES = { present: "accounts for", absent: "predicts what is absent:", unknown: "predicts what is not known:" };

const ranked = (items) => items.length > 0 && h("ol", { class: "ranked", role: "list" }, items);

const entry = (text, share, label, grounds) =>
  h(
    "li",
    {},
    h("p", { class: "claim", dir: "auto" }, text),
    h("p", { class: "strength" }, share > 0 && bar(share), label),
    grounds.length > 0 && h("details", {}, h("summary", {}, _("What it explains")), list(grounds)),
  );

function cover({ causes, share, most }) {
  const roles = causes.flatMap((role) =>
    Object.entries(ROLES).map(([kind, verb]) => [`${role.cause} ${verb}`, Object.keys(role[kind]).join(", ")]),
  );
  const grounds = roles.filter((role) => role[1]).map((role) => role.join(" "));
  const label = `share ${figure(share)}${most ? ` to ${figure(most)}` : ""}`;
  return entry(causes.map((role) => role.cause).join(" and "), share, label, grounds);
}

const NARROW = "Further answers may narrow them down.";
const unlisted = (all) => Math.max(0.001, Math.ceil(1000 * all.reduce((left, { share }) => left - share, 1) - 1e-6) / 1000);

const covers = ({ covers: all, cut }) => [
  ranked(all.slice(0, LEADING).map(cover)),
  all.length > LEADING && fold(_("Less likely explanations"), ranked(all.slice(LEADING).map(cover))),
  cut && note(`These are the ${all.length} likeliest. All the others have a share of at most ${unlisted(all)}. ${NARROW}`),
];

const sets = (title, { sets: all, cut }) =>
  all.length > 0 && [
    h("h3", {}, title),
    some(all.map((set) => set.join(", ") || "none")),
    cut && note(`These are the ${all.length} smallest. The others are not counted. ${NARROW}`),
  ];

const forAuthor = (explanation) => [
  explanation.summary.map((line) => h("p", {}, line)),
  explanation.covers && covers(explanation.covers),
  explanation.diagnosis?.nogoods.sets.length && [
    sets("Diagnoses: the least that must be given up", explanation.diagnosis.diagnoses),
    sets("Assumptions that cannot all hold", explanation.diagnosis.nogoods),
  ],
];

/** What the summary has stands in view, and the rest of the outline is folded. */
function plainly({ summary, outline }) {
  const sentenceOf = ({ text, cf, below = [] }) =>
    cf ? ranked([entry(text, cf, "", below.map((each) => each.text))]) : h("p", { dir: "auto" }, text);
  const [first, rest] = [true, false].map((leading) =>
    outline.filter(({ text }) => summary.includes(text) === leading).map(sentenceOf),
  );
  return h("div", { class: "explanations" }, first, rest.length > 0 && fold(_("Less likely explanations"), rest));
}

const matters = ({ covers, diagnosis }) =>
  covers?.covers.length || covers?.unexplained.length || diagnosis?.nogoods.sets.length;

export const abductionCard = (page, { explanation }) =>
  explanation && matters(explanation) && card(_("What would explain it"), "", (page.plain ? plainly : forAuthor)(explanation));

/** A yes or a no is given on the spot. Any other answer needs the question's own form. */
export function checkCard(page, { explanation }) {
  if (!explanation?.check) return null;
  const { subject, text, type, unit, help } = explanation.check;
  const give = (answer) => () =>
    page.move({ about: subject, question: { subject, text, type, unit }, answer }, { about: undefined, early: page.early });
  const buttons =
    type === "yes/no"
      ? [button(_("Yes"), give(true)), button(_("No"), give(false))]
      : button(_("Answer this"), () => page.move({ about: subject }));
  return card(
    _("What to check next"),
    "next",
    h("p", { class: "claim", dir: "auto" }, text),
    help && h("p", { class: "help", dir: "auto" }, help),
    note(_("The answer would best tell apart the explanations below.")),
    h("div", { class: "actions", role: "group", "aria-label": text }, buttons),
  );
}

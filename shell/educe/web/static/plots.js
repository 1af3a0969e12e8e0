// A model's card: tables with bars for a network, and charts for the rest.

import { chart } from "./chart.js";
import { bar, card, fold, h, note, phrase, sentence, table } from "./dom.js";

const KINDS = { network: "Probabilities", time: "Over time", fuzzy: "Fuzzy terms", none: "No plot" };
const PLAIN_KINDS = { ...KINDS, network: "The chances", fuzzy: "How it is judged" };
const CHARTS = 8;

function node({ name, states }, plain) {
  const limits = (bounds) => bounds.length > 0 && h("small", {}, `checked against ${bounds.join(" and ")}`);
  const rows = states.map(({ state, posterior, text, bounds }) => [[state, limits(bounds)], text[0], [bar(posterior), text[1]]]);
  return table(plain ? phrase(name) : name, [plain ? "Outcome" : "State", "Before", "Now"], rows);
}

function decision({ name, acts, best, made, pending }, plain) {
  const digits = { maximumSignificantDigits: plain ? 3 : 6, maximumFractionDigits: 0, roundingPriority: "morePrecision" };
  const amount = (number) => number?.toLocaleString("en", digits) ?? "none";
  const sorted = acts.toSorted((a, b) => b.utility - a.utility);
  const rows = sorted.map(({ act, utility }) => {
    const cells = [act, amount(utility), utility < sorted[0].utility ? amount(sorted[0].utility - utility) : "–"];
    return act === best ? cells.map((text) => h("strong", {}, text)) : cells;
  });
  const verdict = best ? `the best ${plain ? "choice" : "act"} is ${best}.` : "the best are tied.";
  const early = pending.length ? `without knowing ${pending.join(" or ")}, ` : "";
  const headings = plain ? ["Choice", "Worth on average"] : ["Act", "Expected utility"];
  return h(
    "div",
    {},
    table(`Decision: ${name}`, [...headings, "Worse by"], rows),
    note(made && `Decided: ${made}. `, sentence(early + verdict)),
  );
}

function network({ nodes, decisions }, plain) {
  const tables = (some) => h("div", { class: "tables nodes" }, some.map((each) => node(each, plain)));
  const rest = nodes.filter(({ leading }) => !leading);
  return [
    decisions.length > 0 && h("div", { class: "tables" }, decisions.map((each) => decision(each, plain))),
    nodes.length > 0 && note(`Each ${plain ? "chance" : "probability"} is given before your answers, and now.`),
    tables(nodes.filter(({ leading }) => leading)),
    rest.length > 0 && fold(`${rest.length} more, which moved less`, tables(rest)),
  ];
}

export function plotCard(plot, plain) {
  const { kind, title, about, description, panels = [] } = plot;
  return card(
    plain && about ? phrase(title) : `${(plain ? PLAIN_KINDS : KINDS)[kind]}: ${title}`,
    "plot",
    about && !plain && h("p", { dir: "auto" }, sentence(about)),
    description && note(sentence(description)),
    panels.slice(0, CHARTS).map(chart),
    panels.length > CHARTS && fold(`${panels.length - CHARTS} more charts`, panels.slice(CHARTS).map(chart)),
    plot.nodes && network(plot, plain),
  );
}

// A model's card: tables with bars for a network, and charts for the rest.

import { chart } from "./chart.js";
import { bar, card, fold, h, note, phrase, sentence, table } from "./dom.js";
import { _, language, plural } from "./words.js";

const KINDS = { network: "Probabilities", time: _("Over time"), fuzzy: "Fuzzy terms", none: _("No plot") };
const PLAIN_KINDS = { ...KINDS, network: _("The chances"), fuzzy: _("How it is judged") };
const CHARTS = 8;

function node({ name, states }, plain) {
  const limits = (bounds) => bounds.length > 0 && h("small", {}, _("checked against {limits}", { limits: bounds.join(` ${_("and")} `) }));
  const rows = states.map(({ state, posterior, text, bounds }) => [[state, limits(bounds)], text[0], [bar(posterior), text[1]]]);
  return table(plain ? phrase(name) : name, [plain ? _("Outcome") : "State", _("Before"), _("Now")], rows);
}

function decision({ name, acts, best, made, pending }, plain) {
  const digits = { maximumSignificantDigits: plain ? 3 : 6, maximumFractionDigits: 0, roundingPriority: "morePrecision" };
  const amount = (number) => number?.toLocaleString(plain ? language : "en", digits) ?? _("none");
  const sorted = acts.toSorted((a, b) => b.utility - a.utility);
  const rows = sorted.map(({ act, utility }) => {
    const cells = [act, amount(utility), utility < sorted[0].utility ? amount(sorted[0].utility - utility) : "–"];
    return act === best ? cells.map((text) => h("strong", {}, text)) : cells;
  });
  const verdict = !best ? _("the best are tied.") : plain ? _("the best choice is {best}.", { best }) : `the best act is ${best}.`;
  const unknown = pending.join(` ${_("or")} `);
  const headings = plain ? [_("Choice"), _("Worth on average")] : ["Act", "Expected utility"];
  return h(
    "div",
    {},
    table(_("Decision: {name}", { name }), [...headings, _("Worse by")], rows),
    note(made && `${_("Decided: {choice}.", { choice: made })} `, sentence(unknown ? _("without knowing {unknown}, {verdict}", { unknown, verdict }) : verdict)),
  );
}

function network({ nodes, decisions }, plain) {
  const tables = (some) => h("div", { class: "tables nodes" }, some.map((each) => node(each, plain)));
  const rest = nodes.filter(({ leading }) => !leading);
  return [
    decisions.length > 0 && h("div", { class: "tables" }, decisions.map((each) => decision(each, plain))),
    nodes.length > 0 && note(plain ? _("Each chance is given before your answers, and now.") : "Each probability is given before your answers, and now."),
    tables(nodes.filter(({ leading }) => leading)),
    rest.length > 0 && fold(_("{count} more, which moved less", { count: rest.length }), tables(rest)),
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
    panels.length > CHARTS && fold(plural("{count} more chart", "{count} more charts", panels.length - CHARTS), panels.slice(CHARTS).map(chart)),
    plot.nodes && network(plot, plain),
  );
}

// The control for each type of question. Each takes the present answer, as pairs of a value and its CF, and gives
// its `element`, `read`, which returns fields for the API, and perhaps `doubt`, the controls for its certainty.

import { h, label, note, phrase, sentence } from "./dom.js";
import { _, decimal, inPercent, number } from "./words.js";

const LONG = 12; // choices, past which they can be searched

const percent = (cf) => Number((cf * 100).toPrecision(12));
const described = { "aria-describedby": "help takes problem" };
const option = (input, text) => h("label", { class: "option" }, input, h("span", { dir: "auto" }, text));
const takes = (text) => h("p", { id: "takes", class: "note" }, text);

function words({ choices, wordings }, n) {
  if (wordings.length) return phrase(wordings[n]);
  return typeof choices[n] === "boolean" ? phrase(label(choices[n])) : label(choices[n]);
}

/** A value as it would be typed in the page's language. */
const typed = (value) => (typeof value === "number" ? number(value) : label(value));

function need(value, message) {
  if (!value) throw new Error(message);
  return value;
}

function slider(cf = 1) {
  const range = { min: Math.min(5, percent(cf)), max: 100, step: percent(cf) % 5 ? "any" : 5, value: percent(cf) };
  const input = h("input", { type: "range", id: "sure", ...range });
  const shown = h("span", { class: "figure", "aria-hidden": "true" });
  return {
    element: h("div", { class: "slider" }, h("label", { for: "sure" }, _("How sure are you?")), input, shown),
    cf: () => Number((input.value / 100).toPrecision(12)),
    update() {
      shown.textContent = inPercent(Math.round(input.value));
      input.setAttribute("aria-valuetext", shown.textContent);
      return input.value < 100;
    },
  };
}

/** A certainty for each choice, in place of the choices. */
function split(question, values, checked) {
  const { choices, type } = question;
  const cfs = new Map(values.map(([value, cf]) => [label(value), percent(cf)]));
  const range = { type: "number", min: -100, max: 100, step: "any" };
  const inputs = choices.map((choice) => h("input", { ...range, value: cfs.get(label(choice)) }));
  const share = (input, n) => h("label", { class: "option share" }, h("span", {}, words(question, n)), input, "%");
  const toggle = h("input", { type: "checkbox", checked });
  const hint = note(
    _("100 is certainly so, and -100 is certainly not. They need not add up."),
    type === "any of" && ` ${_("If any is above 0, a blank is certainly not.")}`,
  );
  function read() {
    need(
      inputs.every((input) => input.validity.valid),
      _("A certainty is a number from -100 to 100."),
    );
    const pairs = inputs.map((input, n) => [label(choices[n]), Number((input.value / 100).toPrecision(12))]);
    const given = pairs.filter(([, cf]) => cf);
    need(given.length, _("Give a certainty for at least one choice."));
    return { answer: Object.fromEntries(given) };
  }
  return { toggle, read, element: h("div", {}, hint, h("div", { class: "options" }, inputs.map(share))) };
}

/** Hides the choices that lack a word that is typed, whatever its accents. One that is chosen stays in view. */
function search(rows, inputs, noneOfThese) {
  const bare = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const none = h("p", { class: "note", role: "status" });
  function oninput({ target }) {
    const sought = bare(target.value).split(/\s+/);
    const fits = rows.map((row) => sought.every((word) => bare(row.textContent).includes(word)));
    rows.forEach((row, n) => (row.hidden = !fits[n] && !inputs[n].checked));
    if (noneOfThese) noneOfThese.hidden = fits.includes(false); // it would seem to be about those in view
    none.textContent = fits.includes(true) ? "" : _("No choice has those words.");
  }
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  const input = h("input", { type: "search", autocomplete: "off", dir: "auto", oninput, onkeydown });
  return [h("label", { class: "field" }, _("Search the choices"), input), none];
}

function menu(question, values) {
  const { choices, type } = question;
  const many = type === "any of";
  const held = values.filter(([, cf]) => cf > 0);
  const chosen = new Set(held.map(([value]) => label(value)));
  const kind = { type: many ? "checkbox" : "radio", name: "choice" };
  const inputs = choices.map((choice) => h("input", { ...kind, checked: chosen.has(label(choice)) }));
  const none = many && h("input", { type: "checkbox", checked: values.length > 0 && !held.length });
  const options = [inputs.map((input, n) => option(input, words(question, n))), none && option(none, _("None of these"))];
  const layout = type === "yes/no" ? "pair" : type === "scale" ? "ordered" : "";
  const plain = h(
    "div",
    {},
    many && takes(_("Choose all that apply.")),
    choices.length > LONG && search(options[0], inputs, options[1]),
    h("div", { class: `options ${layout}` }, options),
  );
  if (many) {
    plain.addEventListener("input", ({ target }) => {
      if (target.type === "search") return;
      for (const other of target === none ? inputs : [none]) other.checked = false;
    });
  }
  const sure = slider(held[0]?.[1]);
  function read() {
    const picked = choices.filter((_choice, n) => inputs[n].checked);
    need(picked.length || none.checked, _("Choose an answer, or “I don’t know”."));
    if (!picked.length) return { answer: Object.fromEntries(choices.map((choice) => [label(choice), -sure.cf()])) };
    return { answer: many ? picked : picked[0], cf: sure.cf() };
  }
  if (type === "yes/no") return { element: plain, doubt: sure.element, read, update: sure.update };

  const uneven = values.some(([, cf]) => (many ? cf !== -1 && cf !== held[0]?.[1] : values.length > 1 || cf < 0));
  const each = split(question, values, uneven);
  return {
    element: [plain, each.element],
    doubt: [h("label", { class: "check" }, each.toggle, _("Give each choice its own certainty")), sure.element],
    read: () => (each.toggle.checked ? each.read() : read()),
    update() {
      plain.hidden = sure.element.hidden = each.toggle.checked;
      each.element.hidden = !each.toggle.checked;
      return sure.update() || each.toggle.checked;
    },
  };
}

function entity(question, [[was] = []]) {
  const [yes, no] = [Boolean(was), was === false].map((checked) => h("input", { type: "radio", name: "choice", checked }));
  const value = typeof was !== "boolean" && was;
  const name = h("input", { type: "text", id: "name", value, autocomplete: "off", dir: "auto" });
  const naming = h("label", { class: "field" }, _("A name for this {kind} (optional)", { kind: question.kind ?? question.attribute }), name);
  return {
    element: [h("div", { class: "options pair" }, option(yes, _("Yes")), option(no, _("No"))), naming],
    read() {
      need(yes.checked || no.checked, _("Choose yes or no."));
      return { answer: yes.checked && (name.value.trim() || true) };
    },
    update() {
      naming.hidden = !yes.checked;
    },
  };
}

function line(question, values) {
  const { type, limits, unit } = question;
  const several = values.length > 1 || values[0]?.[1] < 0;
  const written = several ? values.map(([value, cf]) => `${typed(value)} cf ${number(cf)}`) : values.map(([v]) => typed(v));
  const zoned = /[Z.]/.test(written[0] ?? ""); // the browser's picker holds no zone, and would drop the value
  const picker = !several && !zoned && { date: "date", datetime: "datetime-local" }[type];
  const input = h("input", {
    type: picker || "text",
    min: picker === "date" && limits?.[0],
    max: picker === "date" && limits?.[1],
    step: picker === "datetime-local" && written[0]?.length > 16 && 1, // it has seconds
    inputmode: type === "number" && limits?.[0] >= 0 && "decimal", // that keypad has no minus
    class: type === "number" && "short",
    value: written.join("; "),
    autocomplete: "off",
    dir: "auto",
    "aria-labelledby": "heading",
    ...described,
  });
  const sure = slider(several ? 1 : values[0]?.[1]);
  const hint = !picker && !["text", "code"].includes(type) && takes(`${sentence(question.takes)}.`);
  function read() {
    const text = need(
      input.value.trim(),
      picker ? _("Enter a whole date, or choose “I don’t know”.") : _("Enter an answer, or choose “I don’t know”."),
    );
    return { [type === "text" || type === "code" ? "answer" : "typed"]: text, cf: sure.cf() };
  }
  const element = [h("div", { class: "entry" }, input, unit && h("span", { "aria-hidden": "true" }, unit)), hint];
  return { element, doubt: sure.element, read, update: sure.update };
}

function series(question, values) {
  const quoted = (value) => (typeof value === "string" && /[\s,;?]/.test(value) ? `"${value}"` : typed(value));
  const readings = (values[0]?.[0] ?? []).map((value) => (value === null ? "?" : quoted(value)));
  const input = h(
    "textarea",
    { rows: 4, spellcheck: "false", "aria-labelledby": "heading", ...described },
    readings.join(decimal === "," ? "; " : ", "),
  );
  function read() {
    need(input.value.trim(), _("Enter the readings, or choose “I don’t know”."));
    return { typed: input.value }; // untrimmed, as a blank cell at either end is a gap
  }
  const hint = decimal === "," ? _("Put semicolons between them, or paste a column.") : _("Put commas between them, or paste a column.");
  return { element: [input, takes(`${sentence(question.takes)}. ${hint}`)], read };
}

const CONTROLS = { "yes/no": menu, "one of": menu, scale: menu, "any of": menu, entity, series };

export const control = (question, values) => (CONTROLS[question.type] ?? line)(question, values);

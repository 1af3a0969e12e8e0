// The list of answers, and the form for a fact that was not asked for.

import { button, fill, fold, h, label, note, sentence } from "./dom.js";
import { _, decimal, english, number } from "./words.js";

const SHOWN = 500;
const READINGS = 12;

export function answerList(page) {
  const { answers } = page.step;
  if (!answers.length) return note(_("None yet. Each will be listed here, where you can change it."));
  const rows = (some) => h("ol", { role: "list" }, some.map((answer) => row(page, answer)));
  return [answers.length > SHOWN && fold(_("Earlier answers"), rows(answers.slice(0, -SHOWN))), rows(answers.slice(-SHOWN))];
}

/** An answer spells out only the last readings of a long series. */
function readings({ values }) {
  const all = values?.[0]?.[0];
  return Array.isArray(all) && all.length > READINGS && fold(_("All the readings"), all.map((each) => number(label(each ?? "?"))).join(decimal === "," ? "; " : ", "));
}

function inPlainWords({ plain }, origin) {
  if (english || !plain || !origin) return origin;
  return origin === "the date of the consultation" ? _("the date of the consultation") : _("given");
}

function row(page, answer) {
  const origin = !["answered", page.plain && "told"].includes(answer.origin) && inPlainWords(page, answer.origin);
  return h(
    "li",
    { "aria-current": Boolean(page.about) && page.about === answer.subject && "true" },
    h("span", { class: "asked", dir: "auto" }, answer.question),
    h("span", { class: "given", dir: "auto" }, answer.answer, origin && h("small", {}, ` (${origin})`), readings(answer)),
    answer.applies === false && h("small", {}, _("This does not apply now, so it does not count.")),
    editButton(page, answer),
  );
}

export function editButton(page, answer, inConflict) {
  const forget = () => page.forget(answer);
  const [verb, act] = {
    value: [_("Change"), () => page.move({ about: answer.subject })],
    declined: [_("Change"), forget],
    instance: [_("Remove"), () => confirm(_("Remove {name}, and every answer about it?", { name: page.plain ? answer.instance : answer.subject })) && forget()],
  }[answer.kind];
  const side = answer.kind === "instance" ? _("Remove this side of the conflict") : _("Change this side of the conflict");
  const name = `${inConflict ? side : verb}: ${answer.question}`;
  return button(verb, act, { class: "quiet", "aria-label": name });
}

const argument = (text) =>
  /^-?\d+(\.\d+)?$|^\d{4}-\d\d-\d\d$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&")}"`;

/** What can be added turns on the instances that there are, so it is fetched each time that it is opened. */
export function volunteering(page) {
  const place = h("div");
  async function ontoggle({ target }) {
    if (!target.open) return;
    try {
      const { inputs } = await page.query("inputs");
      fill(place, inputs.length ? inputForm(page, inputs) : note(_("There is nothing to add.")));
    } catch (error) {
      fill(place, h("p", { class: "problem", role: "alert" }, sentence(error.message)));
    }
  }
  return h("details", { ontoggle }, h("summary", {}, _("Add a fact that was not asked for")), place);
}

function inputForm(page, inputs) {
  const choice = h(
    "select",
    { onchange: showArguments },
    inputs.map(({ text, attribute }) => h("option", { value: attribute }, text)),
  );
  const fields = h("div");

  function field({ label, instances }) {
    const options = instances?.map(([name, value]) => h("option", { value }, name));
    const input = options ? h("select", {}, options) : h("input", { type: "text", required: true });
    return h("label", { class: "field" }, _("Which {kind}?", { kind: label }), input);
  }

  function showArguments() {
    fill(fields, inputs[choice.selectedIndex].arguments.map(field));
  }

  function onsubmit(event) {
    event.preventDefault();
    const written = (input) => (input.options ? input.value : argument(input.value.trim()));
    const given = [...fields.querySelectorAll("input, select")].map(written);
    page.move({ about: given.length ? `${choice.value}(${given.join(", ")})` : choice.value });
  }

  showArguments();
  const about = h("label", { class: "field" }, _("What is it about?"), choice);
  return h("form", { onsubmit }, about, fields, h("button", {}, _("Give it")));
}

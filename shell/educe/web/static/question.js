// One question, as a form.

import { control } from "./controls.js";
import { button, fill, h, note, sentence } from "./dom.js";
import { keepDraft } from "./keeping.js";
import { explanation } from "./outline.js";
import { naming, progressCard } from "./progress.js";
import { _ } from "./words.js";

/** `page` has the consultation's `step` and what can be done with it. `about` is set while an answer is changed. */
export function questionView(page) {
  const { question, answers, earlier } = page.step;
  const present = page.about && answers.find((answer) => answer.subject === question.subject);
  const input = control(question, (present || earlier)?.values ?? []);
  const problem = h("p", { id: "problem", class: "problem", role: "alert" });
  const doubt =
    input.doubt && h("details", { class: "doubt" }, h("summary", {}, _("I’m not completely sure")), input.doubt);

  async function send(read) {
    const field = form.querySelector(".entry input, textarea");
    fill(problem);
    field?.removeAttribute("aria-invalid");
    try {
      await page.answer(read());
    } catch (error) {
      fill(problem, sentence(error.message));
      if (error.code && error.code !== "invalid") return; // the fault is not in the answer
      field?.setAttribute("aria-invalid", "true");
      field?.focus();
    }
  }

  function submit(event) {
    event.preventDefault();
    send(input.read);
  }

  const heading = h("h2", { id: "heading", tabindex: -1, dir: "auto" }, question.text);
  const help = question.help && h("p", { id: "help", class: "help", dir: "auto" }, question.help);
  const form = h(
    "form",
    { novalidate: true, onsubmit: submit, oninput: () => input.update?.() },
    h("fieldset", { "aria-describedby": help && "help" }, h("legend", {}, heading), help, input.element),
    !present && earlier && note(`${_("Your earlier answer: {answer}", { answer: earlier.answer })}.`),
    doubt,
    problem,
    h(
      "div",
      { class: "actions" },
      h("button", { class: "primary" }, page.about ? _("Save") : _("Continue")),
      question.type !== "entity" && button(_("I don’t know"), () => send(() => ({ answer: null }))),
      leaving(page, present),
    ),
  );
  keepDraft(form, draftName(page));
  if (input.update?.()) doubt.open = true;

  const why = !page.about && explanation(_("Why do you ask?"), () => page.query("why"), "why");
  const eyebrow = h(
    "p",
    { class: "eyebrow" },
    present ? _("Change an answer") : page.about ? _("Add a fact") : _("Question {number}", { number: asked(page) + 1 }),
  );
  const early =
    !page.about && answers.length > 0 && button(_("See the results so far"), () => page.preview(true), { class: "quiet" });
  return [h("div", { class: "card question" }, eyebrow, form, !page.about && naming(page), why), progressCard(page), early];
}

export const draftName = ({ about, step }) => `${about} ${step.question?.subject} ${step.question?.text}`;

const asked = ({ step }) => step.answers.filter(({ origin = "answered" }) => origin === "answered").length;

export const backButton = ({ step, move }) =>
  step.undo && button(_("Back"), () => move({ back: true }), { class: "quiet", title: _("Undo {what}", { what: step.undo.text }) });

function leaving(page, present) {
  if (!page.about) return backButton(page);
  const remove =
    present && button(_("Remove this answer"), () => page.forget(present), { class: "quiet" });
  return [button(_("Cancel"), () => page.move({ run: false }), { class: "quiet" }), remove];
}

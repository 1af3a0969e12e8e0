// The page's state, and the steps between its views. The server holds none of it.

import { answerList, volunteering } from "./answers.js";
import { announce, button, byId, fill, h, sentence, unfoldAll } from "./dom.js";
import { download, dropDraft, recall, remember, upload } from "./keeping.js";
import { instanceList } from "./progress.js";
import { draftName, questionView } from "./question.js";
import { raiseUrgent, resultsView, showWording } from "./results.js";
import { call, describe } from "./server.js";
import { conflictCard, droppedCard, newsCard, remarkCard, saidCard, staleCard } from "./notices.js";
import { _, inWords } from "./words.js";

const today = () => new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
let working = null; // the step that is under way
let moved = false; // a step has begun since the last single click
let depth = history.state?.depth ?? 0; // of this entry among the page's own in the browser's history
let limits = {};

const page = {
  step: null, // the server's last reply to a consult
  about: undefined, // the subject of a question that was called up
  early: false, // the results are shown while questions remain
  kept: recall("state") ?? {},
  plain: recall("plain") ?? true, // the wording: for the person who is advised, or for the rules' author

  query: (name, fields) =>
    call(name, { consultation: page.kept.consultation, today: today(), plain: page.plain, ...fields }),
  move: (fields, view) => attempt(fields, { about: fields.about, ...view }),
  forget: ({ number, question }) => page.move({ forget: number, question: { text: question } }),
  rename: (rename) => advance({ rename, run: false }, { early: page.early }),
  preview: (early) => attempt({ run: false }, { early }),
  answer(fields) {
    const { subject, text, type, unit } = page.step.question;
    return advance({ about: page.about, question: { subject, text, type, unit }, ...fields });
  },
  dated() {
    const [saved, day] = [page.step.stale_today?.saved, today()].map((each) => each && inWords(each));
    return saved ? _("Report as of {saved}, printed on {day}", { saved, day }) : _("Report of {day}", { day });
  },
};

/** Nothing changes unless the server accepts the request. Another click while it works is ignored. */
async function advance(request, view = {}) {
  if (working) return;
  moved = true;
  document.body.classList.add("busy");
  try {
    await (working = step(request, view).catch(outdated));
  } finally {
    working = null;
    document.body.classList.remove("busy");
  }
}

/** The server no longer asks what is on the screen. */
function outdated(error) {
  if (error.code !== "question") throw error;
  const news = [_("The adviser has been changed since that question was shown, so your last step was not recorded.")];
  return step({ run: false }, { news });
}

/** `opening` is the first view after a load. `returning` is a step that the browser's Back has asked for. */
async function step(request, { about, early = false, opening = false, returning = false, news = [] }) {
  const before = page.step;
  const after = await page.query("consult", request);
  if ("consultation" in request) remember("drafts", null);
  else if (before && (page.about || "answer" in request || "typed" in request)) dropDraft(draftName(page));
  Object.assign(page, { step: after, early, about: about && after.question.subject });
  if (after.undone) dropDraft(draftName(page)); // so that its earlier answer shows
  page.kept = { consultation: after.consultation, about: page.about, early };
  const safe = remember("state", page.kept);
  if (canGoBack() && (!depth || !(opening || returning))) history.pushState({ depth: ++depth }, "");
  complain(!safe && _("This browser does not let the page keep your answers, so download them before you reload it."));
  news = [...news, ...unseen(before)];
  await render(news);
  if (!opening) direct(before, news);
}

function unseen(before) {
  const { undone, notices, question } = page.step;
  const unsent = page.early && recall("drafts")?.[draftName(page)];
  return [
    undone && undone.kind !== "answer" && _("Undid {what}.", { what: undone.text }),
    ...notices.filter((text) => !before?.notices.includes(text)),
    unsent && _("Your answer to “{question}” is kept, but does not count until you go on and send it.", { question: question.text }),
  ].filter(Boolean);
}

const attempt = (...parts) => advance(...parts).catch((error) => complain(error.message));

function complain(message, ...more) {
  fill(byId("alert"), message && h("div", { class: "card bad" }, h("p", {}, sentence(message)), more));
  if (message) byId("alert").scrollIntoView({ block: "nearest" });
}

async function outcome() {
  try {
    return resultsView(page, await page.query("results"));
  } catch (error) {
    const heading = h("h2", { id: "heading", tabindex: -1 }, _("The results could not be shown"));
    const again = button(_("Try again"), () => page.preview(page.early));
    return h("div", { class: "card bad" }, heading, h("p", {}, sentence(error.message)), again);
  }
}

async function render(news) {
  const { step } = page;
  fill(byId("proofs"));
  const asking = step.question && !page.early;
  fill(byId("view"), asking ? questionView(page) : await outcome());
  const weak = asking && remarkCard(step); // the results have their own remarks
  fill(byId("notices"), newsCard(news), staleCard(page), droppedCard(step), conflictCard(page), weak, saidCard(step));
  fill(byId("answer-list"), answerList(page));
  fill(byId("volunteer"), [instanceList(page), volunteering(page)]);
  raiseUrgent();
  showWording(page, reword);
}

/** The reader keeps their place, and the explanations that were open. */
async function reword() {
  if (working) return;
  const keys = [...document.querySelectorAll("details[data-key][open]")].map(({ dataset }) => dataset.key);
  const { about, early, step } = page;
  page.plain = !page.plain;
  await attempt({ about, run: false }, { about, early, opening: true });
  if (page.step === step) page.plain = !page.plain; // the server did not answer
  remember("plain", page.plain);
  for (const each of document.querySelectorAll("details[data-key]")) each.open = keys.includes(each.dataset.key);
}

/** Takes the reader to the new view, and speaks of what has arisen above it. */
function direct(before, news) {
  const { conflicts, said, dropped, remarks, stale_today } = page.step;
  const known = new Set(before?.conflicts.map((conflict) => conflict.text));
  const arisen = conflicts.filter(({ text }) => !known.has(text)).map(({ text }) => _("Conflict: {text}.", { text: text.replace(/\.$/, "") }));
  const lost = dropped.length > (before?.dropped.length ?? 0) ? [_("Some saved answers no longer fit.")] : [];
  const stale = stale_today && !before?.stale_today ? [stale_today.text] : [];
  const weak = remarks.filter((text) => !before?.remarks.includes(text));
  const heard = said.slice(before?.said.length ?? 0);
  announce([...news, ...stale, ...lost, ...arisen, ...weak, ...heard].slice(0, 10).join(" "));
  scrollTo(0, 0);
  byId("heading").focus();
}

const canGoBack = () => Boolean(page.about || page.early || page.step?.undo);

/** Each step adds an entry to the browser's history, and each entry that is left undoes one. Forward does nothing. */
async function travel({ state }) {
  const steps = depth - (state?.depth ?? 0);
  depth -= steps;
  for (let n = 0; n < steps; n++) {
    while (working) await working.catch(() => {});
    if (!canGoBack()) return n || history.back(); // the page's own Back has used up this entry
    await page.move(page.about || page.early ? { run: false } : { back: true }, { returning: true });
  }
}

/** The second click of a double click would land on a view that nobody has read. */
function ignoreRepeat(event) {
  if (event.detail < 2) moved = false;
  else if (moved) {
    event.preventDefault();
    event.stopPropagation();
  }
}

function mayDiscard(question) {
  const { step, kept } = page;
  const given = ({ origin }) => origin !== "the date of the consultation";
  const held = step ? step.answers.some(given) || step.dropped.length || step.undo : kept.consultation;
  return !(held || kept.consultation?.retracted?.length) || confirm(question);
}

/** The file is tried before the reader is asked, and the case in progress stays unless it opens. */
async function resume({ target }) {
  const [file] = target.files;
  if (!file) return;
  try {
    const opening = await upload(file, limits.bytes);
    await page.query("consult", { ...opening, run: false });
    if (mayDiscard(_("Replace your present answers with those in {file}?", { file: file.name }))) await advance(opening);
  } catch (error) {
    const problem = error.message.replace(/\.$/, "");
    complain(_("Could not resume from {file}: {problem}. Nothing here has changed.", { file: file.name, problem }));
  }
  target.value = "";
}

const restart = () => mayDiscard(_("Start again, and discard your answers?")) && attempt({ consultation: null });

async function open() {
  const { consultation, about, early } = page.kept;
  try {
    ({ limits } = await describe());
    await advance({ about, run: !consultation }, { about, early, opening: true });
  } catch (error) {
    page.kept = { consultation }; // it may be the called-up question that no longer exists
    complain(error.message, button(_("Try again"), open));
  }
}

byId("download").addEventListener("click", () => page.kept.consultation && download(page.kept.consultation));
byId("resume").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", resume);
byId("restart").addEventListener("click", restart);
addEventListener("click", ignoreRepeat, true);
addEventListener("popstate", travel);
addEventListener("beforeprint", () => addEventListener("afterprint", unfoldAll(), { once: true }));
open();

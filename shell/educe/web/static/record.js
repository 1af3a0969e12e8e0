// The report as a file of its own. The page's views draw it, from replies that are stored in the file.

import { answerList } from "./answers.js";
import { byId, fill, unfoldAll } from "./dom.js";
import { raiseUrgent, resultsView, showWording } from "./results.js";
import { conflictCard, droppedCard, saidCard } from "./notices.js";
import { _, inWords } from "./words.js";

const { dates, wordings } = JSON.parse(byId("replies").textContent);

async function render(plain) {
  const replies = wordings[plain ? "plain" : "author"];
  async function query(name) {
    const reply = replies[name];
    if (reply.error) throw new Error(reply.error);
    return reply;
  }
  const [day, saved] = dates.map((each) => each && inWords(each));
  const dated = () => (saved ? _("Report as of {saved}, written on {day}", { saved, day }) : _("Report of {day}", { day }));
  const page = { plain, query, dated, step: replies.consult };
  fill(byId("notices"), droppedCard(page.step), conflictCard(page), saidCard(page.step));
  fill(byId("view"), resultsView(page, replies.results));
  fill(byId("answer-list"), answerList(page));
  raiseUrgent();
  showWording(page, () => render(!plain));
  await page.loading;
  unfoldAll();
}

render(true);

// The report as a file of its own. The page's views draw it, from replies that are stored in the file.

import { answerList } from "./answers.js";
import { byId, fill, inWords, unfoldAll } from "./dom.js";
import { raiseUrgent, resultsView, showWording } from "./results.js";
import { conflictCard, droppedCard, saidCard } from "./notices.js";

const { dates, wordings } = JSON.parse(byId("replies").textContent);

async function render(plain) {
  const replies = wordings[plain ? "plain" : "author"];
  async function query(name) {
    const reply = replies[name];
    if (reply.error) throw new Error(reply.error);
    return reply;
  }
  const [written, saved] = dates.map((day) => day && inWords(day));
  const dated = () => (saved ? `Report as of ${saved}, written on ${written}` : `Report of ${written}`);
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

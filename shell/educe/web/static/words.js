// The page's own sentences, numbers and dates, in the knowledge base's language. The server puts them into the page.

const { sentences, plurals, marks, percentage } = JSON.parse(document.getElementById("words").textContent);

export const language = document.documentElement.lang;
export const english = /^en\b/.test(language);
export const decimal = marks["."];

const filled = (text, holes) => text.replace(/\{(\w+)\}/g, (_hole, name) => holes[name]);

/** A whole sentence, with its named holes filled. */
export const _ = (text, holes = {}) => filled(Object.hasOwn(sentences, text) ? sentences[text] : text, holes);

/** `chosen` has the form for each count below 200. Gettext's rules repeat with each further hundred. */
export function plural(one, many, count, holes = {}) {
  const { forms, chosen } = plurals[one] ?? {};
  const text = forms ? forms[chosen[count < 200 ? count : 100 + (count % 100)]] : count === 1 ? one : many;
  return filled(text, { count, ...holes });
}

/** From a number as English shows it. */
export const number = (text) => String(text).replace(/(?<=\d)[.,](?=\d)/g, (mark) => marks[mark]);

export const inPercent = (text) => percentage.replace("0", number(text));

export const inWords = (day) =>
  new Date(`${day}T12:00`).toLocaleDateString(language === "en" ? "en-GB" : language, { dateStyle: "long" });

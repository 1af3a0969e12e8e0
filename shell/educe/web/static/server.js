// Calls the JSON API. Addresses are relative, so the page works under any path.

import { byId, fill, h } from "./dom.js";
import { _ } from "./words.js";

const CODES = ["malformed", "host", "origin", "path", "method", "limit", "invalid", "question", "fault", "busy"];
const SLOW = 3; // seconds before the page says that it is waiting
let patience = 20; // seconds before it gives up
let slow = 0; // requests that are keeping the reader waiting

/** A whole number too long for a double keeps its digits, where the browser can do that. */
export const parse = (text) =>
  JSON.parse(text, (_key, value, context) =>
    typeof value === "number" && /^-?\d{16,}$/.test(context?.source) ? JSON.rawJSON(context.source) : value,
  );

/** `code` is the API's own, or "network". */
const failure = (message, code) => Object.assign(new Error(message), { code });

const unreached = (cause) =>
  failure(_("{cause}. Your answers are safe in this tab, so try again in a moment.", { cause }), "network");

function waiting(change) {
  slow += change;
  fill(byId("waiting"), slow > 0 && h("p", { class: "card warning" }, _("The server is slow to answer. Still waiting…")));
}

async function exchange(path, options) {
  const limit = new AbortController();
  let late = false;
  const timers = [
    setTimeout(() => (late = true) && waiting(1), SLOW * 1000),
    setTimeout(() => limit.abort(), patience * 1000),
  ];
  try {
    const response = await fetch(path, { ...options, signal: limit.signal });
    return [response, await response.text()];
  } catch {
    throw unreached(limit.signal.aborted ? _("The server did not answer within {patience} seconds", { patience }) : _("The server did not answer"));
  } finally {
    timers.forEach(clearTimeout);
    if (late) waiting(-1);
  }
}

/** A proxy or a login page may answer in the server's place. Only the server's own reply has the list `key`. */
async function request(path, key, options) {
  const [{ ok, status }, text] = await exchange(path, options);
  let data;
  try {
    data = parse(text);
  } catch {
    data = null;
  }
  if (ok && Array.isArray(data?.[key])) return data;
  if (!ok && typeof data?.error === "string" && CODES.includes(data.code)) throw failure(data.error, data.code);
  if (ok) throw unreached(_("The server did not answer: something on the way to it replied instead"));
  throw unreached(_("The server did not answer: something on the way to it gave error {status}", { status }));
}

export async function describe() {
  const about = await request("api", "attributes");
  patience = Math.ceil(3 * (about.limits.seconds ?? 20)) + 5; // a request may queue for twice as long as it may run
  return about;
}

export function call(name, body) {
  const headers = { "content-type": "application/json" };
  return request(`api/${name}`, "dropped", { method: "POST", headers, body: JSON.stringify(body) });
}

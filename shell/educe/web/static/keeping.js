// Keeps a consultation: in the tab across reloads, and in a file.

import { h } from "./dom.js";
import { parse } from "./server.js";
import { _ } from "./words.js";

const title = document.title;
const key = (name) => `educe ${name} ${location.pathname} ${title}`;

export function recall(name) {
  try {
    return parse(sessionStorage.getItem(key(name)));
  } catch {
    return null;
  }
}

/** Says whether the browser kept it. */
export function remember(name, value) {
  try {
    sessionStorage.setItem(key(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function download(consultation) {
  const name =
    title
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60) ?? "consultation";
  const file = new Blob([JSON.stringify(consultation, null, 1), "\n"], { type: "application/json" });
  const link = h("a", { href: URL.createObjectURL(file), download: `${name}.json` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** The fields of a request that opens a file: a saved consultation, or an object of facts. The server judges the rest. */
export async function upload(file, most) {
  if (file.size > 8 * most) throw new Error(_("it is too large to be a saved consultation"));
  const text = await file.text();
  if (!text.trim()) throw new Error(_("it is empty"));
  let data;
  try {
    data = parse(text);
  } catch {
    throw new Error(_("it is damaged, or is not a saved consultation"));
  }
  if (data?.format === "educe consultation") return { consultation: data };
  if (data?.constructor !== Object || !Object.keys(data).length) throw new Error(_("it is not a saved consultation"));
  return { consultation: null, facts: data };
}

/** Keeps what is entered in a form and not yet sent, and puts it back when the form is shown again. */
export function keepDraft(form, name) {
  const inputs = [...form.querySelectorAll("input:not([type=search]), textarea")];
  const field = (input) => (["radio", "checkbox"].includes(input.type) ? "checked" : "value");
  const draft = recall("drafts")?.[name];
  if (draft?.length === inputs.length) inputs.forEach((input, n) => (input[field(input)] = draft[n]));
  form.addEventListener("input", () =>
    remember("drafts", { ...recall("drafts"), [name]: inputs.map((input) => input[field(input)]) }),
  );
}

export const dropDraft = (name) => remember("drafts", { ...recall("drafts"), [name]: undefined });

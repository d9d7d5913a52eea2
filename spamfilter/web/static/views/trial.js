import { post } from "../client.js";
import { fill, h, icon, mail } from "../dom.js";
import { explanation } from "../explain.js";
import { moment, points } from "../format.js";
import { heading, notice } from "../parts.js";

const OUTCOMES = {
  learned: "Learned.",
  relabelled: "Relabelled: the earlier label is undone.",
  corrected: "Learned as a correction, which near copies will follow.",
  known: "It was already learned so.",
  outvoted: "Noted, but another source's label stays in force.",
  forgotten: "Forgotten. What users did with it still counts.",
  unknown: "You have not labelled it, so there is nothing to forget. What users did with it still counts.",
};
const NOT_MAIL = [400, 413, 415];

export default async function trial(root, page) {
  const { kept } = page; // `text` and `to` as typed, and the `file` or `body` that was last scanned
  const text = h("textarea", {
    id: "source", rows: 8, spellcheck: "false", placeholder: "Paste the whole source, with its headers, or drop a file on this page.",
    oninput: () => (kept.text = text.value),
  }, kept.text);
  const to = h("input", {
    type: "text", id: "recipients", value: kept.to, maxlength: 1000, spellcheck: "false", placeholder: "Whoever got the message",
    oninput: () => (kept.to = to.value),
  });
  const picker = h("input.unseen", { type: "file", onchange: () => takeFile(picker.files[0]) });
  const [chosen, result] = [h("span.muted"), h("div.stack", { tabindex: -1 })];
  let turn = 0;

  /** A file goes as its own bytes, since the text box would change its charset. */
  function takeFile(file) {
    if (!file) return;
    text.value = kept.text = "";
    page.attempt(() => scan(file.arrayBuffer().finally(() => (picker.value = "")), file.name));
  }

  function takeText(event) {
    event.preventDefault();
    if (text.value.trim()) page.attempt(() => scan(text.value.trimStart()));
    else if (kept.file) page.attempt(() => scan(kept.body, kept.file));
    else fill(chosen, "Paste a message first.");
  }

  /** The last result goes at once, so that neither its score nor its buttons outlast it. */
  async function scan(body, file, teach) {
    const mine = ++turn;
    Object.assign(kept, { body, file });
    fill(chosen, file && mail(file));
    fill(result, h("p.muted", { role: "status" }, teach ? "Learning…" : "Scanning…"));
    let shown = [];
    try {
      const taught = await teach?.(await body);
      const query = new URLSearchParams({ to: to.value, ...(taught && { taught: 1 }) });
      const data = await post(`dashboard/try?${query}`, await body);
      shown = [taught && teaching(taught, data), scored(data, (how) => page.attempt(() => scan(body, file, how)))];
    } catch (error) {
      if (!NOT_MAIL.includes(error.status)) throw error;
      shown = h("div.card", { role: "alert" }, notice("fault", "It was not scanned", error.message.replace(/^./, (first) => first.toUpperCase())));
    } finally {
      if (mine === turn) fill(result, shown);
    }
    text.rows = 3;
    if (mine === turn) result.focus();
  }

  const form = h("form.card.trial", { onsubmit: takeText },
    h("label", { for: "source" }, "Message source"),
    text,
    h("label", { for: "recipients" }, "Score it for these recipients"),
    to,
    h("div.actions", h("button.button.primary", "Scan"), h("label.button", picker, "Choose a file"), chosen));
  const dragging = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") takeFile(event.dataTransfer.files[0]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, dragging, { signal: page.signal });
  fill(root, heading("Try a message", "It is scored as live mail would be, and is not recorded, counted or delivered."), form, result);
  if (kept.body) await scan(kept.body, kept.file);
}

function teaching({ outcome }, { current }) {
  const said = OUTCOMES[outcome] ?? outcome;
  return h("div.card.health", { role: "status" }, current
    ? notice("ok", said, "Below is how it scores now.")
    : notice("warning", said, "It is not in force yet, so the score below is the old one. Scan again in a while."));
}

function scored(data, teach) {
  if (data.unscanned) return h("div.card", notice("fault", "It could not be scanned", data.unscanned));
  const learn = (path, ...label) =>
    h("button.button", { type: "button", onclick: () => teach((body) => post(`dashboard/teach/${path}`, body)) }, label);
  const { earlier } = data;
  return explanation(data,
    earlier && h("p", h("a", { href: `#/messages/${earlier.id}` }, `It scored ${points(earlier.score)} when it came, on ${moment(earlier.time)}`)),
    h("div.actions",
      learn("ham", icon("check"), "Learn as ham"),
      learn("spam", icon("flag"), "Learn as spam"),
      data.lesson && learn("forget", "Forget")));
}

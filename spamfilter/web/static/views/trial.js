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
  forgotten: "Forgotten.",
  unknown: "It was not learned, so there is nothing to forget.",
};
// Workers and the trial's own scan look for a new model 50 times a second.
const SETTLE_MS = 60;

export default function trial(root, page) {
  const text = h("textarea", { id: "source", rows: 8, spellcheck: "false", placeholder: "Paste the whole source, with its headers, or drop a file on this page." });
  const picker = h("input.unseen", { type: "file", onchange: () => takeFile(picker.files[0]) });
  const [chosen, result] = [h("span.muted"), h("div.stack", { tabindex: -1 })];
  let turn = 0;

  /** A file goes as its own bytes, since the text box would change its charset. */
  function takeFile(file) {
    if (!file) return;
    text.value = "";
    fill(chosen, mail(file.name));
    page.attempt(async () => {
      const body = await file.arrayBuffer();
      picker.value = "";
      await scan(body);
    });
  }

  function takeText(event) {
    event.preventDefault();
    fill(chosen, !text.value.trim() && "Paste a message first.");
    if (text.value.trim()) page.attempt(() => scan(text.value.trimStart()));
  }

  async function scan(body, said) {
    const mine = ++turn;
    const data = await post("dashboard/try", body);
    if (mine !== turn) return;
    const learn = (path, ...label) =>
      h("button.button", { type: "button", onclick: () => page.attempt(async () => {
        const { outcome } = await post(`api/v1/${path}`, body);
        await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
        await scan(body, OUTCOMES[outcome] ?? outcome);
      }) }, label);
    const { earlier } = data;
    fill(result,
      said && h("div.card.health", { role: "status" }, notice("ok", said, "Below is how it scores now.")),
      data.unscanned ? h("div.card.health", notice("fault", "It could not be scanned", data.unscanned)) : explanation(data,
        earlier && h("p", h("a", { href: `#/messages/${earlier.id}` }, `It scored ${points(earlier.score)} when it came, on ${moment(earlier.time)}`)),
        h("div.actions",
          learn("learn/ham", icon("check"), "Learn as ham"),
          learn("learn/spam", icon("flag"), "Learn as spam"),
          data.lesson && learn("forget", "Forget"))));
    text.rows = 3;
    result.focus();
  }

  const form = h("form.card.trial", { onsubmit: takeText },
    h("label", { for: "source" }, "Message source"),
    text,
    h("div.actions", h("button.button.primary", "Scan"), h("label.button", picker, "Choose a file"), chosen));
  const dragging = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") takeFile(event.dataTransfer.files[0]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, dragging, { signal: page.signal });
  fill(root, heading("Try a message", "It is scored as live mail would be, and is not recorded, counted or delivered."), form, result);
}

// Changing things, saying what was changed, and undoing it.

import { post } from "./client.js";
import { fill, h, mail } from "./dom.js";
import { moment, plain, plural } from "./format.js";
import { card, notice, subject, table, time } from "./parts.js";

export const change = (name, fields) => post(`dashboard/change/${name}`, JSON.stringify(fields));

/** A button that waits for its `work`, during which no other in the view takes a click. */
export function actionButton(page, kind, label, work, attributes = {}) {
  const onclick = async () => {
    const view = button.closest(".view");
    if (view.classList.contains("working")) return;
    view.classList.add("working");
    await page.attempt(work);
    view.classList.remove("working");
    if (!button.isConnected && document.activeElement === document.body) {
      (view.querySelector(".done:not(:empty)") ?? view.parentElement)?.focus({ preventScroll: true });
    }
  };
  const button = h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, label);
  return button;
}

/** As `actionButton`, for what cannot be undone: the first click only asks. */
export function askingButton(page, label, question, work) {
  const place = h("span.actions");
  const offer = () => fill(place, h("button.button", { type: "button", onclick: ask }, label));
  function ask() {
    const cancel = h("button.button", { type: "button", onclick: () => offer().firstChild.focus() }, "Cancel");
    fill(place, actionButton(page, "danger", question, work), cancel);
    cancel.focus();
  }
  return offer();
}

export function undoButton(page, id, after) {
  return actionButton(page, "", "Undo", async () => {
    await change("undo", { name: id });
    await after();
  });
}

/** Where a view says what its last change did. `run` makes one, and then calls `redraw`. */
export function outcomeLine(page, redraw) {
  const element = h("div.done", { role: "status", tabindex: -1 });
  const undone = async () => {
    await redraw();
    fill(element, notice("ok", "Undone."));
  };
  async function run(name, fields, said, reversible = true) {
    fill(element);
    const { id, notes = [] } = await change(name, fields);
    await redraw();
    fill(element,
      notice(notes.length ? "info" : "ok", id || !reversible ? said : "That was so already.", notes.join(" ")),
      id && reversible && undoButton(page, id, undone));
  }
  return { element, run };
}

export const whom = (recipients) => (recipients.length ? mail(recipients.join(", ")) : "everyone");
export const pointsText = (value) => (value === 0 ? "off" : `${plain(value)} point${Math.abs(value) === 1 ? "" : "s"}`);

function described({ kind, name, recipients, before, after, message, subjects }) {
  const it = message ? h("a", { href: `#/messages/${message.id}` }, subject(message.subject, subjects)) : "a message";
  const held = message ? it : `the held message ${name}`;
  const was = (text) => h("span.muted", ` (was ${text})`);
  if (kind === "label") {
    return after ? ["Marked ", it, ` as ${after} for `, whom(recipients), before && was(before)] : ["Took back the label on ", it, " for ", whom(recipients)];
  }
  if (kind === "sender") {
    const verb = { allow: "Allowed ", block: "Blocked " }[after] ?? `No longer ${before}ed: `;
    return [verb, mail(name), " for ", whom(recipients), before && after && was(`${before}ed`)];
  }
  if (kind === "override") {
    const text = (value) => (value === null ? "as in its file" : name === "threshold" ? plain(value) : pointsText(value));
    const what = name === "threshold" ? "The threshold" : h("a.name", { href: `#/rules/${name}` }, name);
    return [what, `: ${text(after)}`, was(text(before))];
  }
  if (kind === "release") return ["Released ", held, " to ", whom(recipients)];
  if (kind === "delete") return ["Deleted ", held, " for ", whom(recipients)];
  return ["Let ", mail(name), " send again"];
}

export function changeTable(page, changes, redraw) {
  const undo = (row) => {
    if (row.undone) return h("span.tag", { title: moment(row.undone) }, "Undone", time(row.undone));
    return row.reversible ? undoButton(page, row.id, redraw) : h("span.muted", "Final");
  };
  return table("changes", [
    ["time", "Time", (row) => time(row.time)],
    ["what", "Change", described],
    ["undo", h("span.unseen", "Undo"), undo],
  ], changes);
}

export const changeCard = (page, changes, redraw) => changes.length > 0 && card("Changes", null, changeTable(page, changes, redraw));

/** Release and Delete for a held message, for all its recipients or for `only`. */
export function heldButtons(page, held, outcome, only = []) {
  const recipients = only.length ? only : held.recipients;
  const fields = { name: held.id, recipients: only };
  const to = recipients.length > 1 ? plural(recipients.length, "recipient") : mail(recipients[0]);
  const release = () => outcome.run("release", { ...fields, force: Boolean(held.virus), again: held.in_doubt }, ["Released to ", to, "."], false);
  const warning = held.virus ? "Deliver this virus" : held.in_doubt && "Send it again, though it may have arrived";
  return [
    warning ? askingButton(page, "Release", warning, release) : actionButton(page, "primary", "Release", release),
    askingButton(page, "Delete", "Delete for good", () => outcome.run("delete", fields, "Deleted.", false)),
  ];
}

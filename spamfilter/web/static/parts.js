// The pieces that several views are built from.

import { h, icon, mail, prose } from "./dom.js";
import { moment, points, when } from "./format.js";

export function heading(title, subtitle, ...controls) {
  return h("div.heading", h("div", h("h1", title), subtitle && h("p.muted", subtitle)), controls);
}

export function card(title, note, ...content) {
  return h("section.card", h("header", h("h2", title), note && h("p.muted", note)), content);
}

export function figure(label, value, note) {
  return h("div.card.figure", h("h2", label), h("p.value", value), h("p.muted", note));
}

export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p.muted", advice));

/** `level` is ok, info, warning or fault. Each has its own symbol. */
export function notice(level, title, advice) {
  const symbol = h("span.symbol", icon(level === "ok" ? "check" : level));
  return h(`div.notice.${level}`, symbol, h("div", h("strong", title), advice && h("p", prose(advice))));
}

export function badge(spam) {
  return spam ? h("span.badge.spam", icon("flag"), "Spam") : h("span.badge.ham", icon("check"), "Ham");
}

export const time = (seconds) => h("time", { title: moment(seconds) }, when(seconds));
export const subject = (text, kept = true) => (text ? mail(text) : h("span.muted", kept ? "(no subject)" : "(subject not kept)"));

/** Radio buttons drawn as one control. `options` maps values to labels. */
export function choice(name, options, chosen, onchange) {
  const option = ([value, label]) =>
    h("label", h("input.unseen", { type: "radio", name, checked: value === chosen, onchange: () => onchange(value) }), label);
  return h("div.choice", { role: "radiogroup", "aria-label": name }, Object.entries(options).map(option));
}

/** Calls `onchange` once typing pauses, or at Enter. */
export function searchBox(label, value, onchange, signal) {
  let timer;
  const tell = (delay) => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || onchange(input.value), delay);
  };
  const input = h("input", {
    type: "search", value, placeholder: label, "aria-label": label, maxlength: 500, spellcheck: "false",
    oninput: () => tell(250),
    onkeydown: (event) => event.key === "Enter" && tell(0),
  });
  return h("div.search", { role: "search" }, icon("search"), input);
}

/** Each column is [class, heading, cell]. On a phone, the classes place a row's cells in a grid. */
export function table(kind, columns, rows) {
  const cell = (row) => ([name, title, content]) =>
    h(`td.${name}`, { "data-label": title.textContent ?? title }, content(row));
  return h(`table.${kind}`,
    h("thead", h("tr", columns.map(([name, title]) => h(`th.${name}`, { scope: "col" }, title)))),
    h("tbody", rows.map((row) => h("tr", columns.map(cell(row))))));
}

/** The address comes first, since a name can claim anything and be of any length. */
export const sender = ({ sender: address, sender_name: name }) => [mail(address), name && [" ", h("span.muted", mail(name))]];

export const OUTCOMES = { delivered: "Delivered", held: "Held", refused: "Refused", deferred: "Deferred" };

export function messageTable(rows, subjectsKept = true) {
  const outcomes = (row) =>
    [...new Set(row.deliveries.map((copy) => copy.outcome))].map((outcome) => outcome !== "delivered" && h("span.tag", OUTCOMES[outcome]));
  const learnedAs = (row) => {
    const wrong = (row.label === "spam") !== Boolean(row.spam);
    return row.label && h(`span.tag.${wrong ? "warning" : ""}`, wrong ? `Really ${row.label}` : "Learned");
  };
  return table("messages", [
    ["time", "Time", (row) => time(row.time)],
    ["verdict", "Verdict", (row) => badge(row.spam)],
    ["score.number", "Score", (row) => points(row.printed)],
    ["subject", "Subject", (row) => h("div", h("a", { href: `#/messages/${row.id}` }, subject(row.subject, subjectsKept)), outcomes(row), learnedAs(row))],
    ["from", "From", (row) => h("div", sender(row))],
    ["to", "To", (row) => mail(row.recipients)],
  ], rows);
}

// The messages that a change would give the other verdict, and whether that is a harm.

import { h, mail } from "./dom.js";
import { points } from "./format.js";
import { subject, table, time } from "./parts.js";

/** [level, text] for a message that would become spam, or ham. */
export function effect(label, spam) {
  if (!label) return ["", spam ? "Flagged" : "Let through"];
  if (label === "ham") return spam ? ["fault", "Good mail lost"] : ["ok", "Good mail freed"];
  return spam ? ["ok", "Spam caught"] : ["warning", "Spam missed"];
}

export function flipTable(rows, subjectsKept, becomesSpam) {
  const tag = (row) => {
    const [level, text] = effect(row.label, becomesSpam(row));
    return h(`span.tag.${level}`, text);
  };
  return table("messages.flips", [
    ["time", "Time", (row) => time(row.time)],
    ["verdict", "Effect", tag],
    ["score.number", "Score", (row) => [points(row.printed), row.new_score !== undefined && ` → ${points(row.new_score)}`]],
    ["subject", "Subject", (row) => h("div", h("a", { href: `#/messages/${row.id}` }, subject(row.subject, subjectsKept)))],
    ["from", "From", (row) => mail(row.sender)],
    ["to", "To", (row) => mail(row.recipients)],
  ], rows);
}

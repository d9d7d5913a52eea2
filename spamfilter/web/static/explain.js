// One verdict with its reasons, whether from the record or from a trial.

import { h, mail } from "./dom.js";
import { ago, duration, moment, plain, points, score, signed } from "./format.js";
import { badge, card, empty, subject, table } from "./parts.js";

export function explanation(message, ...actions) {
  return [
    summary(message, actions),
    h("div.columns.wide-left", tests(message.verdict), h("div.stack", clues(message), lookups(message.findings))),
  ];
}

function summary(message, actions) {
  const { verdict, client, lesson: learned } = message;
  const facts = {
    From: message.sender,
    To: message.recipients?.replaceAll(" ", ", "),
    "Envelope from": message.envelope_sender === "" ? "<>" : message.envelope_sender !== message.sender && message.envelope_sender,
    Client: client && [client.name, client.address].filter(Boolean).join(" "),
    "Message-ID": message.message_id,
    "Queue id": message.queue_id,
    Attachments: message.attachments?.filter(Boolean).join(", "),
    Scanned: `${message.time ? moment(message.time) : "just now"}, in ${duration(message.seconds)}`,
    Learned: learned && `as ${learned.label}, ${ago(learned.time)}, from ${learned.source}`,
  };
  const wrong = learned && (learned.label === "spam") !== message.spam;
  return h("section.card.summary",
    h(`div.outcome.${message.spam ? "spam" : "ham"}`,
      badge(message.spam),
      h("p.value", score(verdict.score, message.spam)),
      h("p.muted", `threshold ${plain(verdict.threshold)}`),
      wrong && h("span.tag.warning", `Really ${learned.label}`)),
    h("div.about",
      h("h2", subject(message.subject, message.subjects)),
      h("dl", Object.entries(facts).map(([name, text]) => text && [h("dt", name), h("dd", mail(text))])),
      actions));
}

/** A waterfall: each test's bar starts where the one above ended, and the last shows the score. */
function tests({ hits, threshold, score: total }) {
  if (!hits.length) return card("Points", null, empty("No test applied", "The score is 0."));
  let reached = 0;
  const rows = hits
    .toSorted((a, b) => (b.points > 0) - (a.points > 0) || Math.abs(b.points) - Math.abs(a.points))
    .map((hit) => ({ ...hit, from: reached, to: (reached += hit.points) }));
  const ends = [0, threshold, ...rows.map((row) => row.to)];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const share = (amount) => `${(100 * amount) / (high - low)}%`;
  const line = (kind, at, ...label) => h(`i.${kind}`, { style: { left: share(at - low) } }, label);
  const bar = ({ from, to, last }) =>
    h("div.track", { "aria-hidden": "true" },
      line("zero", 0), line("limit", threshold),
      from !== to && h(`i.bar.${(last ? to >= threshold : to > from) ? "spam" : "ham"}`, {
        style: { left: share(Math.min(from, to) - low), width: share(Math.abs(to - from)) },
      }));
  const name = (row) =>
    row.last ? h("strong", "Score") : [
      h("a.name", { href: `#/messages?q=test:${encodeURIComponent(row.name)}`, title: "Other messages with this test" }, row.name),
      h("p.muted", row.description),
      row.excerpt && h("p.excerpt", mail(row.excerpt)),
    ];
  const scale = h("div.track.scale", line(threshold - low > (high - low) / 2 ? "before" : "after", threshold, `Threshold ${plain(threshold)}`));
  return card("Points", "Each test adds to the score or takes from it.", table("points", [
    ["test", "Test, and what it matched", name],
    ["amount.number", "Points", (row) => (row.last ? points(total, 2) : signed(row.points, 2))],
    ["fall", scale, bar],
  ], [...rows, { from: 0, to: total, last: true }]));
}

function clues({ verdict, subjects }) {
  const most = Math.max(...verdict.clues.map((clue) => Math.abs(clue.weight)));
  const side = (kind, sign) => {
    const some = verdict.clues.filter((clue) => clue.weight * sign > 0);
    const item = ({ name, weight }) =>
      h("li", h("span.feature", mail(name)), h("span.number", signed(weight, 2)),
        h("span.track", h(`i.bar.${kind}`, { style: { width: `${(100 * Math.abs(weight)) / most}%` } })));
    return some.length > 0 && [h("h3", `For ${kind}`), h("ul.clues", some.map(item))];
  };
  const none = subjects ? "The model had learned nothing about this message's words." : "They are not kept while history.subjects is false.";
  return card("Weightiest features", verdict.clues.length ? "What moved the learned model most." : none, side("spam", 1), side("ham", -1));
}

function lookups(findings) {
  const item = ({ name, detail }) => h("li", h("span.name", name), " ", h("span.muted", mail(detail)));
  return findings.length > 0 && card("Lookups", null, h("ul.findings", findings.map(item)));
}

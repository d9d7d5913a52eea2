// One verdict with its reasons, whether from the record or from a trial.

import { h, mail } from "./dom.js";
import { ago, duration, moment, plain, points, signed } from "./format.js";
import { badge, card, empty, OUTCOMES, sender, subject, table } from "./parts.js";

const TITLES = {
  held: "This was held in the quarantine",
  refused: "This was refused",
  deferred: "This was deferred",
};

/** What became of a recorded message. Without deliveries, a client only asked for the verdict. */
export function title({ deliveries, spam, others }) {
  const [outcome, another] = new Set(deliveries.map((copy) => copy.outcome));
  if (!outcome) return `Why this scored as ${spam ? "spam" : "ham"}`;
  if (another || others.some((other) => other.spam !== spam && outcome === "delivered")) return "This went differently for its recipients";
  return TITLES[outcome] ?? (spam ? "Why this was flagged" : "Why this was let through");
}

export function explanation(message, ...actions) {
  const own = (verdict) =>
    tests(verdict, ["Points for ", mail(verdict.recipients.join(", "))], `${verdict.spam ? "Spam" : "Ham"} for them, by their own settings and corrections.`);
  return [
    summary(message, actions),
    h("div.columns.wide-left",
      h("div.stack", tests(message.verdict, "Points", "Each test adds to the score or takes from it."), message.others.map(own)),
      h("div.stack", clues(message), lookups(message.findings))),
  ];
}

function summary(message, actions) {
  const { verdict, client, lesson: learned, label } = message;
  const category = (path, index) => [index > 0 && ", ", h("a", { href: `#/messages?q=category:${encodeURIComponent(path)}` }, mail(path))];
  const facts = {
    From: sender(message),
    To: message.recipients?.replaceAll(" ", ", "),
    Outcome: message.deliveries?.map((copy) => delivery(copy, message.retry)),
    Category: verdict.categories.map(category),
    "Envelope from": message.envelope_sender === "" ? "<>" : message.envelope_sender !== message.sender && message.envelope_sender,
    Client: client && [client.name, client.address].filter(Boolean).join(" "),
    "Message-ID": message.message_id,
    "Queue id": message.queue_id,
    Attachments: message.attachments?.filter(Boolean).join(", "),
    Scanned: `${message.time ? moment(message.time) : "just now"}, in ${duration(message.seconds)}`,
    Learned: learned && `as ${learned.label}, ${ago(learned.time)}, from ${learned.source}`,
  };
  const fact = ([name, value]) => value?.length > 0 && [h("dt", name), h("dd", Array.isArray(value) ? value : mail(value))];
  return h("section.card.summary",
    h(`div.outcome.${message.spam ? "spam" : "ham"}`,
      badge(message.spam),
      h("p.value", points(verdict.score)),
      h("p.muted", `threshold ${plain(verdict.threshold)}`),
      label && (label === "spam") !== message.spam && h("span.tag.warning", `Really ${label}`)),
    h("div.about", h("h2", subject(message.subject, message.subjects)), h("dl", Object.entries(facts).map(fact)), actions));
}

function delivery({ outcome, recipients, next_id: id, reply }, retry) {
  return h("p", OUTCOMES[outcome], recipients && [" for ", mail(recipients.replaceAll(" ", ", "))], id && [" as ", mail(id)], reply && [": ", mail(reply)],
    outcome === "deferred" && retry > 0 && [" ", h("a", { href: `#/messages/${retry}` }, "See the next attempt")]);
}

/** A waterfall: each test's bar starts where the one above ended, and the last shows the score. */
function tests({ hits, threshold, score: total, spam }, heading, note) {
  if (!hits.length) return card(heading, null, empty("No test applied", "The score is 0."));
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
      from !== to && h(`i.bar.${(last ? spam : to > from) ? "spam" : "ham"}`, {
        style: { left: share(Math.min(from, to) - low), width: share(Math.abs(to - from)) },
      }));
  const name = (row) =>
    row.last ? h("strong", "Score") : [
      h("a.name", { href: `#/messages?q=test:${encodeURIComponent(row.name)}`, title: "Other messages with this test" }, row.name),
      h("p.muted", row.description),
      row.excerpt && h("p.excerpt", mail(row.excerpt)),
    ];
  const scale = h("div.track.scale", line(threshold - low > (high - low) / 2 ? "before" : "after", threshold, `Threshold ${plain(threshold)}`));
  return card(heading, note, table("points", [
    ["test", "Test, and what it matched", name],
    ["amount.number", "Points", (row) => (row.last ? points(total) : signed(row.points))],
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

import { fill, h } from "../dom.js";
import { count, percent, plural, points, signed } from "../format.js";
import { card, choice, empty, heading, searchBox, table } from "../parts.js";

const hits = (rule) => rule.ham + rule.spam;
const shift = (rule) => rule.points - rule.authored;
const mistakes = (rule) => rule.flagged + rule.missed;
const ORDERS = {
  hits: ["Most hits", hits],
  points: ["Points", (rule) => Math.abs(rule.points)],
  tuned: ["Most tuned", (rule) => Math.abs(shift(rule))],
  mistakes: ["Mistakes", mistakes],
};
const PAGE = 40;

const search = (rule, prefix = "test", only = "all") => `#/messages?${new URLSearchParams({ q: `${prefix}:${rule.name}`, only })}`;

export default async function rules(root, page) {
  let { q = "", order } = page.parameters;
  order = Object.hasOwn(ORDERS, order) ? order : "hits";
  const data = await page.get("rules");
  const [list, status] = [h("div.card.flush"), h("p.muted", { role: "status" })];
  const showAll = () => {
    draw(Infinity);
    list.querySelectorAll("a.name")[PAGE].focus();
  };
  const all = h("button.button", { type: "button", onclick: showAll }, "Show all");

  function draw(limit = PAGE) {
    const weight = ORDERS[order][1];
    const words = q.toLowerCase().split(/\s+/);
    const rows = data.rules
      .filter((rule) => words.every((word) => `${rule.name} ${rule.description}`.toLowerCase().includes(word)))
      .sort((a, b) => weight(b) - weight(a) || hits(b) - hits(a));
    fill(list, rows.length ? ruleTable(rows.slice(0, limit)) : empty("No rule matches", "Try a part of its name or description."));
    fill(status, rows.length > limit && `${limit} of `, plural(rows.length, "rule"));
    all.hidden = rows.length <= limit;
    page.remember({ q, order: order !== "hits" && order });
  }

  const labels = Object.fromEntries(Object.entries(ORDERS).map(([key, [label]]) => [key, label]));
  fill(root,
    heading("Rules", `Hits among the ${plural(data.messages, "message")} in the history, and points as tuned on your mail.`),
    data.mistakes > 0 && h("div.columns",
      behind(data.rules, "flagged", "Behind wrongly flagged ham", "Tests that added points to mail corrected to ham."),
      behind(data.rules, "missed", "Behind missed spam", "Tests that took points from mail corrected to spam.")),
    h("div.toolbar",
      searchBox("Name or description", q, (text) => { q = text; draw(); }, page.signal),
      choice("Order", labels, order, (value) => { order = value; draw(); })),
    list,
    h("div.foot", status, all));
  draw();
}

function behind(all, key, title, note) {
  const worst = all.filter((rule) => rule[key]).sort((a, b) => b[key] - a[key]).slice(0, 5);
  const item = (rule) =>
    h("li", h("a.name", { href: search(rule, "blamed", key === "flagged" ? "spam" : "ham") }, rule.name), h("span.number", count(rule[key])),
      h("span.track", h("i.bar.slow", { style: { width: `${(100 * rule[key]) / worst[0][key]}%` } })));
  return card(title, note, worst.length ? h("ul.clues", worst.map(item)) : h("p", "None."));
}

function ruleTable(rows) {
  const none = () => h("span.muted", "–");
  const present = (rule) => {
    if (rule.points === null) return h("span.muted", "varies");
    const moved = Math.abs(shift(rule)) >= 0.05;
    return [h("b", points(rule.points)), (rule.fixed || moved) && h("small.muted", rule.fixed ? "fixed" : `tuned ${signed(shift(rule))}`)];
  };
  const share = (rule) => hits(rule) ? h("div.share",
    h("span.track", h("i.bar.spam", { style: { width: `${(100 * rule.spam) / hits(rule)}%` } })),
    percent(rule.spam, hits(rule))) : none();
  return table("rules", [
    ["path", "Rule", (rule) => [h("a.name", { href: search(rule) }, rule.name), h("p.muted", rule.description)]],
    ["labelled.number", "Authored", (rule) => (rule.authored === null ? none() : points(rule.authored))],
    ["labelled.number", "Now", present],
    ["labelled.number", "Hits", (rule) => count(hits(rule))],
    ["labelled.number", "Flagged", share],
    ["labelled.number", "Mistakes", (rule) => mistakes(rule) ? h("a", { href: search(rule, "blamed") }, count(mistakes(rule))) : none()],
  ], rows);
}

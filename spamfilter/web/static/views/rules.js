import { fill, h, prose } from "../dom.js";
import { count, percent, plain, plural } from "../format.js";
import { card, choice, empty, heading, notice, searchBox, table } from "../parts.js";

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
const KINDS = { rules: "Rules", tests: "Model tests" };
export const ORIGINS = { dashboard: "set in the dashboard", file: "set in a rule file", fixed: "never tuned", tuned: "tuned on your mail" };
export const authored = (rule) => (rule.authored ? plain(rule.authored) : "Off");
export const inForce = (rule) => (rule.points || rule.origin === "tuned" ? plain(rule.points) : "Off");

const search = (rule, prefix = "test", only = "all") => `#/messages?${new URLSearchParams({ q: `${prefix}:${rule.name}`, only })}`;

export default async function rules(root, page) {
  let { q = "", order, kind } = page.parameters;
  kind = Object.hasOwn(KINDS, kind) ? kind : "rules";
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
    const noun = kind === "rules" ? "rule" : "model test";
    const words = q.toLowerCase().split(/\s+/);
    const rows = data[kind]
      .filter((rule) => words.every((word) => `${rule.name} ${rule.description}`.toLowerCase().includes(word)))
      .sort((a, b) => weight(b) - weight(a) || hits(b) - hits(a));
    fill(list, rows.length ? ruleTable(kind, rows.slice(0, limit)) : empty(`No ${noun} matches`, q && `Try a part of its name or description, or look under ${KINDS[kind === "rules" ? "tests" : "rules"]}.`));
    fill(status, rows.length > limit && `${limit} of `, plural(rows.length, noun));
    all.hidden = rows.length <= limit;
    page.remember({ q, order: order !== "hits" && order, kind: kind !== "rules" && kind });
  }

  const labels = Object.fromEntries(Object.entries(ORDERS).map(([key, [label]]) => [key, label]));
  const [every, ignored] = [[...data.rules, ...data.tests], data.tests.filter((test) => test.ignored)];
  const unheeded = (test) => notice("warning", `The points set for ${test.name} are ignored`, `It is no rule. Remove them from \`${test.ignored}\`.`);
  fill(root,
    heading("Rules", `Hits among the ${plural(data.messages, "message")} in the history, and points as tuned on your mail.`),
    ignored.length > 0 && h("div.card.stack", ignored.map(unheeded)),
    data.mistakes > 0 && h("div.columns",
      behind(every, "flagged", "Behind wrongly flagged ham", "Tests that added points to mail corrected to ham."),
      behind(every, "missed", "Behind missed spam", "Tests that took points from mail corrected to spam.")),
    h("div.toolbar",
      choice("Kind", KINDS, kind, (value) => { kind = value; draw(); }),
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

function ruleTable(kind, rows) {
  const none = () => h("span.muted", "–");
  const present = (rule) => [h("b", inForce(rule)), (rule.origin !== "tuned" || shift(rule) !== 0) && h("small.muted", ORIGINS[rule.origin])];
  const share = (rule) => hits(rule) ? h("div.share",
    h("span.track", h("i.bar.spam", { style: { width: `${(100 * rule.spam) / hits(rule)}%` } })),
    percent(rule.spam, hits(rule))) : none();
  const named = (href) => (rule) => [h("a.name", { href: href(rule) }, rule.name), h("p.muted", rule.description)];
  const own = kind === "rules" ? [
    ["path", "Rule", named((rule) => `#/rules/${rule.name}`)],
    ["labelled.number", "Authored", authored],
    ["labelled.number", "Now", present],
  ] : [
    ["path", "Test", named(search)],
    ["path", "How it is changed", (test) => h("p", prose(test.advice))],
  ];
  return table("rules", [
    ...own,
    ["labelled.number", "Hits", (rule) => (hits(rule) ? h("a", { href: search(rule) }, count(hits(rule))) : 0)],
    ["labelled.number", "Flagged", share],
    ["labelled.number", "Mistakes", (rule) => mistakes(rule) ? h("a", { href: search(rule, "blamed") }, count(mistakes(rule))) : none()],
  ], rows);
}

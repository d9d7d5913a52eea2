import { h, mail, prose, refill } from "../dom.js";
import { ago, bytes, count, plural, sum } from "../format.js";
import { badge, card, empty, figure, heading, notice, searchBox, subject, table, time } from "../parts.js";
import { learningNotice } from "./overview.js";

const [FOLDERS, MORE] = [12, 100];
const KINDS = { ham: "Training folder for ham", spam: "Training folder for spam", junk: "Junk", sent: "Sent mail", ordinary: "Ordinary mail" };

export default async function learning(root, page) {
  const parts = [h("div.card.health", { role: "status" }), h("div.figures"), h("div.stack")];
  let wanted = { q: page.parameters.q ?? "", limit: page.kept.limit ?? FOLDERS };
  const [list, status] = [h("div"), h("p.muted")];
  const narrow = searchBox("Folder or user", wanted.q, (q) => change({ q, limit: FOLDERS }), page.signal);
  const more = h("button.button", { type: "button", hidden: true, onclick: () => change({ ...wanted, limit: wanted.limit + MORE }) }, "Show more");
  narrow.hidden = true;

  function change(to) {
    [wanted, page.kept.limit] = [to, to.limit];
    page.remember({ q: to.q });
    page.attempt(refresh);
  }

  async function refresh() {
    const asked = wanted;
    const data = await page.get("learning", asked);
    if (asked !== wanted) return;
    const problems = data.problems.map((problem) => notice("warning", "Learning needs attention", problem));
    refill(parts[0], problems, learningNotice(data), trainer(data), data.advice ? notice("info", "Mailboxes without an address", data.advice) : null);
    refill(parts[1], totals(data));
    refill(list, folders(data));
    refill(status, data.folders.length < data.folder_count && `${count(data.folders.length)} of ${plural(data.folder_count, "folder")}`);
    narrow.hidden = data.folder_count <= FOLDERS && !wanted.q;
    more.hidden = data.folders.length === data.found;
    refill(parts[2], skipped(data.skipped), data.nodes.length > 0 && nodes(data.nodes), latest(data.lessons));
  }

  root.append(
    heading("Learning", "What the filter has learned, and from where."),
    parts[0], parts[1], card("Folders", null, narrow, list, h("div.foot", status, more)), parts[2]);
  page.every(5, refresh);
  await refresh();
}

function totals(data) {
  const inUse = (label) => {
    if (!data[label]) return "none yet";
    return data.in_use[label] === data[label] ? "all in use" : `${count(data.in_use[label])} in use so far`;
  };
  const { ham, spam } = data.corrections;
  return [
    figure("Ham learned", count(data.ham), inUse("ham")),
    figure("Spam learned", count(data.spam), inUse("spam")),
    figure("Corrections", count(ham + spam), `${count(ham)} to ham, ${count(spam)} to spam`),
    figure("State on disk", bytes(sum(Object.values(data.size))), `${bytes(data.size.history)} of it history`),
  ];
}

function trainer({ trainer: state, waiting, folder_count: watched, skipped: skips }) {
  const files = sum(Object.values(skips).map((each) => each.count));
  if (state === "importing") return notice("info", "Reading the folders", `${plural(waiting, "file")} to go.`);
  if (state !== "running" || !watched) return null; // if it should be, `problems` says so
  return notice("ok", `Following ${plural(watched, "folder")}`, files ? `${plural(files, "file")} skipped: see below.` : "No file is waiting to be read.");
}

function folders({ folders: rows, folder_count: total }) {
  if (!total) {
    return empty("No folder is watched", prose("Set `learning.maildirs`, and moving mail into or out of Junk trains the filter."));
  }
  if (!rows.length) return empty("No folder matches");
  return table("folders", [
    ["path", "Folder", (row) => [h("span", { title: row.path }, mail(row.name)), h("p.muted", `${KINDS[row.kind]}, ${row.state}`)]],
    ["labelled.number", "Files", (row) => count(row.files)],
    ["labelled.number", "Learned", (row) => count(row.taught)],
    ["labelled.number", "To read", (row) => count(row.waiting)],
    ["labelled.number", "Too new", (row) => count(row.ripening)],
    ["labelled.number", "Skipped", (row) => count(row.skipped)],
  ], rows);
}

function skipped(byReason) {
  const group = ([reason, { count: files, examples }]) => [
    h("h3", `${plural(files, "file")}: ${reason}`),
    h("ul.findings", examples.map((path) => h("li", mail(path))), examples.length > 0 && files > examples.length && h("li.muted", `and ${count(files - examples.length)} more`)),
  ];
  const groups = Object.entries(byReason).map(group);
  return groups.length > 0 && card("Skipped files", "Nothing was learned from these.", groups);
}

const NODE_STATES = { "in step": "in sync", apart: "diverged", silent: "unreachable" };

function nodes(rows) {
  return card("Cluster", null, table("folders", [
    ["path", "Node", (row) => [
      mail(row.name), " ", h(`span.tag.${row.state === "in step" ? "" : "warning"}`, NODE_STATES[row.state] ?? row.state),
      h("p.muted", row.this && "This node, ", "version ", mail(row.version), `, heard ${ago(0, row.seen_seconds)}`),
    ]],
    ["labelled.number", "Behind", (row) => count(row.behind)],
    ["labelled.number", "Lag", (row) => `${count(Math.round(row.lag_seconds))}\xa0s`],
    ["labelled.number", "To send", (row) => count(row.unsent)],
    ["labelled.number", "Ham", (row) => count(row.ham)],
    ["labelled.number", "Spam", (row) => count(row.spam)],
  ], rows));
}

function latest(rows) {
  const about = ({ message, correction }) => h("div",
    message ? h("a", { href: `#/messages/${message.id}` }, subject(message.subject || message.sender)) : h("span.muted", "No verdict in the history"),
    correction && h("span.tag.warning", "Correction"));
  return card("Recently learned", null, rows.length ? table("messages.latest", [
    ["time", "Time", (row) => time(row.time)],
    ["verdict", "Learned as", (row) => badge(row.spam)],
    ["subject", "Message", about],
    ["from", "Source", (row) => mail(row.source)],
  ], rows) : empty("Nothing learned yet", prose("`spamfilter train --ham PATH --spam PATH` learns from mail that you already have.")));
}

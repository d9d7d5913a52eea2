import { h, mail, prose, refill } from "../dom.js";
import { ago, bytes, count, plural, sum } from "../format.js";
import { badge, card, empty, figure, heading, notice, searchBox, subject, table, time } from "../parts.js";
import { learningNotice } from "./overview.js";

const FOLDERS = 12;
const KINDS = { ham: "Training folder for ham", spam: "Training folder for spam", junk: "Junk", sent: "Sent mail", ordinary: "Ordinary mail" };

export default async function learning(root, page) {
  const parts = [h("div.card.health", { role: "status" }), h("div.figures"), h("div.stack")];
  let [data, words] = [null, ""];
  const list = h("div");
  const narrow = searchBox("Folder or user", "", (text) => refill(list, folders(data, (words = text))), page.signal);
  narrow.hidden = true;

  async function refresh() {
    data = await page.get("learning");
    const problems = data.problems.map((problem) => notice("warning", "Learning needs attention", problem));
    refill(parts[0], problems, learningNotice(data), trainer(data), data.advice ? notice("info", "Mailboxes without an address", data.advice) : null);
    refill(parts[1], totals(data));
    refill(list, folders(data, words));
    narrow.hidden = data.folder_count <= FOLDERS;
    refill(parts[2], data.nodes.length > 0 && nodes(data.nodes), latest(data.lessons));
  }

  root.append(heading("Learning", "What the filter has learned, and from where."), parts[0], parts[1], card("Folders", null, narrow, list), parts[2]);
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

function trainer({ trainer: state, waiting, folder_count: watched, skipped }) {
  const skips = Object.entries(skipped).map(([reason, files]) => `${count(files)} ${reason}`).join(", ");
  if (state === "importing") return notice("info", "Reading the folders", `${plural(waiting, "file")} to go.`);
  if (state !== "running" || !watched) return null; // if it should be, `problems` says so
  return notice("ok", `Following ${plural(watched, "folder")}`, skips ? `Files skipped: ${skips}.` : "No file is waiting to be read.");
}

function folders({ folders: all, folder_count: total }, words) {
  if (!total) {
    return empty("No folder is watched", prose("Set `learning.maildirs`, and moving mail into or out of Junk trains the filter."));
  }
  const rows = all.filter((row) => row.path.toLowerCase().includes(words.toLowerCase())).slice(0, FOLDERS);
  return [
    table("folders", [
      ["path", "Folder", (row) => [mail(row.path), h("p.muted", `${KINDS[row.kind]}, ${row.state}`)]],
      ["labelled.number", "Files", (row) => count(row.files)],
      ["labelled.number", "Learned", (row) => count(row.taught)],
      ["labelled.number", "To read", (row) => count(row.waiting)],
      ["labelled.number", "Too new", (row) => count(row.ripening)],
      ["labelled.number", "Skipped", (row) => count(row.skipped)],
    ], rows),
    rows.length < total && h("p.muted", `${count(rows.length)} of ${plural(total, "folder")}`),
  ];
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

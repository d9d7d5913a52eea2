import { fill, h, prose, refill } from "../dom.js";
import { plural } from "../format.js";
import { choice, empty, heading, messageTable, notice, searchBox } from "../parts.js";

const FILTERS = { all: "All", ham: "Ham", spam: "Spam", corrected: "Corrected" };
const PAGE = 50;

export default async function messages(root, page) {
  const { q = "", only } = page.parameters;
  let wanted = { q, only: Object.hasOwn(FILTERS, only) ? only : "all" };
  let [rows, more, turn] = [[], null, 0];
  const [about, list, status] = [h("span", "\xa0"), h("div.card.flush"), h("p.muted", { role: "status" })];
  const older = h("button.button", { type: "button", hidden: true, onclick: () => page.attempt(showOlder) }, "Show older");

  /** The daemon hands a long search back in pieces, so that no request runs for long. */
  async function load(found, before, put) {
    const [mine, goal] = [++turn, found.length + PAGE];
    let data;
    do {
      data = await page.get("messages", { ...wanted, ...(before && { before }) });
      if (mine !== turn) return;
      [found, before] = [[...found, ...data.messages], data.more];
    } while (before && found.length < goal);
    [rows, more] = [found, before];
    const narrowed = wanted.q || wanted.only !== "all";
    refill(about, `${plural(data.total, "verdict")} in the history, each kept for up to ${plural(data.days, "day")}.`);
    put(list, rows.length ? messageTable(rows, data.subjects) : nothing(data, narrowed));
    refill(status, rows.length > 0 && `${more ? "The latest " : ""}${plural(rows.length, "message")}`);
    older.hidden = !more;
  }

  async function showOlder() {
    const shown = rows.length;
    await load(rows, more, fill);
    list.querySelectorAll("a")[shown]?.focus();
  }

  function change(changes) {
    wanted = { ...wanted, ...changes };
    page.remember({ q: wanted.q, only: wanted.only !== "all" && wanted.only });
    fill(status, "Searching…");
    page.attempt(() => load([], null, fill));
  }

  root.append(
    heading("Messages", about),
    h("div.toolbar",
      searchBox("Sender, recipient, subject, Message-ID or queue id", q, (text) => change({ q: text }), page.signal),
      choice("Verdict", FILTERS, wanted.only, (value) => change({ only: value }))),
    list,
    h("div.foot", status, older),
  );
  await load([], null, fill);
  page.every(4, async () => {
    const atRest = !wanted.q && wanted.only === "all" && rows.length <= PAGE && !list.matches(":hover, :focus-within");
    if (atRest) await load([], null, refill);
  });
}

function nothing({ problem }, narrowed) {
  if (problem) return notice("warning", "The record cannot be read", problem);
  if (!narrowed) return empty("No mail yet", "Each message that the filter scans will appear here.");
  return empty("No message matches", prose("Every word must match. `from:`, `to:`, `subject:`, `id:`, `queue:` or `test:` before a word says where."));
}

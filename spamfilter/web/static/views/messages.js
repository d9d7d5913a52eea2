import { fill, h, prose, refill } from "../dom.js";
import { plural } from "../format.js";
import { choice, empty, heading, messageTable, notice, searchBox } from "../parts.js";

const FILTERS = { all: "All", ham: "Ham", spam: "Spam", corrected: "Corrected" };
const PAGE = 50;

export default async function messages(root, page) {
  const { q = "", only } = page.parameters;
  let wanted = { q, only: Object.hasOwn(FILTERS, only) ? only : "all" };
  let [rows, more, turn, loading] = [[], null, 0, 0];
  const [about, list, status] = [h("span", "\xa0"), h("div.card.flush"), h("p.muted", { role: "status" })];
  const older = h("button.button", { type: "button", hidden: true, onclick: () => page.attempt(showOlder) }, "Show older");
  const newer = h("button.button.primary.newer", { type: "button", hidden: true, onclick: () => page.attempt(showNewer) }, "Show new mail");

  /** The daemon hands a long search back in pieces, so that no request runs for long. */
  async function search(found, before, goal) {
    const mine = ++turn;
    loading++;
    try {
      for (;;) {
        const data = await page.get("messages", { ...wanted, ...(before && { before }) });
        if (mine !== turn) return null;
        [found, before] = [[...found, ...data.messages], data.more];
        if (!before || found.length >= goal) return { ...data, messages: found };
      }
    } finally {
      loading--;
    }
  }

  function draw(data, put = fill) {
    if (!data) return;
    [rows, more] = [data.messages, data.more];
    page.kept.rows = rows.length;
    const narrowed = wanted.q || wanted.only !== "all";
    refill(about, `${plural(data.total, "verdict")} in the history, each kept for up to ${plural(data.days, "day")}.`);
    put(list, rows.length ? messageTable(rows, data.subjects) : nothing(data, narrowed));
    refill(status, rows.length > 0 && `${more ? "The latest " : ""}${plural(rows.length, "message")}`);
    [older.hidden, newer.hidden] = [!more, true];
  }

  async function showOlder() {
    const shown = rows.length;
    draw(await search(rows, more, shown + PAGE));
    list.querySelectorAll("a")[shown]?.focus();
  }

  async function showNewer() {
    draw(await search([], null, PAGE));
    list.querySelector("a")?.focus();
  }

  /** Rows do not move while they are being read or pointed at. */
  async function refresh() {
    const data = !loading && (await search([], null, PAGE));
    if (!data) return;
    const inUse = rows.length > Math.max(PAGE, data.messages.length) || list.querySelector("tbody:hover, :focus");
    if (inUse) newer.hidden = !(data.messages[0]?.id > rows[0].id);
    else draw(data, refill);
  }

  function change(changes) {
    wanted = { ...wanted, ...changes };
    page.remember({ q: wanted.q, only: wanted.only !== "all" && wanted.only });
    fill(status, "Searching…");
    page.attempt(async () => draw(await search([], null, PAGE)));
  }

  root.append(
    heading("Messages", about),
    h("div.toolbar",
      searchBox("Name, address, subject, Message-ID or queue id", q, (text) => change({ q: text }), page.signal),
      choice("Verdict", FILTERS, wanted.only, (value) => change({ only: value }))),
    newer,
    list,
    h("div.foot", status, older),
  );
  // So that a name can be typed at once. Back keeps its own place, and a phone its keyboard down.
  if (!page.kept.rows && matchMedia("(pointer: fine)").matches) root.querySelector("[type=search]").focus();
  page.every(4, refresh);
  draw(await search([], null, Math.max(PAGE, page.kept.rows ?? 0)));
}

function nothing({ problem, subjects }, narrowed) {
  if (problem) return notice("warning", "The history cannot be read", problem);
  if (!narrowed) return empty("No mail yet", "Each message that the filter scans will appear here.");
  return empty("No message matches", prose("Every word must match. `from:`, `to:`, `subject:`, `id:`, `queue:`, `category:` or `test:` before a word says where."),
    !subjects && prose(" Subjects are not searched while `history.subjects` is false."));
}

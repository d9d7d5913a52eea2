import { actionButton, changeTable, outcomeLine, pointsText } from "../actions.js";
import { fill, h } from "../dom.js";
import { plain } from "../format.js";
import { card, empty, heading, table } from "../parts.js";
import { manageLinks } from "./manage.js";

export default async function changes(root, page) {
  const [overrides, list] = [h("div.stack"), h("div.card.flush")];
  const outcome = outcomeLine(page, load);
  const older = actionButton(page, "", "Show older", () => load(pages + 1));
  let pages = 1;

  async function load(count = pages) {
    let [data, rows] = [{ more: 0 }, []];
    for (pages = 0; pages < count && data.more !== null; pages++) {
      data = await page.get("changes", { skip: data.more });
      rows = [...rows, ...data.changes];
    }
    fill(overrides, data.overrides.length > 0 && card("In force", "These override the settings file and the rule files.", overrideTable(data.overrides)));
    fill(list, rows.length ? changeTable(page, rows, () => load().then(() => fill(outcome.element))) : empty("Nothing has been changed here", "What you change in the dashboard is listed here, and can be undone."));
    older.hidden = data.more === null;
  }

  function overrideTable(rows) {
    const isThreshold = (row) => row.name === "threshold";
    const text = (row, value) => (value === null ? "no such rule" : isThreshold(row) ? plain(value) : pointsText(value));
    const remove = (row) => {
      const request = isThreshold(row) ? ["threshold", { threshold: null }] : ["points", { rule: row.name, points: null }];
      return actionButton(page, "", "Use the file's", () => outcome.run(...request, "The file counts again."));
    };
    return table("records", [
      ["path", "What", (row) => (isThreshold(row) ? h("a", { href: "#/what-if" }, "The threshold") : h("a.name", { href: `#/rules/${row.name}` }, row.name))],
      ["labelled.number", "Now", (row) => h("b", text(row, row.value))],
      ["labelled.number", "In the file", (row) => text(row, row.file)],
      ["undo", h("span.unseen", "Remove"), remove],
    ], rows);
  }

  fill(root, manageLinks("changes"), heading("Changes", "The latest 1,000 that were made in this dashboard."), outcome.element, overrides, list, h("div.foot", older));
  await load();
}

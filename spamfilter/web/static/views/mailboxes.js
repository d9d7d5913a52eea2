import { fill, h, mail } from "../dom.js";
import { count, plural } from "../format.js";
import { empty, heading, searchBox, table } from "../parts.js";
import { manageLinks } from "./manage.js";

export default async function mailboxes(root, page) {
  const [list, status] = [h("div.card.flush"), h("p.muted", { role: "status" })];
  let turn = 0;

  async function load(q) {
    const mine = ++turn;
    const { people, total, typed } = await page.get("mailboxes", { q });
    if (mine !== turn) return;
    page.remember({ q });
    const isNew = typed && !people.some((each) => [each.address, ...each.aliases].includes(typed));
    const rows = isNew ? [{ address: typed, aliases: [] }, ...people] : people;
    const person = (row) => [
      h("a", { href: `#/mailboxes/${encodeURIComponent(row.address)}` }, mail(row.address)),
      row.aliases.length > 0 && h("p.muted", "Also ", mail(row.aliases.join(", "))),
    ];
    fill(list, rows.length ? table("records", [["path", "Address", person]], rows) : empty("No such mailbox is known", "Type a whole address to see its mail."));
    fill(status, total > 0 && [total > people.length && `${count(people.length)} of `, plural(total, "person", "people")]);
  }

  const { q = "" } = page.parameters;
  fill(root,
    manageLinks("mailboxes"),
    heading("Mailboxes", "The people whose mailboxes or corrections the filter knows. Any other address works too."),
    h("div.toolbar", searchBox("Address", q, (text) => page.attempt(() => load(text)), page.signal)),
    list, status);
  await load(q);
}

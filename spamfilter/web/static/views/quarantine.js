import { actionButton, heldButtons, outcomeLine } from "../actions.js";
import { fill, h, mail, prose } from "../dom.js";
import { moment, plural, points, signed } from "../format.js";
import { empty, heading, searchBox, subject, time } from "../parts.js";
import { manageLinks } from "./manage.js";

const PAGE = 50;

export default async function quarantine(root, page) {
  let { q = "", to = "" } = page.parameters;
  let [turn, wanted] = [0, PAGE];
  const [about, list, status] = [h("span", "\xa0"), h("div.card.flush"), h("p.muted", { role: "status" })];
  const outcome = outcomeLine(page, load);
  const older = actionButton(page, "", "Show older", () => ((wanted += PAGE), load()), { hidden: true });

  /** The daemon hands a long search back in pieces, so that no request runs for long. */
  async function load() {
    const mine = ++turn;
    let [data, rows] = [{ more: "" }, []];
    do {
      data = await page.get("quarantine", { q, to, before: data.more });
      if (mine !== turn) return;
      rows = [...rows, ...data.messages];
    } while (data.more && rows.length < wanted);
    fill(about, `${plural(data.total, "message")} held on this node, each for up to ${plural(data.days, "day")}.`);
    const nothing = q || to ? empty("No held message matches") : empty("Nothing is held", prose("Mail is held above `policy.quarantine_above`, and with `antivirus.on_virus: quarantine`."));
    fill(list, rows.length ? h("ul.held", rows.map((row) => item(row, data.subjects))) : nothing);
    fill(status, rows.length > 0 && `${data.more ? "The latest " : ""}${plural(rows.length, "message")}`);
    older.hidden = !data.more;
  }

  function item(held, subjects) {
    const test = (hit) => h("li", h("span.number", signed(hit.points)), h("span", h("span.name", hit.name), " ", h("span.muted", mail(hit.description))));
    return h("li",
      h("details",
        h("summary",
          h("strong", subject(held.subject, subjects)),
          h("p.muted", mail(held.from || held.sender || "<>"), " to ", mail(held.recipients.slice(0, 10).join(", ")), held.recipients.length > 10 && " and others"),
          h("p.muted", held.virus ? h("span.tag.fault", "Virus") : h("span.badge.spam", points(held.score)), " ", time(held.time), " · ", h("span.why", "Why"))),
        held.virus && h("p", "Held as ", mail(held.virus)),
        h("ul.tests", held.tests.map(test)),
        h("p.muted", `Held as ${held.id} until ${moment(held.expires)}.`)),
      h("div.actions", heldButtons(page, held, outcome, to ? [to] : [])));
  }

  function search(text) {
    [q, wanted] = [text, PAGE];
    page.remember({ q, to });
    page.attempt(load);
  }

  fill(root,
    manageLinks("quarantine"),
    heading("Quarantine", about),
    h("div.toolbar", searchBox("Sender, recipient, subject or id", q, search, page.signal),
      to && h("p.wrapped", "Only for ", mail(to), ". ", h("a", { href: "#/quarantine" }, "Show all"))),
    outcome.element, list, h("div.foot", status, older));
  await load();
}

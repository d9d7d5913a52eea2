import { askingButton, outcomeLine } from "../actions.js";
import { fill, h, mail, prose } from "../dom.js";
import { count, plural, points, when } from "../format.js";
import { empty, heading, notice, table } from "../parts.js";
import { manageLinks } from "./manage.js";

const STATES = { suspended: ["fault", "Suspended"], limited: ["warning", "Limited"], active: ["", "Active"] };

export default async function outgoing(root, page) {
  const [list, status] = [h("div.card.flush"), h("p.muted")];
  const outcome = outcomeLine(page, load);
  let shown;

  async function load(refreshing) {
    const data = await page.get("outgoing");
    if (JSON.stringify(data) === shown || (refreshing && list.querySelector(".danger"))) return;
    shown = JSON.stringify(data);
    const nothing = data.on ? empty("No login has sent mail in the last day") : empty("Outgoing mail is not checked", prose("Set `outgoing.listen` to limit what each login sends, and to stop a hijacked one."));
    fill(list, data.alone && notice("warning", "These are only this node's counts", data.alone), data.logins.length ? loginTable(data.logins) : nothing);
    fill(status, data.total > 0 && [data.total > data.logins.length && `${count(data.logins.length)} of `, plural(data.total, "login")]);
  }

  function loginTable(rows) {
    const of = (amount, limit) => (limit ? `${count(+amount.toFixed(1))} of ${count(limit)}` : count(+amount.toFixed(1)));
    const evidence = (each) => h("p.muted", `${when(each.time)}, `, mail(each.queue_id), `: ${points(each.score)} points, ${each.tests.join(", ")}`);
    const lift = (row) => askingButton(page, "Let it send", row.state === "suspended" ? "Its password is changed" : "Set its counts to zero",
      () => outcome.run("lift", { name: row.login }, [mail(row.login), " can send again."], false));
    return table("records", [
      ["path", "Login", (row) => [h("b", mail(row.login)), row.since && [h("p.muted", `Stopped since ${when(row.since)}`), row.evidence.map(evidence)]]],
      ["labelled", "State", (row) => h(`span.tag.${STATES[row.state][0]}`, STATES[row.state][1])],
      ["labelled.number", "Recipients, last hour", (row) => of(row.recipients, row.recipients_per_hour)],
      ["labelled.number", "Spam", (row) => of(row.spam, row.spam_per_day)],
      ["labelled.number", "Messages, last day", (row) => count(row.messages)],
      ["undo", h("span.unseen", "Lift"), (row) => row.since && lift(row)],
    ], rows);
  }

  fill(root, manageLinks("outgoing"), heading("Outgoing mail", "What each login has sent. Those that are stopped come first."), outcome.element, list, status);
  await load();
  page.every(5, () => load(true));
}

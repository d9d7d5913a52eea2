import { actionButton, outcomeLine } from "../actions.js";
import { fill, h, mail, prose } from "../dom.js";
import { count, plain } from "../format.js";
import { card, empty, figure, heading, messageTable, notice, table, time } from "../parts.js";
import { manageLinks } from "./manage.js";

const LATEST = 20;

export default async function mailbox(root, page) {
  const to = new URLSearchParams(`to=${page.id.replace(/[+&]/g, encodeURIComponent)}`).get("to"); // never throws
  const data = await page.get("mailbox", { to });
  const { address } = data;
  if (!address) {
    fill(root, manageLinks("mailboxes"), heading("Mailbox"), h("div.card", empty("That is not a mail address")));
    return;
  }
  const [entries, latest] = [h("div"), h("div", h("p.muted", "Searching…"))];
  const outcome = outcomeLine(page, async () => drawEntries(await page.get("mailbox", { to })));
  const sender = h("input", { type: "text", "aria-label": "Sender", placeholder: "A sender's address or domain", spellcheck: "false", autocapitalize: "off" });

  function drawEntries({ entries: rows, entry_count: total }) {
    const remove = (row) => actionButton(page, "", "Remove", () => outcome.run("sender", { sender: row.sender, kind: null, recipient: row.recipient }, "Removed."));
    fill(entries, rows.length > 0 && table("records", [
      ["path", "Sender", (row) => mail(row.sender)],
      ["labelled", "List", (row) => (row.kind === "allow" ? "Allowed" : "Blocked")],
      ["labelled", "Since", (row) => time(row.time)],
      ["undo", h("span.unseen", "Remove"), remove],
    ], rows), total > rows.length && h("p.muted", `The latest ${count(rows.length)} of ${count(total)}.`));
  }

  const add = (kind, label) => actionButton(page, "", label, async () => {
    if (!sender.value.trim()) return sender.focus();
    await outcome.run("sender", { sender: sender.value, kind, recipient: address }, [mail(sender.value), ` is ${kind}ed.`]);
    sender.value = "";
  });
  const cutoff = (title, value) => figure(title, value === null ? "Never" : plain(value), value !== null && "and above the threshold");
  const link = (path, parameters, text) => h("a.button", { href: `#/${path}?${new URLSearchParams(parameters)}` }, text);
  const known = [
    data.person !== address && ["An alias of ", mail(data.person), ". "],
    data.person === address && data.aliases.length > 0 && ["Also ", mail(data.aliases.join(", ")), ". "],
    data.mailboxes.length ? ["Learns from ", mail(data.mailboxes.join(", ")), "."] : "No mailbox of theirs teaches the filter.",
  ];
  fill(root,
    manageLinks("mailboxes"),
    heading(mail(address), known, h("div.actions", link("quarantine", { to: address }, "Held mail"), link("messages", { q: `to:${address}` }, "All mail"))),
    data.excluded && h("div.card", notice("info", "Nothing is learned from this person", "They are in `learning.exclude`.")),
    data.disagrees && h("div.card", notice("warning", "Their moves to and from Junk disagree with everyone else's", "Ask them, or add them to `learning.exclude`.")),
    h("div.figures",
      figure("Threshold", plain(data.threshold), data.tag ? ["Spam is tagged ", mail(data.tag)] : "Subjects are not tagged"),
      cutoff("Held above", data.quarantine_above),
      cutoff("Refused above", data.reject_above)),
    card("Allowed and blocked senders", prose("For this person alone. Entries in the settings file are listed by `spamfilter allow --list`."),
      h("div.stack", h("div.actions.entry", sender, add("allow", "Allow"), add("block", "Block")), outcome.element, entries)),
    data.corrected.length > 0 && card("Their latest corrections", null, messageTable(data.corrected, data.subjects)),
    card("Latest mail", "With the verdict that they got.", latest));
  root.classList.add("mailbox");
  drawEntries(data);

  let [found, rows] = [{}, []];
  do {
    found = await page.get("mailbox/mail", { to, ...(found.more && { before: found.more }) });
    rows = [...rows, ...found.messages].slice(0, LATEST);
  } while (found.more && rows.length < LATEST);
  fill(latest, rows.length ? messageTable(rows, data.subjects) : empty("No mail for this address is in the history"));
}

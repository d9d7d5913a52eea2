// What can be done from a past message's screen.

import { actionButton, changeCard, heldButtons, outcomeLine } from "./actions.js";
import { fill, h, icon, mail } from "./dom.js";

/** Gives the controls and the list of changes. `changed` redraws the rest of the screen. */
export async function messageActions(page, changed) {
  const [controls, history] = [h("div.stack"), h("div.stack")];
  const outcome = outcomeLine(page, redraw);
  const load = () => page.get(`messages/${encodeURIComponent(page.id)}/choices`);
  let data = await load();
  // One recipient's mail is put right for that person alone, unless the operator says otherwise.
  let recipient = data.scopes.length === 2 ? data.scopes[0].recipient : "";

  async function redraw() {
    [data] = await Promise.all([load(), changed()]);
    draw();
  }

  function draw() {
    const { sender, scopes, held } = data;
    const scope = scopes.find((each) => each.recipient === recipient);
    const whose = [" for ", recipient ? mail(recipient) : "everyone", "."];
    const mark = (label, symbol) => {
      const asked = (label, said) => () => outcome.run("mark", { message: +page.id, label, recipient }, [said, whose]);
      if (scope.label === label) return actionButton(page, "", `Unmark as ${label}`, asked(null, "The label is taken back"));
      const corrects = (label === "spam") !== scope.spam && !scope.label && !held.length;
      return actionButton(page, corrects ? "primary" : "", [icon(symbol), `Mark as ${label}`], asked(label, `Marked as ${label}`));
    };
    const list = (kind, label) => {
      const is = scope.listed === kind;
      const said = [mail(sender), ` is ${is ? "no longer " : ""}${kind}ed`, whose];
      return actionButton(page, "", is ? `Stop ${kind}ing sender` : label, () => outcome.run("sender", { sender, kind: is ? null : kind, recipient }, said));
    };
    const choose = (event) => {
      recipient = event.target.value;
      draw();
      controls.querySelector("select").focus();
    };
    const option = (each) => h("option", { value: each.recipient, selected: each === scope }, each.recipient || "everyone");
    const heldFor = (each) => {
      const only = each.recipients.filter((to) => to.toLowerCase().replace(/\+[^@]*@/, "@") === recipient);
      return (!recipient || only.length > 0) && h("div.actions", h("span.tag.warning", "In the quarantine"), heldButtons(page, each, outcome, only));
    };
    fill(controls,
      held.map(heldFor),
      h("div.actions",
        h("label.scope", "For", h("select", { onchange: choose }, scopes.map(option))),
        data.can_mark && [mark("ham", "check"), mark("spam", "flag")],
        sender && [list("allow", "Allow sender"), list("block", "Block sender")],
        recipient && h("a", { href: `#/mailboxes/${encodeURIComponent(recipient)}` }, "Their mailbox")),
      !data.can_mark && h("p.muted", "Its features are not kept, so to mark it, give its file to ", h("a", { href: "#/try" }, "Try a message"), "."));
    fill(history, changeCard(page, data.changes, async () => {
      await redraw();
      fill(outcome.element);
    }));
  }

  draw();
  return [h("section.card.stack.acting", { "aria-label": "Actions" }, controls, outcome.element), history];
}

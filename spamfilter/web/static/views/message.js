import { fill, h, icon } from "../dom.js";
import { explanation, title } from "../explain.js";
import { messageActions } from "../message-actions.js";
import { empty, heading } from "../parts.js";

export default async function message(root, page) {
  const back = h("a.button", { href: page.lastList }, icon("back"), "Back");
  const [top, reasons] = [h("div.stack"), h("div.stack")];
  async function draw() {
    const data = await page.get(`messages/${encodeURIComponent(page.id)}`);
    const [summary, ...rest] = explanation(data);
    fill(top, heading(title(data), "As it was scored then. A scan today may differ.", back), summary);
    fill(reasons, rest);
  }
  try {
    const [[controls, changes]] = await Promise.all([messageActions(page, draw), draw()]);
    fill(root, top, controls, reasons, changes);
  } catch (error) {
    if (error.status !== 404) throw error;
    fill(root, heading("Message", null, back), h("div.card", empty("It is not in the history", "Old verdicts expire.")));
  }
}

import { fill, h, icon } from "../dom.js";
import { explanation, title } from "../explain.js";
import { empty, heading } from "../parts.js";

export default async function message(root, page) {
  const back = h("a.button", { href: page.lastList }, icon("back"), "Back");
  try {
    const data = await page.get(`messages/${encodeURIComponent(page.id)}`);
    fill(root, heading(title(data), "As it was scored then. A scan today may differ.", back), explanation(data));
  } catch (error) {
    if (error.status !== 404) throw error;
    fill(root, heading("Message", null, back), h("div.card", empty("It is not in the history", "Old verdicts expire.")));
  }
}

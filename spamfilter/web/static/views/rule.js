import { actionButton, changeCard, outcomeLine, pointsText } from "../actions.js";
import { fill, h, icon, prose } from "../dom.js";
import { effect, flipTable } from "../flips.js";
import { count, plural } from "../format.js";
import { card, empty, figure, heading } from "../parts.js";
import { authored, inForce, ORIGINS } from "./rules.js";

const EXAMINED = 2000; // messages, before the reader is asked whether to go on

export default async function rule(root, page) {
  const back = h("a.button", { href: page.lastList.startsWith("#/rules") && !page.lastList.startsWith("#/rules/") ? page.lastList : "#/rules" }, icon("back"), "Rules");
  const load = () => page.get("rule", { name: page.id });
  let data = await load();
  if (!data.name) {
    fill(root, heading("Rule", null, back), h("div.card", empty("No rule has this name")));
    return;
  }
  const [figures, reset, preview, history] = [h("div.figures"), h("span"), h("div.stack"), h("div.stack")];
  const outcome = outcomeLine(page, redraw);
  const input = h("input", { type: "number", id: "points", step: "any", min: -10000, max: 10000, required: true, oninput: forget });
  let turn = 0;

  function forget() {
    turn++;
    fill(preview);
    page.remember({});
  }

  async function redraw() {
    data = await load();
    forget();
    draw();
  }

  function draw() {
    fill(figures, figure("Authored", authored(data), "where the rule is written"), figure("Now", inForce(data), ORIGINS[data.origin]));
    input.value = data.points;
    fill(reset, data.origin === "dashboard" && h("button.button", { type: "button", onclick: () => page.attempt(() => show(null)) }, "Use the file's"));
    fill(history, changeCard(page, data.changes, () => redraw().then(() => fill(outcome.element))));
  }

  /** `points` is null for those of the file. Applying them is offered once the preview is there. */
  async function show(points, earlier = { rows: [], examined: 0 }) {
    const [mine, value, goal] = [++turn, points ?? data.without_override, earlier.examined + EXAMINED];
    let { rows, examined, more } = earlier;
    let part;
    fill(outcome.element);
    do {
      part = await page.get("rule/flips", { name: data.name, points: value, ...(more && { before: more }) });
      if (mine !== turn) return;
      [rows, examined, more] = [[...rows, ...part.messages], examined + part.examined, part.more];
    } while (more && examined < goal);
    page.remember({ points: points === null ? "" : String(points) });
    const effects = Map.groupBy(rows, (row) => effect(row.label, !row.spam).join());
    const tag = ([key, some]) => h(`span.tag.${key.split(",")[0]}`, `${key.split(",")[1]}: ${count(some.length)}`);
    const label = points === null ? `Go back to the file's: ${pointsText(value)}` : value ? `Apply ${pointsText(value)}` : "Turn it off";
    const said = points === null ? "The rule file counts again." : `${data.name} ${value ? `now has ${pointsText(value)}` : "is off"}.`;
    fill(preview, card(`Preview: ${pointsText(value)}`,
      examined ? `${count(rows.length)} of the ${more ? "latest " : ""}${plural(examined, "message")} that it hit would get the other verdict.`
        : prose(`It has hit no message in the history. To try it on mail files, run \`spamfilter rules stats\` with \`--points\`.`),
      h("div.stack",
        !value && data.used_by.length > 0 && h("p", "Rules that build on it will no longer see it hit, which this preview leaves out."),
        h("div.actions",
          actionButton(page, "primary", label, () => outcome.run("points", { rule: data.name, points }, said)),
          more && actionButton(page, "", "Look further back", () => show(points, { rows, examined, more })),
          [...effects].map(tag)),
        rows.length > 0 && flipTable(rows, part.subjects, (row) => !row.spam))));
  }

  const submit = (event) => {
    event.preventDefault();
    page.attempt(() => show(input.valueAsNumber));
  };
  const names = (title, list) => list.length > 0 && h("p.wrapped", title, list.map((name) => [" ", name.startsWith("__") ? h("span.name", name) : h("a.name", { href: `#/rules/${name}` }, name)]));
  const written = (each) => [h("p.muted.wrapped", each.place), h("pre.source", each.text)];
  const [own, ...parts] = data.written;
  fill(root,
    heading(h("span.wrapped", data.name), data.description, h("div.actions", h("a.button", { href: `#/messages?q=test:${data.name}` }, "Its messages"), back)),
    figures,
    h("form.card.stack", { onsubmit: submit },
      h("div.actions", h("label", { for: "points" }, "Points"), input, h("button.button", "Preview"),
        h("button.button", { type: "button", onclick: () => page.attempt(() => show((input.value = 0))) }, "Preview turning it off"), reset),
      outcome.element),
    preview,
    card("The rule", null, h("div.stack", written(own), names("It builds on", data.uses), names("It is used by", data.used_by),
      parts.length > 0 && h("details", h("summary", `Its ${plural(parts.length, "part")}`), h("div.stack", parts.map(written))))),
    history);
  draw();
  const asked = Number.parseFloat(page.parameters.points);
  if (Math.abs(asked) <= 10000) await show((input.value = asked));
}

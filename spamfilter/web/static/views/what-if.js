import { actionButton, changeCard, outcomeLine } from "../actions.js";
import { Chart } from "../chart.js";
import { fill, h } from "../dom.js";
import { flipTable } from "../flips.js";
import { count, percent, plain, plural } from "../format.js";
import { card, choice, empty, figure, heading } from "../parts.js";

const BARS = 40; // about
const FILTERS = { all: "All", ham: "Known ham", spam: "Known spam" };

export default async function whatIf(root, page) {
  let data = await page.get("what-if");
  let only = Object.hasOwn(FILTERS, page.parameters.only) ? page.parameters.only : "all";
  let [timer, turn] = [null, 0];
  const slider = h("input", { type: "range", "aria-label": "Threshold", min: 0, oninput: () => move(+slider.value) });
  const typed = h("input.value", { type: "number", id: "threshold", oninput: () => typed.valueAsNumber > 0 && move(nearest(typed.valueAsNumber), true), onchange: () => (typed.value = data.thresholds[slider.value]) });
  const [advice, buttons, figures, list, history] = [h("p.muted"), h("div.actions"), h("div.figures", { role: "status" }), h("div.stack"), h("div.stack")];
  const chart = new Chart("Known mail by score", [{ label: "Known ham", kind: "ham" }, { label: "Known spam", kind: "spam" }], { value: count, height: 170, signal: page.signal });
  const outcome = outcomeLine(page, redraw);

  function nearest(value) {
    const distances = data.thresholds.map((each) => Math.abs(each - value));
    return distances.indexOf(Math.min(...distances));
  }

  async function redraw() {
    data = await page.get("what-if");
    await start(data.present);
  }

  function start(at) {
    slider.max = data.thresholds.length - 1;
    Object.assign(typed, { step: data.step, min: 0, max: data.thresholds.at(-1) });
    fill(history, changeCard(page, data.changes, () => redraw().then(() => fill(outcome.element))));
    move(at);
    clearTimeout(timer);
    return showFlips(page.kept.rows);
  }

  function move(index, typing = false) {
    const { thresholds, present, total, reach } = data;
    const at = (slider.value = Math.max(1, index)); // a threshold must be above zero
    const threshold = thresholds[at];
    const wrong = { ham: (index) => reach.ham[index], spam: (index) => total.spam - reach.spam[index], all: (index) => reach.all[index] };
    const tile = (title, label, of, harm) => {
      const change = wrong[label](at) - wrong[label](present);
      const moved = change ? h(`span.tag.${harm && (change > 0 ? harm : "ok")}`, `${count(Math.abs(change))} ${change > 0 ? "more" : "fewer"}`) : null;
      const note = total[label] ? `${percent(wrong[label](at), total[label])} of ${count(total[label])} ${of}` : `no ${of} yet`;
      return figure(title, [count(wrong[label](at)), moved], note);
    };
    if (!typing) typed.value = threshold;
    slider.setAttribute("aria-valuetext", plain(threshold));
    const origin = data.overridden ? `, set here over the ${plain(data.configured)} of the settings file.` : ".";
    fill(advice, at === present ? `This is the threshold in force${origin}` : `The threshold in force is ${plain(thresholds[present])}${origin}`);
    fill(buttons, at !== present && [
      actionButton(page, "primary", `Apply ${plain(threshold)}`, () => outcome.run("threshold", { threshold }, `The threshold is now ${plain(threshold)}.`)),
      h("button.button", { type: "button", onclick: () => { move(present); slider.focus(); } }, "Reset"),
    ]);
    fill(figures, tile("Ham wrongly flagged", "ham", "known ham", "fault"), tile("Spam missed", "spam", "known spam", "warning"), tile("All mail flagged", "all", "messages in the history", ""));
    drawChart(threshold);
    remember();
    turn++;
    clearTimeout(timer);
    timer = setTimeout(() => page.attempt(showFlips), 200);
  }

  function remember() {
    page.remember({ threshold: +slider.value !== data.present && data.thresholds[slider.value], only: only !== "all" && only });
  }

  function drawChart(threshold) {
    const top = data.thresholds.at(-1);
    const width = data.step * Math.round(top / data.step / BARS);
    const starts = Array.from({ length: Math.ceil(top / width - 1e-6) }, (_, index) => index * width);
    const bars = (label) => starts.map((start) => data.reach[label][nearest(start)] - data.reach[label][nearest(start + width)]);
    chart.update({
      x: starts, step: width, values: [bars("ham"), bars("spam")],
      tick: plain, place: (start) => `score ${plain(start)} to ${plain(start + width)}`,
      mark: { at: threshold, label: `Threshold ${plain(threshold)}` }, blank: "No known mail scored in this range",
    });
  }

  /** At least `wanted` of them, if there are so many. */
  async function showFlips(wanted = 1, rows = [], more = null) {
    const [at, mine, { present }] = [+slider.value, ++turn, data];
    if (at === present) {
      fill(list, empty("Move the slider", "The messages whose verdict would change appear here."));
      return;
    }
    let part;
    do {
      part = await page.get("what-if/flips", { threshold: data.thresholds[at], only, ...(more && { before: more }) });
      if (mine !== turn) return;
      [rows, more] = [[...rows, ...part.messages], part.more];
    } while (more && rows.length < wanted);
    page.kept.rows = rows.length;
    const flips = Math.max(Math.abs(data.reach[only][at] - data.reach[only][present]), rows.length);
    fill(list, rows.length ? [
      h("p.muted", `${plural(flips, "message")} would become ${at < present ? "spam" : "ham"}.${more ? ` These are the latest ${count(rows.length)}.` : ""}`),
      flipTable(rows, part.subjects, () => at < present),
      more && h("div.foot", actionButton(page, "", "Show older", () => showFlips(1, rows, more))),
    ] : empty("No such message would flip"));
  }

  function filter(value) {
    only = value;
    remember();
    page.attempt(showFlips);
  }

  fill(root,
    heading("What if", "Try another threshold on past mail. Known mail was scored here and later learned. Recipients' own thresholds are left out."),
    h("section.card.slider",
      h("div.reading", h("label", { for: "threshold" }, "Threshold"), typed, advice, buttons),
      outcome.element,
      chart.element,
      slider),
    figures,
    card("Messages that would flip", null, h("div.stack", h("div.toolbar", choice("Which messages", FILTERS, only, filter)), list)),
    history);
  await start(page.parameters.threshold > 0 ? nearest(+page.parameters.threshold) : data.present);
}

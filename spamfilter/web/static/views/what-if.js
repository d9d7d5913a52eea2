import { Chart } from "../chart.js";
import { fill, h, prose } from "../dom.js";
import { count, percent, plain, plural, points } from "../format.js";
import { card, empty, figure, heading, messageTable } from "../parts.js";

const BAR = 5; // steps of the slider to a bar

export default async function whatIf(root, page) {
  const { thresholds, present, total, reach } = await page.get("what-if");
  const slider = h("input", { type: "range", id: "threshold", min: 0, max: thresholds.length - 1, value: present, oninput: move });
  const [output, advice, figures, list] = [h("output.value", { for: "threshold" }), h("p.muted"), h("div.figures", { role: "status" }), h("div")];
  const reset = h("button.button", { type: "button", onclick: () => { slider.value = present; move(); slider.focus(); } }, "Reset");
  const chart = new Chart("Known mail by score", [{ label: "Known ham", kind: "ham" }, { label: "Known spam", kind: "spam" }], { value: count, height: 170, signal: page.signal });
  const edges = [...thresholds.keys()].filter((index) => index % BAR === 0).slice(0, -1);
  const width = thresholds[BAR];
  const bars = (label) => edges.map((edge) => reach[label][edge] - reach[label][edge + BAR]);
  let timer;

  function move() {
    slider.value = Math.max(1, slider.value); // a threshold must be above zero
    const at = +slider.value;
    const threshold = thresholds[at];
    const wrong = { ham: (index) => reach.ham[index], spam: (index) => total.spam - reach.spam[index], all: (index) => reach.all[index] };
    const tile = (title, label, of) => {
      const change = wrong[label](at) - wrong[label](present);
      const moved = change ? h("span.tag", `${count(Math.abs(change))} ${change > 0 ? "more" : "fewer"}`) : null;
      const note = total[label] ? `${percent(wrong[label](at), total[label])} of ${count(total[label])} ${of}` : `no ${of} yet`;
      return figure(title, [count(wrong[label](at)), moved], note);
    };
    fill(output, Number.isInteger(threshold) ? points(threshold) : plain(threshold));
    slider.setAttribute("aria-valuetext", plain(threshold));
    reset.disabled = at === present;
    fill(advice, at === present ? "This is the threshold in force." : prose(`To adopt it, set \`threshold: ${threshold}\` and reload.`));
    fill(figures, tile("Ham wrongly flagged", "ham", "known ham"), tile("Spam missed", "spam", "known spam"), tile("All mail flagged", "all", "messages in the history"));
    chart.update({
      x: edges.map((_, index) => index * width), step: width, values: [bars("ham"), bars("spam")],
      tick: plain, place: (start) => `score ${plain(start)} to ${plain(start + width)}`,
      mark: { at: threshold, label: `Threshold ${plain(threshold)}` }, blank: "No known mail scored in this range",
    });
    clearTimeout(timer);
    if (at === present) fill(list, empty("Move the slider", "Known messages whose verdict would change appear here."));
    else timer = setTimeout(() => page.attempt(() => showFlips(at)), 200);
  }

  async function showFlips(at) {
    const { messages } = await page.get("what-if/flips", { threshold: thresholds[at] });
    if (at !== +slider.value) return;
    const flips = Math.abs(reach.ham[at] + reach.spam[at] - reach.ham[present] - reach.spam[present]);
    const part = messages.length < flips ? ` These are the latest ${messages.length}.` : "";
    fill(list, messages.length
      ? [h("p.lead", `${plural(flips, "message")} would become ${at < present ? "spam" : "ham"}.${part}`), messageTable(messages)]
      : empty("No known message would flip"));
  }

  fill(root,
    heading("What if", "Try another threshold on known mail, which was scored here and later learned."),
    h("section.card.slider",
      h("div.reading", h("label", { for: "threshold" }, "Threshold"), output, advice, reset),
      chart.element,
      slider),
    figures,
    card("Messages that would flip", null, list));
  move();
}

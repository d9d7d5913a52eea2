import { Chart } from "../chart.js";
import { h, refill } from "../dom.js";
import { ago, clock, count, day, duration, percent, plain, plural, span, sum } from "../format.js";
import { card, choice, figure, heading, notice } from "../parts.js";

const PERIODS = { hour: "Hour", day: "Day", month: "Month" };
const WITHIN = { hour: "the last hour", day: "the last 24 hours", month: "the last 30 days" };
const HAM = { label: "Ham", kind: "ham" };
const SPAM = { label: "Spam", kind: "spam" };

export default async function overview(root, page) {
  let period = Object.hasOwn(PERIODS, page.parameters.period) ? page.parameters.period : "day";
  let chosen = "period" in page.parameters;
  const periods = choice("Period", PERIODS, period, choose);
  const options = { value: count, signal: page.signal, height: 180 };
  const charts = {
    traffic: new Chart("Mail", [HAM, SPAM, { label: "Unscanned", kind: "unscanned" }], options),
    scores: new Chart("Scores", [HAM, SPAM], { ...options, log: true }),
    errors: new Chart("Corrections", [{ label: "Ham flagged", kind: "ham" }, { label: "Spam missed", kind: "spam" }], { ...options, height: 150 }),
    scan: new Chart("Scan time", [{ label: "Median", kind: "ham" }, { label: "99th percentile", kind: "slow" }], { ...options, height: 150, lines: true, log: true, value: duration }),
  };
  const [about, health, figures] = [h("span", "\xa0"), h("div.card.health", { role: "status" }), h("div.figures")];

  async function refresh() {
    const asked = period;
    const data = await page.get("overview", { period, offset: -new Date().getTimezoneOffset() });
    if (asked !== period) return;
    // A filter that has only just had its first mail would show a day of nothing and one bar.
    const [total, latest] = [0, -2].map((from) => sum(Object.values(data.traffic).flatMap((line) => line.slice(from))));
    if (!chosen && total > 0 && total === latest) return periods.querySelector("input").click();
    chosen = true;
    refill(about, `${data.host} · version ${data.version} · ${plural(data.workers, "worker")} · up ${span(data.now - data.started)}`);
    refill(health, notices(data));
    refill(figures, totals(data, period));
    draw(charts, data, period);
  }

  function choose(value) {
    [period, chosen] = [value, true];
    page.remember({ period });
    page.attempt(refresh);
  }

  root.append(
    heading("Overview", about, periods),
    health,
    figures,
    h("div.columns",
      card("Mail", "Messages by verdict.", charts.traffic.element),
      card("Scores", "Messages by score, on a log scale that shows close calls.", charts.scores.element),
      card("Corrections", "Mistakes that people put right. The rates above count only these.", charts.errors.element),
      card("Scan time", "From a whole message to its verdict, with lookups.", charts.scan.element)),
  );
  page.every(3, refresh);
  await refresh();
}

function notices({ troubles, refused, learning, last_message: last, now }) {
  let flow = notice("info", "Waiting for mail", "The filter is up, but no message has come. `spamfilter doctor` checks the set-up.");
  if (last && now - last < 3600) flow = notice("ok", "Mail is flowing", `The last message came ${ago(last, now)}.`);
  else if (last) flow = notice("info", `No mail for ${span(now - last)}`, "The filter is up. If you expected some, run `spamfilter doctor`.");
  const stopped = refused || troubles.some((trouble) => trouble.level === "fault");
  return [
    troubles.map((trouble) => notice(trouble.level, trouble.title, trouble.advice)),
    !stopped && flow,
    learning && learningNotice(learning, now),
  ];
}

export function learningNotice({ ham, spam, needs, last }, now) {
  const learned = `${count(ham)} ham and ${count(spam)} spam`;
  if (!ham && !spam) {
    return notice("info", "Nothing learned yet", "The rules alone score. Set `learning.maildirs`, or run `spamfilter train`.");
  }
  if (needs) return notice("info", `Still learning: ${learned} so far`, needs);
  return notice("ok", "The model is trained", `It has learned ${learned}, the latest ${ago(last, now)}.`);
}

function totals({ traffic, errors, scan }, period) {
  const [ham, spam, unscanned] = [traffic.ham, traffic.spam, traffic.unscanned].map(sum);
  const all = ham + spam + unscanned;
  const [flagged, missed] = [errors.flagged, errors.missed].map(sum);
  const corrected = (part, whole, kind) => (whole ? `${count(part)} of ${count(whole)} ${kind}` : `no ${kind} yet`);
  return [
    figure("Messages", count(all), unscanned ? `${count(unscanned)} of them unscanned` : `in ${WITHIN[period]}`),
    figure("Flagged as spam", percent(spam, all), `${count(spam)} spam, ${count(ham)} ham`),
    figure("Ham wrongly flagged", percent(flagged, errors.ham), corrected(flagged, errors.ham, "ham")),
    figure("Spam missed", percent(missed, errors.spam), corrected(missed, errors.spam, "spam")),
    figure("Median scan", duration(scan.median.all), scan.p99.all ? `99% within ${duration(scan.p99.all)}` : "no scan yet"),
  ];
}

function draw(charts, { start, step, traffic, errors, scan, scores, threshold }, period) {
  const daily = period === "month";
  const overTime = {
    x: traffic.ham.map((_, index) => start + index * step),
    step,
    zero: daily ? start + 2 * step : new Date().getTimezoneOffset() * 60,
    tick: daily ? day : clock,
    place: (at) => (daily ? day(at + step / 2) : `${clock(at)} to ${clock(at + step)}`),
    blank: `No mail in ${WITHIN[period]}`,
  };
  charts.traffic.update({ ...overTime, values: [traffic.ham, traffic.spam, traffic.unscanned] });
  charts.errors.update({ ...overTime, values: [errors.flagged, errors.missed], blank: `No corrections in ${WITHIN[period]}` });
  charts.scan.update({ ...overTime, values: [scan.median.steps, scan.p99.steps] });
  const { lowest, width, ham, spam } = scores;
  const range = (at, index) => {
    if (index === 0) return `below ${plain(at + width)}`;
    return index === ham.length - 1 ? `${plain(at)} or more` : `${plain(at)} to ${plain(at + width)}`;
  };
  charts.scores.update({
    x: ham.map((_, index) => lowest + index * width),
    step: width,
    values: [ham, spam],
    tick: plain,
    place: (at, index) => `score ${range(at, index)}`,
    mark: { at: threshold, label: `Threshold ${plain(threshold)}` },
    blank: overTime.blank,
  });
}

// The frame: tabs, theme, signing in, and which view the address calls for.

import { get, NO_ANSWER, signIn, signOut } from "./client.js";
import { fill, h, icon } from "./dom.js";
import { heading } from "./parts.js";
import { enterPlace, forgetPlaces, leavePlace, restorePlace, setAddress } from "./places.js";
import changes from "./views/changes.js";
import learning from "./views/learning.js";
import mailbox from "./views/mailbox.js";
import mailboxes from "./views/mailboxes.js";
import message from "./views/message.js";
import messages from "./views/messages.js";
import outgoing from "./views/outgoing.js";
import overview from "./views/overview.js";
import quarantine from "./views/quarantine.js";
import rule from "./views/rule.js";
import rules from "./views/rules.js";
import signInForm from "./views/sign-in.js";
import trial from "./views/trial.js";
import whatIf from "./views/what-if.js";

const TABS = [
  { path: "", title: "Overview", icon: "overview", view: overview, counts: true },
  { path: "messages", title: "Messages", icon: "messages", view: messages, detail: message },
  { path: "learning", title: "Learning", icon: "learning", view: learning },
  { path: "rules", title: "Rules", icon: "rules", view: rules, detail: rule },
  { path: "what-if", title: "What if", icon: "whatIf", view: whatIf },
  { path: "try", title: "Try", more: " a message", icon: "trial", view: trial },
  { path: "quarantine", title: "Manage", icon: "manage" },
];
const MANAGED = [
  { path: "quarantine", title: "Quarantine", view: quarantine },
  { path: "mailboxes", title: "Mailboxes", view: mailboxes, detail: mailbox },
  { path: "outgoing", title: "Outgoing mail", view: outgoing },
  { path: "changes", title: "Changes", view: changes },
];
const THEMES = ["auto", "light", "dark"];
const HEARTBEAT_MS = 2000;
const HEARTBEAT_TIMEOUT_MS = 5000;
const DEAD_LINK = "This link no longer works. Run spamfilter dashboard for a new one.";

const [main, alert, tabs, tools, skip] = ["view", "alert", "tabs", "tools", "skip"].map((id) =>
  document.getElementById(id),
);
let leaving = new AbortController();
let access = null;
let linkToken = null; // until the daemon has answered it
let incomplete = false; // the view asked for something and got no answer
// The first that is set is shown. Each is cleared only by the success of its own kind of request.
const problems = { outage: null, action: null, refresh: null, link: null };

function report(kind, error) {
  if (error?.name === "AbortError") return;
  if (error?.status === 401 && access?.signed_in) return leave();
  if (error && error.status === undefined) console.error(error);
  problems[error?.status === NO_ANSWER ? "outage" : kind] = error?.message;
  const text = Object.values(problems).find(Boolean) ?? "";
  alert.hidden = !text;
  main.classList.toggle("stale", Boolean(problems.outage));
  if (text !== alert.textContent) fill(alert, text && [icon("warning"), text]);
}

/** Signs out. It needs no answer from the daemon to take the mail off the screen. */
function leave() {
  signOut();
  forgetPlaces();
  access = access && { ...access, signed_in: false };
  fill(main);
  show();
}

/** Notices an outage, its end and a renewed token, whichever view is open. */
async function heartbeat() {
  for (;;) {
    await sleep(HEARTBEAT_MS);
    const before = access;
    try {
      const now = await get("access", {}, null, HEARTBEAT_TIMEOUT_MS);
      report("outage", null);
      if (before !== access) continue; // the reader has signed in or out meanwhile
      if (access?.signed_in && !now.signed_in) leave();
      else if (incomplete) reload();
    } catch (error) {
      report("outage", error);
    }
  }
}

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function reload(event) {
  access = null;
  return show(event);
}

/** What a view is given. All that it starts through this ends when the reader leaves. */
function pageFor(route, id, query, place, signal) {
  const attempt = (kind, work) =>
    work().then(() => signal.aborted || report(kind, null), (error) => report(kind, error));
  return {
    id,
    signal,
    access,
    reload,
    attempt: (work) => attempt("action", work),
    lastList: place.list?.address ?? "#/messages",
    /** For what Back should bring back but the address must not hold. Signing out empties it. */
    kept: place.kept,
    parameters: Object.fromEntries(new URLSearchParams(query)),
    get: (name, parameters) =>
      get(name, parameters, signal).catch((error) => {
        incomplete ||= error.status === NO_ANSWER;
        throw error;
      }),
    /** Puts the view's choices into the address, for reloading, links and the back button. */
    remember(parameters) {
      const chosen = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
      if (!signal.aborted) setAddress(`#/${route}${chosen.size ? `?${chosen}` : ""}`);
    },
    /** Repeats `work` while the page can be seen. Slow work waits up to twice as long. */
    async every(seconds, work) {
      for (let spent = 0; ; ) {
        await sleep(Math.min(Math.max(seconds * 1000, 20 * spent), seconds * 2000));
        if (signal.aborted) return;
        const began = performance.now();
        if (!document.hidden && !problems.outage) await attempt("refresh", work);
        spent = performance.now() - began;
      }
    },
  };
}

async function followLink() {
  try {
    await signIn(linkToken);
  } catch (error) {
    if (error.status === NO_ANSWER) throw error;
    report("link", { status: 403, message: DEAD_LINK });
  }
  linkToken = null;
}

/** With an `event`, the reader asked for it. */
async function show(event) {
  leavePlace(main);
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  incomplete = false;
  main.setAttribute("aria-busy", "true");
  for (const kind of ["action", "refresh", ...(event ? ["link"] : [])]) report(kind, null);
  if (location.hash.startsWith("#token=")) {
    [linkToken, access] = [location.hash.slice("#token=".length), null];
    history.replaceState(null, "", "#/");
  }
  const place = enterPlace();
  const [route, query] = location.hash.slice(2).split(/\?(.*)/);
  const [path, id] = route.split("/");
  const tab = [...MANAGED, ...TABS].find((each) => each.path === path) ?? TABS[0];
  document.title = `${tab.title} · spamfilter`;
  drawTabs(MANAGED.includes(tab) ? TABS.at(-1) : tab);
  const root = h("div.view");
  fill(main, root);
  if (event) main.focus({ preventScroll: true });
  try {
    if (linkToken !== null) await followLink();
    access ??= await get("access", {}, signal, HEARTBEAT_TIMEOUT_MS);
    signal.throwIfAborted();
    drawTools();
    const allowed = access.signed_in || (tab.counts && access.counts_are_open);
    const view = allowed ? (id && tab.detail) || tab.view : signInForm;
    await view(root, pageFor(route, id, query, place, signal));
    if (!signal.aborted) restorePlace(main);
  } catch (error) {
    if (signal.aborted) return;
    incomplete ||= error.status === NO_ANSWER;
    if (!root.querySelector("h1")) fill(root, heading(tab.title + (tab.more ?? "")));
    report("refresh", error);
  }
  if (!signal.aborted) main.removeAttribute("aria-busy");
}

function drawTabs(current) {
  const link = (tab) =>
    h("a", { href: `#/${tab.path}`, "aria-current": tab === current && "page" },
      icon(tab.icon), h("span", tab.title, tab.more && h("span.wide", tab.more)));
  fill(tabs, TABS.map(link));
  tabs.scrollLeft = tabs.querySelector("[aria-current]").offsetLeft - tabs.offsetLeft - tabs.clientWidth / 2;
}

function applyTheme() {
  const theme = localStorage.getItem("theme") ?? THEMES[0];
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("theme"));
  return theme;
}

function drawTools() {
  const name = h("span", document.documentElement.dataset.theme);
  const nextTheme = () => {
    localStorage.setItem("theme", THEMES[(THEMES.indexOf(name.textContent) + 1) % THEMES.length]);
    fill(name, applyTheme());
  };
  fill(
    tools,
    h("button.quiet.theme", { type: "button", onclick: nextTheme }, icon("theme"), h("span.unseen", "Theme: "), name),
    access.signed_in && h("button.quiet", { type: "button", onclick: leave }, icon("lock"), "Sign out"),
  );
}

skip.addEventListener("click", () => main.focus());
addEventListener("hashchange", show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyTheme);
applyTheme();
show().then(heartbeat);

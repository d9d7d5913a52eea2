// The links between the views under the tab Manage.

import { h } from "../dom.js";

const VIEWS = { quarantine: "Quarantine", mailboxes: "Mailboxes", outgoing: "Outgoing", changes: "Changes" };

export function manageLinks(current) {
  const link = ([path, title]) => h("a", { href: `#/${path}`, "aria-current": path === current && "page" }, title);
  return h("nav.subviews", { "aria-label": "Manage" }, Object.entries(VIEWS).map(link));
}

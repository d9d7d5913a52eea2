// Where the reader was in each entry of the browser's history, so that Back returns there.
// It may hold mail, so it stays in memory: a browser writes `history.state` to disk.

const MAX_PLACES = 50; // as many as Chromium's history has
const places = new Map();
let current = null;

history.scrollRestoration = "manual";

/** Notes the scroll position and the focus, unless the view had not yet been put back to them. */
export function leavePlace(main) {
  if (!current?.reached) return;
  const element = main.contains(document.activeElement) ? document.activeElement : null;
  const name = ["href", "id", "aria-label"].find((each) => element?.hasAttribute(each));
  const focus = name && `[${name}="${CSS.escape(element.getAttribute(name))}"]`;
  Object.assign(current, { top: scrollY, focus, reached: false });
}

/** The place for the present address. A link to where the reader came from also leads back. */
export function enterPlace() {
  const before = current;
  const returning = before?.address.split("?")[0].split("/").length > 2 && before.list?.address === location.hash;
  current = places.get(history.state) ?? (returning ? before.list : null);
  if (!current) {
    const list = before?.address.startsWith("#/messages/") ? before.list : before;
    current = { key: `${performance.timeOrigin} ${performance.now()}`, kept: {}, top: 0, list };
    places.set(current.key, current);
    if (places.size > MAX_PLACES) places.delete(places.keys().next().value);
  }
  setAddress(location.hash || "#/");
  return current;
}

export function setAddress(address) {
  current.address = address;
  history.replaceState(current.key, "", address);
}

export function restorePlace(main) {
  if (current.focus) main.querySelector(current.focus)?.focus({ preventScroll: true });
  if (current.top) scrollTo(0, current.top);
  current.reached = true;
}

export function forgetPlaces() {
  places.clear();
  current = null;
}

// Every element is made here. A string always becomes a text node, so mail cannot become markup.

/** `h("a.button", {href}, "text")`. Keys that begin with "on" are listeners; `style` is an object. */
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (name === "style") Object.assign(element.style, value);
      else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, ...children);
}

/** Replaces the children. Arrays are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** `fill`, unless that would change nothing or take the focus away. For what refreshes itself. */
export function refill(element, ...children) {
  const fresh = fill(element.cloneNode(false), ...children);
  if (!fresh.isEqualNode(element) && !element.contains(document.activeElement)) {
    element.replaceChildren(...fresh.childNodes);
  }
}

// Controls, and the marks that reverse or hide text.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;

/** Text from mail: set apart from its neighbours' direction, with unseen characters spelt out. */
export function mail(text) {
  const code = (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return h("bdi", text.replace(UNSEEN, code));
}

/** A sentence of our own, in which `backticks` mark what is to be typed. */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}

const ICONS = {
  overview: "M4 20V11M10 20V4M16 20v-6M22 20H2",
  messages: "M3 5h18v14H3zM3 7l9 6 9-6",
  learning: "M2 9l10-5 10 5-10 5zM6 12v5c4 3 8 3 12 0v-5",
  rules: "M9 6h12M9 12h12M9 18h12M4 6h.1M4 12h.1M4 18h.1",
  whatIf: "M3 8h8m4 0h6M3 16h3m4 0h11M15 5v6M6 13v6",
  trial: "M9 3h6M10 3v6l-6 11h16L14 9V3M7 15h10",
  manage: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  check: "M5 12.500l4.500 4.500L19 7.500",
  flag: "M6 21V4h12l-3 4.500 3 4.500H6",
  warning: "M12 4l9.500 16h-19zM12 10v4m0 3v.1",
  fault: "M6 6l12 12M18 6L6 18",
  info: "M12 11v7m0-11.500v.1",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 018 0v4",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l5 5",
  theme: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 3v18M12 8l5-3M12 13l8-4.500M12 18l9-5",
  back: "M15 5l-7 7 7 7",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  path.setAttribute("d", ICONS[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.append(path);
  return svg;
}

// Helpers that make and find elements. Texts reach the page as text nodes only, never as markup.

/** @returns {any} The page's own markup decides what kind of element it is. */
export const find = (selector) => document.querySelector(selector);
/** @returns {any} */
export const focused = () => document.activeElement;
export const isTyping = ({ target }) => target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
export const collator = new Intl.Collator("en", { numeric: true });
export const narrow = matchMedia("(max-width: 52rem)");
export const GREY = "#a9b4b7";

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, label);

// Gives a control a key, by which `keepingFocus` finds its replacement after a redraw.
export function keyed(key, control) {
  control.dataset.key = key;
  return control;
}

// A cluster's colour. Steps of the golden angle keep neighbouring ids, which begin in order of size, apart in hue.
export const colourOf = (id) =>
  `hsl(${(190 + 137.508 * id) % 360} ${[68, 62, 72][id % 3]}% ${[38, 54, 46, 62][id % 4]}%)`;

// Runs `redraw` and restores the focus: to the control with the same key, or else to the nearest that is left.
export function keepingFocus(redraw) {
  const before = focused();
  const panel = before?.closest("#results, #list, #selection");
  redraw();
  if (!panel || (focused() === before && before.offsetParent)) return;
  const like = before.dataset.key && panel.querySelector(`[data-key="${CSS.escape(before.dataset.key)}"]`);
  const others = [before, like, panel.querySelector("h3, .cluster[tabindex='0']"), find("#search")];
  others.find((other) => other?.offsetParent)?.focus({ preventScroll: true });
}

// Making elements and writing numbers. Texts reach the page as text nodes only, never as markup.
const find = (selector) => document.querySelector(selector);
const thousands = new Intl.NumberFormat("en").format;
const counted = (number, one, many = `${one}s`) =>
  number === null ? `fewer than ${FEWEST} ${many}` : `${thousands(number)} ${number === 1 ? one : many}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const collator = new Intl.Collator("en", { numeric: true });
const narrow = matchMedia("(max-width: 52rem)");
const GREY = "#a9b4b7";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (label, onclick, properties) => element("button", { type: "button", onclick, ...properties }, label);

// `keepingFocus` knows a control again by its key.
function keyed(key, control) {
  control.dataset.key = key;
  return control;
}

const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const hasShare = ({ count, base }) => count > 0 && base >= FEWEST_FOR_SHARE;

// Steps of the golden angle keep neighbouring ids, which begin in order of size, furthest apart in hue.
const colourOf = (id) => `hsl(${(190 + 137.508 * id) % 360} ${[68, 62, 72][id % 3]}% ${[38, 54, 46, 62][id % 4]}%)`;

// If `redraw` replaces the element that has the focus, its like gets it, or else the nearest that is left.
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const panel = focused?.closest("#results, #list, #selection");
  redraw();
  if (!panel || (document.activeElement === focused && focused.offsetParent)) return;
  const like = focused.dataset.key && panel.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  const others = [focused, like, panel.querySelector("h3, .cluster[tabindex='0']"), find("#search")];
  others.find((other) => other?.offsetParent)?.focus({ preventScroll: true });
}

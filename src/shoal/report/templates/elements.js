// Making elements and writing numbers. Texts reach the page as text nodes only, never as markup.
const find = (selector) => document.querySelector(selector);
const thousands = new Intl.NumberFormat("en").format;
const counted = (number, one, many = `${one}s`) => `${thousands(number)} ${number === 1 ? one : many}`;
const inTheme = (cluster, theme) => theme === null || cluster?.theme === theme;
const GREY = "#a9b4b7";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function percent(part, whole) {
  return part > 0 && part < whole / 2000 ? "<0.1%" : `${((100 * part) / whole).toFixed(1)}%`;
}

// Steps of the golden angle keep the largest clusters furthest apart in hue.
const colourOf = (rank) => `hsl(${(190 + 137.508 * rank) % 360} ${[68, 62, 72][rank % 3]}% ${[38, 54, 46, 62][rank % 4]}%)`;

// The constants that the page shares with the Python code that wrote it.

const rules = JSON.parse(document.querySelector("#rules").textContent);

/** @type {boolean} False on a page that quotes no text. */
export const QUOTES = rules.QUOTES;
/** @type {number} A smaller count is withheld on such a page. */
export const MIN_SHOWN_COUNT = rules.MIN_SHOWN_COUNT;
/** @type {number} A smaller base gets no share. */
export const MIN_FOR_SHARE = rules.MIN_FOR_SHARE;
/** @type {number} The cluster id given to a text that is set aside. */
export const ASIDE = rules.ASIDE;
/** @type {Tone[]} */
export const TONES = rules.TONES;
/** @type {string} The value that stands for the rarest ones of a column. */
export const OTHER = rules.OTHER;
/** Where a spreadsheet would start a formula in the middle of a cell. */
export const INNER_FORMULA = new RegExp(rules.INNER_FORMULA, "g");

/**
 * Splits a column's value into its answers. A multiple-choice question may have several.
 * @param {string} value
 */
export const answersIn = (value) => value.split(rules.SEVERAL);

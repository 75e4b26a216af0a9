// Formats counts and shares.

import { MIN_FOR_SHARE, MIN_SHOWN_COUNT } from "./rules.js";

export const thousands = new Intl.NumberFormat("en").format;

/** @param {number | null} number Null if it is withheld. */
export const counted = (number, one, many = `${one}s`) =>
  number === null ? `fewer than ${MIN_SHOWN_COUNT} ${many}` : `${thousands(number)} ${number === 1 ? one : many}`;

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

/** @param {Size} size */
export const hasShare = ({ count, base }) => count > 0 && base >= MIN_FOR_SHARE;

// Search for whole words and quoted phrases. A script without spaces matches anywhere. text/keywords.py must agree.

import { element } from "./elements.js";

const PLAIN = { ς: "σ", ø: "o", ł: "l", đ: "d", œ: "oe", æ: "ae", "’": "'" };
// Accents, and the optional vowels of Hebrew and Arabic. Marks in Hindi, Thai or Japanese make another word, and stay.
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g;
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"].map(
  (script) => `\\p{scx=${script}}`,
);
const LETTER = `(?:(?![${UNSPACED.join("")}])[\\p{L}\\p{M}\\p{N}])`;
const [STARTS_WORD, ENDS_WORD] = [new RegExp(`^${LETTER}`, "u"), new RegExp(`${LETTER}$`, "u")];
// The punctuation of a sentence is no part of a word, but that of "c++", ".net" and "#tag" is.
const AROUND = /^[\s,([{¿¡']+|[\s,.;:!?)\]}'。、]+$/g;

// Normalises text for matching: lower case, and no accents.
export function fold(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
  return bare
    .toUpperCase()
    .toLowerCase()
    .replace(/[ςøłđœæ’]/g, (letter) => PLAIN[letter]);
}

/**
 * Parses a query into clauses of terms.
 * A text needs one term of each clause. A term is a word or a phrase, and OR puts its neighbours in one clause.
 * A quotation mark that is never closed runs to the end. A comma counts as a space, and AND is implied.
 * @returns {string[][]}
 */
export function clausesOf(query) {
  const clauses = [];
  let isAlternative = false;
  for (const [, phrase, word] of query.matchAll(/["“”„«»]([^"“”„«»]*)["“”„«»]?|((?:[^\s,"“”„«»]|(?<=\d),(?=\d))+)/g)) {
    const term = (phrase ?? word)
      .replace(/[\s,]+/g, " ")
      .replace(/\bAND\b/g, "and")
      .replace(/\*+/g, "*")
      .trim();
    if (word === "OR") isAlternative = clauses.length > 0;
    if (word === "OR" || word === "AND" || !/[^*\s]/.test(term)) continue;
    if (isAlternative) clauses.at(-1).push(term);
    else clauses.push([term]);
    isAlternative = false;
  }
  return clauses;
}

/** Turns a query into the keywords of a code that matches the same texts: one for each combination of its terms. */
export const keywordsOf = (query) =>
  clausesOf(query)
    .reduce((ways, terms) => ways.flatMap((way) => terms.map((term) => [...way, term])), [[]])
    .map((way) => way.join(" AND "));

/** @returns {Pattern[]} */
export const patternsOf = (query) =>
  clausesOf(query).map((terms) => {
    const [first, ...others] = terms.map(patternOf);
    return others.length
      ? { piece: "", pattern: new RegExp([first, ...others].map(({ pattern }) => pattern.source).join("|"), "gu") }
      : first;
  });

function patternOf(typed) {
  const bare = fold(typed).replace(AROUND, "");
  const term = /[^*]/.test(bare) ? bare : fold(typed);
  const words = term
    .replace(/[\\^$.+?()[\]{}|/]/g, "\\$&")
    .replace(/[\s,]+/g, "[^\\p{L}\\p{N}]+")
    .replaceAll("*", `${LETTER}*`);
  const [before, after] = [
    STARTS_WORD.test(term) || term[0] === "*" ? `(?<!${LETTER})` : "",
    ENDS_WORD.test(term) ? `(?!${LETTER})` : "",
  ];
  // `piece` is a plain substring that rules out most texts much more quickly than the pattern.
  return { piece: term.split(/[*\s,]/).find(Boolean) ?? "", pattern: new RegExp(before + words + after, "gu") };
}

export const hasAll = (folded, patterns) =>
  patterns.every(({ piece, pattern }) => folded.includes(piece) && folded.search(pattern) >= 0);

// Splits a text into strings and mark elements, with the matches highlighted.
export function highlight(text, patterns) {
  if (!patterns.length) return [text];
  const letters = text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(fold);
  const owners = folded.flatMap((letter, place) => Array(letter.length).fill(place));
  const marked = letters.map(() => false);
  for (const { 0: found, index } of patterns.flatMap(({ pattern }) => [...folded.join("").matchAll(pattern)])) {
    marked.fill(true, owners[index], owners[index + found.length - 1] + 1);
  }
  const stretches = [];
  letters.forEach((letter, place) => {
    if (marked[place] !== marked[place - 1]) stretches.push({ marked: marked[place], text: "" });
    stretches.at(-1).text += letter;
  });
  return stretches.map((stretch) => (stretch.marked ? element("mark", {}, stretch.text) : stretch.text));
}

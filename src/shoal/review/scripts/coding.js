// Coding texts by keyboard. A text that teaches the model shows its likely codes, and one that checks the counts does not.

import { element, find } from "../../report/scripts/elements.js";
import { counted, sum, thousands } from "../../report/scripts/figures.js";
import { fold } from "../../report/scripts/search.js";
import { state } from "../../report/scripts/selection.js";
import { ask, hint, tickBox } from "./dialog.js";
import { catchUp, complain, inTurn, isBusy, post } from "./server.js";
import { act, lastStep, save, undoStep } from "./steps.js";

const PURPOSES = {
  teach:
    "These are the texts that the model can learn most from. They improve the codes, but say nothing of how far a count can be trusted.",
  check:
    "These are drawn at random, with the model’s guess hidden, and none can be skipped. They correct the counts, and give each a range.",
  late: "These were coded before the codes below were added. Say only whether they have those. Their other codes stay.",
};
const LESSON = 10; // texts coded between two trainings of the model
const NUMBERED = 9; // codes that have a digit key
const [RETRY, ONE_NUMBER] = [400, 600]; // milliseconds: between retries during training, and between a number's digits
const [dialog, filter] = [find("#coding"), find("#code-filter")];

/** @type {{offer: Offer, ticked: Set<number>, shown: number[], skipped: number[], accepted: number}} */
const coding = { offer: null, ticked: new Set(), shown: [], skipped: [], accepted: 0 };
let firstMargin = null;
let lastDigit = { key: "", time: 0, ticked: new Set() };

const mode = () => find("[name=mode]:checked").value;

/**
 * Fetches a text to code, and retries for as long as the server is learning a new codebook.
 * @returns {Promise<Offer>}
 */
async function fetchOffer(request) {
  for (;;) {
    const offer = await post("/offer", request);
    find("#learning").hidden = Boolean(offer);
    if (offer) return offer;
    await new Promise((resume) => setTimeout(resume, RETRY));
  }
}

function tick(id) {
  if (id === undefined) return;
  const wasTicked = coding.ticked.delete(id);
  // A check must be able to show that texts have several codes after all.
  if (!wasTicked && coding.offer.isOne && mode() === "teach") coding.ticked.clear();
  if (!wasTicked) coding.ticked.add(id);
  stopFinding();
}

function stopFinding() {
  filter.value = "";
  drawChoices();
  find("#choices").focus({ preventScroll: true });
}

/**
 * Draws the codes to choose from. In a long list, the likely ones come first.
 * A code's number follows the codebook's order, so it is the same for every text.
 */
function drawChoices() {
  const { offer, ticked } = coding;
  const chances = new Map(offer.likely.map(({ id, probability }) => [id, probability]));
  const [typed, nameOf] = [fold(filter.value.trim()), (id) => fold(offer.codes[id].name)];
  const rank = (id) =>
    typed ? Number(nameOf(id).startsWith(typed)) : offer.offered.length > NUMBERED ? (chances.get(id) ?? -1) : 0;
  coding.shown = offer.offered
    .filter((id) => offer.row !== null && nameOf(id).includes(typed))
    .sort((a, b) => rank(b) - rank(a));
  const items = coding.shown.map((id) => {
    const { name, description } = offer.codes[id];
    const box = element("input", { type: "checkbox", checked: ticked.has(id), tabIndex: -1, onchange: () => tick(id) });
    const key = offer.offered.indexOf(id) < NUMBERED ? String(offer.offered.indexOf(id) + 1) : "";
    const words = element("span", {}, element("bdi", {}, name), element("small", { dir: "auto" }, description));
    const chance = element(
      "small",
      { className: "chance" },
      chances.has(id) ? `${Math.round(100 * chances.get(id))}%` : "",
    );
    return element("li", {}, element("label", {}, element("kbd", {}, key), box, words, chance));
  });
  find("#choices").replaceChildren(...items);
  find("#accept").hidden = offer.row === null;
  find("#accepting").textContent =
    offer.row === null ? "" : [...ticked].map((id) => offer.codes[id].name).join("; ") || "No code";
}

/**
 * Draws the progress so far, and each code's count with its margin of error.
 * @param {Offer} offer
 */
function drawMargins({ margins, drawn, coded, fewest, isOutdated }) {
  const [checked, { unit, people }] = [margins.filter(({ low, high }) => low !== null && high > low), state.run];
  const margin = Math.round(sum(checked.map(({ low, high }) => high - low)) / 2 / checked.length);
  if (checked.length) firstMargin ??= { margin, drawn };
  const earlier =
    firstMargin?.drawn < drawn
      ? ` With ${thousands(firstMargin.drawn)}, it was ±${thousands(firstMargin.margin)}.`
      : "";
  const standing = checked.length
    ? `The mean margin is ±${counted(margin, ...unit)}.${earlier}`
    : `The counts are unchecked until ${isOutdated ? "more of the newer texts" : fewest} are drawn.`;
  find("#progress").textContent =
    `${counted(coded, "text")} coded, ${people ? `with ${counted(drawn, ...unit)}` : `${thousands(drawn)} of them`} drawn at random. ${standing}`;
  const longest = Math.max(1, ...margins.map(({ count, high }) => high ?? count));
  const bar = (tag, from, to) =>
    element(tag, { style: `left:${(100 * from) / longest}%;${to ? `width:${(100 * (to - from)) / longest}%` : ""}` });
  const rows = margins.map(({ code, count, low, high }) => {
    const figures = element(
      "td",
      {},
      thousands(count),
      element("small", {}, low === null ? "" : ` ${thousands(low)}–${thousands(high)}`),
    );
    const range = element("td", { className: "range" }, low === null ? "" : bar("i", low, high), bar("b", count));
    return element("tr", {}, element("th", { scope: "row", dir: "auto", title: code }, code), figures, range);
  });
  find("#margins").replaceChildren(element("tbody", {}, ...rows));
}

async function nextText() {
  const offer = await fetchOffer({ mode: mode(), skipped: coding.skipped });
  Object.assign(coding, { offer, ticked: new Set(offer.ticked) });
  dialog.querySelector(".purpose").textContent = PURPOSES[mode()];
  dialog.querySelector("blockquote").textContent = offer.text ?? "No text is left to code.";
  find("#skip").hidden = find("#skip-key").hidden = mode() !== "teach";
  find("#late").hidden = !offer.late && mode() !== "late";
  find("#late small").textContent = thousands(offer.late);
  find("#uncode").ariaDisabled = String(!canUndo());
  filter.value = "";
  drawChoices();
  drawMargins(offer);
  for (const scrolled of [dialog, find("#choices"), dialog.querySelector("blockquote")]) scrolled.scrollTop = 0;
}

/** Does the work, and shows the next text. It is ignored while the app is busy, so that no text is coded unseen. */
function codingStep(work) {
  if (isBusy()) return;
  const fault = dialog.querySelector(".fault");
  fault.textContent = "";
  inTurn(async () => {
    try {
      await work();
    } finally {
      await nextText();
    }
  }).catch((error) => {
    fault.textContent = error.message;
  });
  find("#choices").focus({ preventScroll: true });
}

/** @param {Offer} offer */
const codeAction = ({ row, codes, offered }, ticked) => ({
  kind: "code_text",
  row,
  codes: [...ticked].map((id) => codes[id].name),
  offered: offered.map((id) => codes[id].name),
});

function accept() {
  if (coding.offer.row === null) return;
  codingStep(async () => {
    await act({ ...codeAction(coding.offer, coding.ticked), is_drawn: mode() === "check" });
    coding.accepted++;
    if (coding.accepted % LESSON === 0 && mode() === "teach") await catchUp(true);
  });
}

const canUndo = () => Boolean(lastStep()?.changes.every(({ section }) => ["coded", "codebooks"].includes(section)));
const uncode = () => canUndo() && codingStep(undoStep);
const skip = () =>
  mode() === "teach" && coding.offer.row !== null && codingStep(() => coding.skipped.push(coding.offer.row));

/** Ticks the code with this number. Two quick digits that are part of a name, as in "NHS 111", search for it instead. */
function takeDigit(key) {
  const typed = lastDigit.key + key;
  const isName =
    performance.now() - lastDigit.time < ONE_NUMBER && coding.offer.codes.some(({ name }) => name.includes(typed));
  if (isName) {
    coding.ticked = lastDigit.ticked;
    filter.value = typed;
    filter.focus();
    return drawChoices();
  }
  lastDigit = { key, time: performance.now(), ticked: new Set(coding.ticked) };
  tick(coding.offer.offered.slice(0, NUMBERED)[Number(key) - 1]);
}

/** What a key does, or nothing if it is left to the browser. */
function useOf({ key, target, ctrlKey, metaKey, altKey, repeat }) {
  const isFinding = filter.value !== "";
  if (ctrlKey || metaKey || altKey) return key === "z" && !isFinding && uncode;
  if (key === "Enter" && !target.matches("button"))
    return isFinding ? () => tick(coding.shown[0]) : () => repeat || accept();
  if (key === "Escape") return isFinding && stopFinding;
  if (isFinding) return null;
  if (/^\d$/.test(key)) return () => isBusy() || takeDigit(key);
  return key === "ArrowRight" && target.name !== "mode" && skip;
}

dialog.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const use = useOf(event);
  if (use) {
    event.preventDefault();
    use();
  } else if (/^\p{L}$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
    filter.focus(); // The letter then lands in it.
  }
});

export async function openCoding() {
  if (isBusy()) return;
  try {
    await inTurn(nextText);
    dialog.querySelector(".fault").textContent = "";
    dialog.showModal();
  } catch (error) {
    complain(error);
  }
}

/** Opens a dialog to change the codes of one text. */
export async function askCodes(row) {
  const offer = await inTurn(() => fetchOffer({ mode: "row", row }));
  const boxes = offer.codes.map(({ name }, id) => tickBox(String(id), name, offer.ticked.includes(id)));
  const fields = [
    element("q", { dir: "auto" }, offer.text.slice(0, 500)),
    hint(offer.isByPerson ? "A person gave these codes." : "The model gave these codes."),
    ...boxes,
  ];
  const list = element("div", { className: "fields" }, ...fields);
  list.addEventListener("keydown", ({ key }) => /^[1-9]$/.test(key) && boxes[Number(key) - 1]?.click());
  ask("The codes of this text", "Save", [list], (answers) => save(codeAction(offer, Object.keys(answers).map(Number))));
}

find("#open-coding").addEventListener("click", openCoding);
dialog.addEventListener("change", ({ target }) => target.name === "mode" && inTurn(nextText).catch(complain));
filter.addEventListener("input", drawChoices);
for (const [id, use] of Object.entries({ accept, skip, uncode }))
  find(`#${id}`).addEventListener("click", (event) => event.detail > 1 || use());

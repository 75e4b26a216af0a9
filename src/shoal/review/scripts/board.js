// The board: every theme with its clusters, or every point under its tone, to be ticked, dragged and renamed.

import { TONE_NAMES } from "../../report/scripts/controls.js";
import { button, element, find, focused, keyed } from "../../report/scripts/elements.js";
import { counted, sum, thousands } from "../../report/scripts/figures.js";
import { TONES } from "../../report/scripts/rules.js";
import { drawers, NOTHING, select, showTexts, state } from "../../report/scripts/selection.js";
import { toolButton } from "./dialog.js";
import {
  askMove,
  askNewTheme,
  askTone,
  clustersIn,
  giveTone,
  makeCodes,
  merge,
  moveTo,
  rename,
  setAside,
  spell,
} from "./groups.js";
import { complain, isBusy, say } from "./server.js";

const SHOWN = 24; // items of a card, until the user asks for all
const board = find("#board");
const ticked = new Set();
const unfolded = new Set();
/** @type {Map<string, {item: Item, card: Card}>} */
const onBoard = new Map();
let drawnFor = "";

/** An item's key on the board. A theme's uses its name, as the id of a theme that the user made can change. */
const keyOf = ({ kind, id, name }) => `${kind}-${kind === "theme" ? name : id}`;
const tickedItems = () => [...ticked].map((key) => onBoard.get(key).item);
const showsPoints = () => find("[name=board]:checked").value === "points";

/**
 * @param {Run} run
 * @returns {Card[]}
 */
function themeCards(run) {
  /** @returns {Item[]} */
  const itemsIn = (theme) =>
    run.clusters
      .filter((one) => one.theme === theme)
      .map(({ id, name, size }) => ({ kind: "cluster", id, name, size }));
  /** @type {Card[]} */
  const themes = run.themes.map(([id, name]) => {
    const items = itemsIn(id);
    return { title: name, items, item: { kind: "theme", id, name, size: sum(items.map((one) => one.size)) } };
  });
  return [
    ...themes,
    { title: "A new theme", items: [], isNew: true },
    { title: "Set aside", items: itemsIn(null), isAside: true },
  ];
}

/**
 * @param {Run} run
 * @returns {Card[]}
 */
function pointCards(run) {
  const sizes = new Map();
  for (let at = 1; at < run.makes.length; at += 3) sizes.set(run.makes[at], (sizes.get(run.makes[at]) ?? 0) + 1);
  /** @returns {Item[]} */
  const itemsIn = (tone) =>
    run.said
      .filter((point) => point[2] === tone)
      .map(([id, name]) => ({ kind: "point", id, name, size: sizes.get(id) }));
  const toned = TONES.map((tone) => ({ title: TONE_NAMES[tone], tone, items: itemsIn(tone) }));
  return [
    ...(run.hasTone ? toned : [{ title: "Points", items: itemsIn(null) }]),
    { title: "Set aside", items: [], isAside: true },
  ];
}

/**
 * @param {Item} item
 * @param {Card} card
 */
function drawItem(item, card) {
  onBoard.set(keyOf(item), { item, card });
  const properties = { className: `item ${item.kind}-item`, role: "checkbox", draggable: true, tabIndex: -1 };
  return keyed(
    keyOf(item),
    element("div", properties, element("bdi", {}, item.name), " ", element("small", {}, thousands(item.size))),
  );
}

/** @param {Card} card */
function drawCard(card) {
  const shown = unfolded.has(card.title) ? card.items : card.items.slice(0, SHOWN);
  const unfold = () => {
    unfolded.add(card.title);
    drawBoard();
  };
  const more =
    shown.length < card.items.length ? [button(`${thousands(card.items.length - shown.length)} more`, unfold)] : [];
  const heading = card.item ? drawItem(card.item, card) : element("h4", {}, card.title);
  const node = element(
    "div",
    { className: `card ${card.item || card.tone ? "" : "tray"}`, role: "group", ariaLabel: card.title },
    heading,
    ...shown.map((item) => drawItem(item, card)),
    ...more,
  );
  node.ondragover = (event) => {
    event.preventDefault();
    node.classList.add("target");
  };
  node.ondragleave = () => node.classList.remove("target");
  node.ondrop = (event) => {
    event.preventDefault();
    node.classList.remove("target");
    const key = event.dataTransfer.getData("text/plain");
    if (onBoard.has(key)) putIn(chosenOr(key, ticked.has(key)), card).catch(complain);
  };
  return node;
}

/** The items to act on: the ticked ones, or else the one with this key. */
const chosenOr = (key, isTicked = ticked.size > 0) => (isTicked ? tickedItems() : [onBoard.get(key).item]);

/**
 * Moves items to a card. A theme that is put in another is merged with it.
 * @param {Item[]} items
 * @param {Card} card
 */
async function putIn(items, card) {
  const moving = items.filter((item) => onBoard.get(keyOf(item)).card !== card);
  if (!moving.length) return say("To merge items of one card, tick them and choose Merge.");
  if (card.isAside) await setAside(moving);
  else if (card.isNew) askNewTheme(moving);
  else await (card.tone ? giveTone(moving, card.tone) : moveTo(moving, { theme: card.item.id }));
}

/** Redraws the board, unless a name is being typed. The ticks are cleared if anything but the counts has changed. */
function drawBoard() {
  if (board.querySelector("input[type=text]")) return;
  const nodes = [...board.querySelectorAll(".item")];
  const [old, place] = [focused(), nodes.indexOf(focused())];
  onBoard.clear();
  find("#cards").replaceChildren(...(showsPoints() ? pointCards : themeCards)(state.run).map(drawCard));
  find("#cards").classList.toggle("of-points", showsPoints());
  const layout = JSON.stringify([...onBoard].map(([key, { card }]) => [key, card.title]));
  if (layout !== drawnFor) ticked.clear();
  drawnFor = layout;
  const items = [...board.querySelectorAll(".item")];
  const current =
    items.find((node) => node.dataset.key === old.dataset.key) ?? items[Math.min(Math.max(place, 0), items.length - 1)];
  if (current) current.tabIndex = 0;
  if (place >= 0) current?.focus({ preventScroll: true });
  drawTicks();
}

function drawTicks() {
  for (const node of board.querySelectorAll(".item")) node.ariaChecked = ticked.has(node.dataset.key);
  const items = tickedItems();
  const size = sum((showsPoints() ? items : clustersIn(items)).map((one) => one.size));
  const lead = items.length
    ? element("b", { dir: "auto" }, `${spell(items)}, ${counted(size, "text")}:`)
    : element("small", {}, "Tick what you want to change, or drag it. A number is the texts that are mainly about it.");
  const tools = items.length ? Object.entries(toolsFor(items)).filter(([, use]) => use) : [];
  const hadFocus = find("#board-tools").contains(focused());
  find("#board-tools").replaceChildren(lead, ...tools.map(([label, use]) => toolButton(label, use)));
  if (hadFocus) board.querySelector(".item[tabindex='0']")?.focus({ preventScroll: true });
}

/** @param {Item[]} items */
function toolsFor(items) {
  const [first, isOne] = [items[0], items.length === 1];
  const isAside = items.every((item) => onBoard.get(keyOf(item)).card.isAside);
  const read = () => {
    select({ ...NOTHING, [first.kind]: first.id });
    showTexts();
  };
  return {
    Rename: isOne && (() => startRenaming(keyOf(first))),
    Merge: items.every((item) => item.kind === first.kind) && (() => merge(items)),
    Move: !showsPoints() && (() => askMove(items)),
    "New theme": !showsPoints() && (() => askNewTheme(items)),
    Tone: showsPoints() && state.run.hasTone && (() => askTone(items)),
    [isAside ? "Bring back" : "Set aside"]: () => setAside(items, !isAside),
    "Make codes": !showsPoints() && (() => makeCodes(items).then(untick)),
    "Read the texts": isOne && read,
    Untick: untick,
  };
}

function untick() {
  ticked.clear();
  drawTicks();
}

/** Renames an item in place. Enter or leaving the box saves the name, and Escape does not. */
function startRenaming(key) {
  const [{ item }, node] = [onBoard.get(key), board.querySelector(`.item[data-key="${CSS.escape(key)}"]`)];
  const box = element("input", { type: "text", value: item.name, dir: "auto", ariaLabel: `New name for ${item.name}` });
  const finish = (isWanted, keepsFocus) => {
    box.onblur = null;
    const isNew = isWanted && box.value !== item.name;
    if (keepsFocus) node.focus();
    node.firstChild.replaceWith(element("bdi", {}, isNew ? box.value : item.name));
    node.draggable = true;
    if (isNew) rename(item, box.value).catch(complain).finally(drawBoard);
    else drawBoard();
  };
  box.onblur = () => finish(true, false);
  box.onkeydown = (event) => {
    event.stopPropagation();
    if (!event.isComposing && ["Enter", "Escape"].includes(event.key)) finish(event.key === "Enter", true);
  };
  node.draggable = false;
  node.firstChild.replaceWith(box);
  box.select();
}

function focusItem(node) {
  if (!node) return;
  for (const other of board.querySelectorAll(".item")) other.tabIndex = other === node ? 0 : -1;
  node.focus();
}

function toggle(key) {
  if (!ticked.delete(key)) ticked.add(key);
  drawTicks();
}

const itemOf = (event) => (event.target.matches("input") ? null : event.target.closest(".item"));

board.addEventListener("click", (event) => {
  if (!itemOf(event)) return;
  focusItem(itemOf(event));
  toggle(itemOf(event).dataset.key);
});
board.addEventListener("dblclick", (event) => itemOf(event) && startRenaming(itemOf(event).dataset.key));
board.addEventListener("dragstart", (event) => event.dataTransfer.setData("text/plain", event.target.dataset?.key));
board.addEventListener("change", (event) => event.target.name === "board" && drawBoard());
board.addEventListener("keydown", (event) => {
  const node = itemOf(event);
  if (!node || event.ctrlKey || event.metaKey || event.altKey) return;
  const [{ key }, items] = [node.dataset, [...board.querySelectorAll(".item")]];
  const firsts = [...board.querySelectorAll(".card")].map((card) => card.querySelector(".item")).filter(Boolean);
  const step = (nodes, from, by) => () => focusItem(nodes[nodes.indexOf(from) + by]);
  const [own, tools] = [node.parentNode.querySelector(".item"), toolsFor(chosenOr(key))];
  const moves = {
    ArrowDown: step(items, node, 1),
    ArrowUp: step(items, node, -1),
    ArrowRight: step(firsts, own, 1),
    ArrowLeft: step(firsts, own, -1),
    " ": () => toggle(key),
    Enter: () => startRenaming(key),
    F2: () => startRenaming(key),
    Escape: untick,
  };
  const changes = {
    v: () => putIn(tickedItems(), onBoard.get(key).card),
    m: tools.Merge,
    n: tools["New theme"],
    Delete: tools["Set aside"] ?? tools["Bring back"],
  };
  if (!moves[event.key] && !changes[event.key]) return;
  event.preventDefault();
  if (moves[event.key]) moves[event.key]();
  else if (!isBusy() && !event.repeat) Promise.resolve(changes[event.key]()).catch(complain);
});

let shownRun = null;
drawers.push(({ run }) => {
  if (run === shownRun) return;
  shownRun = run;
  find("#board [value=points]").disabled = !run.said.length && !showsPoints();
  drawBoard();
});

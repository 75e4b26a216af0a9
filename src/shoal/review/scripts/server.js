// Talking to `shoal review`. Requests go one at a time, so that each sees the result of the one before.

import { count } from "../../report/scripts/counts.js";
import { find, keepingFocus } from "../../report/scripts/elements.js";
import { addressOf, data, follow, openRun, state } from "../../report/scripts/selection.js";
import { drawAbout } from "../../report/scripts/texts.js";

const [POLL, PAUSE] = [2000, 700]; // milliseconds: between polls, and before the briefing is redrawn
const FIRST_OWN_THEME = 1000;
const token = new URLSearchParams(location.search).get("token");

/** @type {Status} */
export const server = JSON.parse(find("#review-status").textContent);
let queue = Promise.resolve();
let shownView = server.view;
let waiting = 0;
let briefingTimer = 0;

export const isBusy = () => waiting > 0;
export const complain = (error) => say(error.message, true);

export function say(words, isFault = false) {
  Object.assign(find("#said"), { textContent: words }).classList.toggle("fault", isFault);
}

export async function post(path, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${path}?token=${token}`, request).catch(() => {
    throw new Error("`shoal review` does not answer. All that it accepted is saved. Start it again to go on.");
  });
  if (response.ok) return response.json();
  const fault = new Error(await response.text());
  if (response.status === 409 && path !== "/poll") await catchUp();
  throw fault;
}

/**
 * Queues work behind all earlier work. The page shows that it is busy, unless `isQuiet`.
 * @template T
 * @param {() => Promise<T>} work
 */
export function inTurn(work, isQuiet = false) {
  const count = (step) => {
    waiting += isQuiet ? 0 : step;
    document.body.classList.toggle("busy", isBusy());
  };
  count(1);
  const done = queue.then(work).finally(() => count(-1));
  queue = done.then(
    () => {},
    () => {},
  );
  return done;
}

/** @param {Status} status */
export function takeStatus({ stamp, view, isLearning, isBehind, trouble }) {
  Object.assign(server, { stamp, view, isLearning, isBehind, trouble });
  find("#learning").hidden = !isLearning;
  find("#behind").hidden = !isBehind;
  Object.assign(find("#trouble"), { hidden: !trouble, textContent: `The codes are not up to date. ${trouble}` });
}

/** Polls the server, and redraws if the run has changed. While texts are being coded, training starts only on request. */
export async function catchUp(learn = !find("#coding").open) {
  const answer = await post("/poll", { view: shownView, learn });
  takeStatus(answer);
  if (!answer.run) return;
  shownView = answer.view;
  const address = addressOf({ ...state, selection: { ...state.selection, theme: sameTheme(answer.run) } });
  data.runs[0] = answer.run;
  follow(address, false);
  if (location.hash) history.replaceState(null, "", addressOf(state));
  clearTimeout(briefingTimer);
  briefingTimer = setTimeout(() => inTurn(drawBriefing, true).catch(complain), PAUSE);
}

/**
 * The selected theme's id in the new data. The user's own themes are renumbered by every change, so they go by name.
 * @param {Run} run
 */
function sameTheme(run) {
  const { theme } = state.selection;
  if (theme < FIRST_OWN_THEME) return theme;
  return run.themes.find(([, name]) => name === state.run.themeNames.get(theme))?.[0] ?? null;
}

/**
 * Fetches and redraws the briefing. That is slower than a correction, so it is done in a pause.
 * The markup is the server's, with every text escaped.
 */
async function drawBriefing() {
  const { briefing, changes, run, view } = await post("/briefing");
  if (view !== shownView) return;
  data.runs[0] = run;
  openRun(run);
  state.view = count(state);
  keepingFocus(() => drawAbout(state));
  const top = find("#clusters").getBoundingClientRect().top;
  find(".briefing").outerHTML = briefing;
  find("#changes")?.replaceChildren(find("#changes h2"), document.createRange().createContextualFragment(changes));
  if (top < innerHeight) scrollBy(0, find("#clusters").getBoundingClientRect().top - top);
}

/** Keeps polling, so that changes made elsewhere appear. It pauses under an open question, whose subject could change. */
export async function keepUp(lastFault = "") {
  let fault = "";
  try {
    await inTurn(
      async () => document.hidden || find("#ask[open], #coding[open], #board input[type=text]") || (await catchUp()),
      true,
    );
    if (lastFault === find("#said").textContent) say("All is well again.");
  } catch (error) {
    fault = error.message;
    complain(error);
  }
  setTimeout(keepUp, server.isLearning ? POLL / 4 : POLL, fault);
}

find("#write").addEventListener("click", () => {
  say("Writing the report…");
  inTurn(async () => {
    say((await post("/report")).said);
    await catchUp();
  }).catch(complain);
});

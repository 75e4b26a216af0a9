// Saving, undoing and redoing. Each tab keeps its own steps, so it never takes back another tab's.

import { find, isTyping } from "../../report/scripts/elements.js";
import { catchUp, complain, inTurn, post, say, server, takeStatus } from "./server.js";

/** @type {{done: Step[], undone: Step[]}} */
const steps = { done: [], undone: [] };

export const lastStep = () => steps.done.at(-1);

function drawButtons() {
  for (const [id, step] of Object.entries({ undo: lastStep(), redo: steps.undone.at(-1) })) {
    Object.assign(find(`#${id}`), { ariaDisabled: String(!step), title: step?.words ?? "" });
  }
}

/** Sends an action and keeps its step. Call it inside `inTurn`. `stamp` is the digest of the files as the user saw them. */
export async function act(action, stamp = server.stamp) {
  const answer = await post("/do", { stamp, action });
  takeStatus(answer);
  say(answer.step.changes.length ? answer.step.words : "That changes nothing.");
  if (answer.step.changes.length) Object.assign(steps, { done: [...steps.done, answer.step], undone: [] });
  drawButtons();
}

/** Queues an action, and then redraws the page. */
export const save = (action, stamp = undefined) =>
  inTurn(async () => {
    await act(action, stamp);
    await catchUp();
  });

/** Undoes the last step. Call it inside `inTurn`. A step that fails to undo is kept, as the conflict may be resolved. */
export async function undoStep() {
  const step = lastStep();
  if (!step) return;
  const changes = step.changes.map((change) => ({ ...change, before: change.after, after: change.before }));
  await post("/replay", { changes });
  steps.undone.push(steps.done.pop());
  await after(`Undone: ${step.words}`);
}

async function redoStep() {
  const step = steps.undone.at(-1);
  if (!step) return;
  await post("/replay", { changes: step.changes });
  steps.done.push(steps.undone.pop());
  await after(`Done again: ${step.words}`);
}

async function after(words) {
  say(words);
  drawButtons();
  await catchUp();
}

const undo = () => inTurn(undoStep).catch(complain);
const redo = () => inTurn(redoStep).catch(complain);

drawButtons();
find("#undo").addEventListener("click", undo);
find("#redo").addEventListener("click", redo);
document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || isTyping(event) || find("dialog[open]")) return;
  const key = event.key.toLowerCase();
  if (key === "y" || (key === "z" && event.shiftKey)) redo();
  else if (key === "z") undo();
  else return;
  event.preventDefault();
});

// Talking to `shoal review`. Requests go one at a time, so that each is made on what the last one left.
const POLL = 2000;  // milliseconds
let [queue, shownView, waiting] = [Promise.resolve(), desk.view, 0];

function say(words, isFault = false) {
  Object.assign(find("#said"), { textContent: words }).classList.toggle("fault", isFault);
}

async function post(path, body = {}) {
  const response = await fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }).catch(() => {
    throw new Error("`shoal review` does not answer. All that it accepted is saved. Start it again to go on.");
  });
  if (response.ok) return response.json();
  const fault = new Error(await response.text());
  if (response.status === 409) await catchUp();
  throw fault;
}

function inTurn(work, isQuiet = false) {
  const mark = (step) => isQuiet || document.body.classList.toggle("busy", (waiting += step) > 0);
  mark(1);
  const done = queue.then(work).finally(() => mark(-1));
  queue = done.catch(() => {});
  return done;
}

function take({ run, said, ...status }) {
  if (status.trouble && status.trouble !== desk.trouble) say(status.trouble, true);
  if (said) say(said);
  desk = status;
  Object.assign(find("#undo"), { ariaDisabled: !desk.undo, title: desk.undo ?? "" });
  find("#learning").hidden = !desk.isLearning;
  if (!run) return;
  shownView = desk.view;
  const address = addressOf(state);
  data.runs[0] = run;
  follow(address, false);
  requestAnimationFrame(() => setTimeout(() => inTurn(drawBriefing, true).catch(complain)));
}

// It is out of sight while corrections are made, so it comes second. It is the server's markup, with every text escaped.
async function drawBriefing() {
  const { briefing, changes, run } = await post("/briefing");
  openRun((data.runs[0] = run));
  state.view = count(state);
  keepingFocus(() => drawAbout(state));
  const top = find("#clusters").getBoundingClientRect().top;
  find(".briefing").outerHTML = briefing;
  find("#changes")?.replaceChildren(find("#changes h2"), document.createRange().createContextualFragment(changes));
  if (top < innerHeight) scrollBy(0, find("#clusters").getBoundingClientRect().top - top);
}

// While texts are being coded, the model learns only when it is asked to.
const catchUp = async (learn = !find("#coding").open) => take(await post("/poll", { view: shownView, learn }));

async function change(path, body) {
  take(await post(path, { stamp: desk.stamp, ...body }));
  await catchUp();
}

const save = (action) => inTurn(() => change("/do", { action }));
const undo = () => (desk.undo ? inTurn(() => change("/undo")).catch(complain) : null);
const complain = (error) => say(error.message, true);

// What is changed elsewhere shows by itself, but not under an open question, which would then be about something else.
async function keepUp() {
  const isAsking = () => find("#ask").open || find("#coding").open;
  await inTurn(async () => {
    if (document.hidden || isAsking()) return;
    await catchUp();
    if (find("#said").dataset.lost === find("#said").textContent) say("All is well again.");
  }, true).catch((error) => (complain(error), (find("#said").dataset.lost = error.message)));
  setTimeout(keepUp, desk.isLearning ? POLL / 4 : POLL);
}

take(desk);
setTimeout(keepUp);
find("#undo").addEventListener("click", undo);
find("#write").addEventListener("click", () => {
  say("Writing the report…");
  inTurn(async () => (say((await post("/report")).said), await catchUp())).catch(complain);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.target.matches("input") || find("dialog[open]")) return;
  undo();
});

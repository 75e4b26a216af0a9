// Coding by keyboard. To teach, a text comes with its likely codes; to check, with none.
const PURPOSES = {
  teach: "These are the texts that the model can learn most from. They improve the codes, but say nothing of how far a count can be trusted.",
  check: "These are drawn at random, with the model’s guess hidden, and none can be skipped. They correct the counts, and give each a range.",
};
const LESSON = 10;  // texts, after which the model learns
const coding = { offer: null, ticked: new Set(), shown: [], skipped: [], accepted: 0, firstMargin: null };
const [sheet, codeFilter] = [find("#coding"), find("#code-filter")];
const mode = () => find("[name=mode]:checked").value;

function tick(id) {
  if (id === undefined) return;
  if (coding.ticked.delete(id)) return drawChoices();
  // A check must be able to show that texts have several codes after all.
  if (coding.offer.isOne && mode() === "teach") coding.ticked.clear();
  coding.ticked.add(id);
  codeFilter.value = "";
  drawChoices();
}

// The likely codes lead, and the others follow by name, so that their numbers stay the same while checking.
function drawChoices() {
  const { offer: { codes, likely, row }, ticked } = coding;
  const chances = new Map(likely.map(({ id, probability }) => [id, probability]));
  const others = [...codes.keys()].filter((id) => !chances.has(id)).sort((a, b) => collator.compare(codes[a], codes[b]));
  const typed = fold(codeFilter.value.trim());
  const found = [...chances.keys(), ...others].filter((id) => row !== null && fold(codes[id]).includes(typed));
  coding.shown = found.toSorted((a, b) => fold(codes[b]).startsWith(typed) - fold(codes[a]).startsWith(typed));
  find("#choices").replaceChildren(...coding.shown.map((id, place) => {
    const box = element("input", { type: "checkbox", checked: ticked.has(id), tabIndex: -1, onchange: () => (tick(id), narrow.matches || codeFilter.focus()) });
    const [key, chance] = [place < 9 && !typed ? place + 1 : "", chances.has(id) ? `${Math.round(100 * chances.get(id))}%` : ""];
    return element("li", {}, element("label", {}, element("kbd", {}, key), box, element("bdi", {}, codes[id]), element("small", {}, chance)));
  }));
  Object.assign(find("#accept"), { hidden: row === null, textContent: `Accept: ${[...ticked].map((id) => codes[id]).join("; ") || "no code"}` });
}

function drawMargins({ margins, drawn, coded, fewest, isOutdated }) {
  const checked = margins.filter(({ low }) => low !== null);
  const margin = Math.round(sum(checked.map(({ low, high }) => high - low)) / 2 / checked.length);
  if (checked.length) coding.firstMargin ??= { margin, drawn };
  const earlier = coding.firstMargin?.drawn < drawn ? ` With ${thousands(coding.firstMargin.drawn)}, it was ±${thousands(coding.firstMargin.margin)}.` : "";
  const standing = checked.length ? `The mean margin is ±${counted(margin, ...state.run.unit)}.${earlier}` : `The counts are unchecked until ${isOutdated ? "more of the newer texts" : fewest} are drawn.`;
  find("#progress").textContent = `${counted(coded, "text")} coded, ${state.run.people ? `with ${counted(drawn, ...state.run.unit)}` : `${thousands(drawn)} of them`} drawn at random. ${standing}`;
  const longest = Math.max(1, ...margins.map(({ count, high }) => high ?? count));
  const bar = (tag, from, to) => element(tag, { style: `left:${(100 * from) / longest}%;${to ? `width:${(100 * (to - from)) / longest}%` : ""}` });
  find("#margins").replaceChildren(element("tbody", {}, ...margins.map(({ code, count, low, high }) => {
    const figures = element("td", {}, thousands(count), element("small", {}, low === null ? "" : ` ${thousands(low)}–${thousands(high)}`));
    const range = element("td", { className: "range" }, low === null ? "" : bar("i", low, high), bar("b", count));
    return element("tr", {}, element("th", { scope: "row", dir: "auto", title: code }, code), figures, range);
  })));
}

async function nextText() {
  const offer = await post("/offer", { mode: mode(), skipped: coding.skipped });
  Object.assign(coding, { offer, ticked: new Set(offer.likely.filter((one) => one.predicted).map((one) => one.id)) });
  sheet.querySelector(".purpose").textContent = PURPOSES[mode()];
  sheet.querySelector("blockquote").textContent = offer.text ?? "No text is left to code.";
  [codeFilter.value, find("#skip").hidden, find("#skip-key").hidden] = ["", mode() === "check", mode() === "check"];
  drawChoices();
  find("#choices").scrollTop = 0;
  drawMargins(offer);
}

// A key that is pressed before the next text shows must not decide on it unseen.
function codingStep(work) {
  if (waiting) return;
  const fault = sheet.querySelector(".fault");
  fault.textContent = "";
  inTurn(async () => {
    try {
      await work();
    } finally {
      await nextText();
    }
  }).catch((error) => (fault.textContent = error.message));
  if (!narrow.matches) codeFilter.focus();
}

function accept() {
  const { offer, ticked } = coding;
  if (offer.row === null) return;
  codingStep(async () => {
    const action = { kind: "code_text", row: offer.row, codes: [...ticked].map((id) => offer.codes[id]), is_drawn: mode() === "check" };
    take(await post("/do", { stamp: desk.stamp, action }));
    if (++coding.accepted % LESSON === 0 && !action.is_drawn) await catchUp(true);
  });
}

const skip = () => mode() === "teach" && coding.offer.row !== null && codingStep(() => coding.skipped.push(coding.offer.row));
const uncode = () => coding.accepted && codingStep(async () => (await change("/undo"), coding.accepted--));

find("#open-coding").addEventListener("click", () => inTurn(nextText).then(() => ((coding.accepted = 0), sheet.showModal()), complain));
sheet.querySelector(".cancel").addEventListener("click", () => sheet.close());
sheet.addEventListener("change", ({ target }) => target.name === "mode" && inTurn(nextText).then(() => narrow.matches || codeFilter.focus(), complain));
sheet.addEventListener("click", ({ target }) => target.name === "mode" && !narrow.matches && codeFilter.focus());  // Even if it was chosen already.
codeFilter.addEventListener("input", drawChoices);
for (const [id, use] of Object.entries({ accept, skip, uncode })) find(`#${id}`).addEventListener("click", use);
codeFilter.addEventListener("keydown", (event) => {
  const [{ key }, isTyping, hasControl] = [event, codeFilter.value !== "", event.ctrlKey || event.metaKey];
  if (event.isComposing) return;
  if (key === "Enter") isTyping ? tick(coding.shown[0]) : event.repeat || accept();
  else if (key === "Escape" && isTyping) (codeFilter.value = ""), drawChoices();
  else if (isTyping) return;
  else if (/^[1-9]$/.test(key) && !hasControl) tick(coding.shown[key - 1]);
  else if (key === "ArrowRight") skip();
  else if (key === "z" && hasControl) uncode();
  else return;
  event.preventDefault();
});

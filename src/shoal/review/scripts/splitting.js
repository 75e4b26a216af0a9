// Splitting a cluster: words are proposed for each new part, and the user changes them until the parts are right.

import { element, find } from "../../report/scripts/elements.js";
import { counted } from "../../report/scripts/figures.js";
import { ask, field, hint, textBox, wordsIn } from "./dialog.js";
import { inTurn, isBusy, post } from "./server.js";
import { save } from "./steps.js";

const MAX_PARTS = 6;

/** @param {Cluster} cluster */
export function askSplit(cluster) {
  const counts = Array.from({ length: MAX_PARTS - 1 }, (_, place) => new Option(String(place + 2)));
  const [menu, cards] = [
    element("select", { name: "count" }, ...counts),
    element("div", { className: "parts" }, hint("Looking for words…")),
  ];
  const valuesOf = (name) => [...cards.querySelectorAll(`[name=${name}]`)].map((box) => box.value);
  const typedWords = () => valuesOf("words").map(wordsIn);
  let [tried, trying] = ["", Promise.resolve()];

  function makeCard(words, place) {
    const box = element("textarea", {
      name: "words",
      value: words.join(", "),
      rows: 3,
      dir: "auto",
      onchange: () => tryWords().catch(showFault),
    });
    // Enter shows what the words would do, and does not yet split.
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      box.onchange();
    });
    const name = textBox("name");
    name.addEventListener("input", () => name.toggleAttribute("data-typed", true));
    const fields = [field("Name", name), ...(place ? [field("Texts with any of these words", box)] : [])];
    return element("div", { className: "card" }, element("b", {}), ...fields, element("div", {}));
  }

  function show(parts) {
    parts.forEach(({ name, size, examples }, place) => {
      const card = cards.children[place];
      const box = card.querySelector("[name=name]");
      card.firstChild.textContent = `${place ? "A new cluster" : "What stays"}: ${counted(size, "text")}`;
      if (!box.hasAttribute("data-typed")) box.value = name;
      card.lastChild.replaceChildren(...examples.map((text) => element("q", { dir: "auto" }, text)));
    });
  }

  function showFault(error) {
    if (cards.isConnected) find("#ask .fault").textContent = error?.message ?? "";
  }

  async function propose() {
    const count = Number(menu.value);
    let parts = [cluster.size, 0].map((size) => ({ name: size ? cluster.name : "", size, examples: [], words: [] }));
    try {
      parts = await inTurn(() => post("/try-split", { cluster: cluster.id, count }));
      showFault(parts.length < count ? new Error(`Words tell only ${parts.length} groups apart.`) : null);
    } catch (error) {
      showFault(error);
    }
    cards.replaceChildren(...parts.map(({ words }, place) => makeCard(words, place)));
    show(parts);
    tried = parts[1].size ? JSON.stringify(typedWords()) : "";
  }

  async function tryWords() {
    const words = typedWords();
    if (JSON.stringify(words) === tried) return;
    show(await inTurn(() => post("/try-split", { cluster: cluster.id, words })));
    tried = JSON.stringify(words);
    showFault(null);
  }

  ask(`Split “${cluster.name}”`, "Split", [field("Into how many", menu), cards], async () => {
    if (isBusy() && !valuesOf("words").length) {
      await trying;
      throw new Error("Check these parts, and then press Split again.");
    }
    await trying;
    await tryWords(); // The names must be those of the words as they are now.
    const [name, ...names] = valuesOf("name").map((typed) => typed.trim() || null);
    const parts = typedWords().map((words, place) => ({ name: names[place], words }));
    await save({ kind: "split", cluster: cluster.id, name, parts });
  });
  menu.onchange = () => {
    trying = propose();
  };
  menu.onchange();
}

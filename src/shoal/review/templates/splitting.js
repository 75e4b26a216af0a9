// Splitting a cluster: words are proposed for each new part, and the user changes them until the parts are right.
function askSplit(cluster) {
  const [menu, cards] = [menuOf("count", [2, 3, 4, 5, 6].map((count) => [count, count])), element("div", { className: "parts" })];
  const valuesOf = (name) => [...cards.querySelectorAll(`[name=${name}]`)].map((box) => box.value);

  function makeCard(words, place) {
    const onchange = () => tryOut({ words: valuesOf("words").map(wordsIn) });
    const box = element("textarea", { name: "words", value: words.join(", "), required: true, rows: 3, dir: "auto", onchange });
    // Enter shows what the words would do, and does not yet split.
    box.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), box.onchange());
    const name = Object.assign(textBox("name", "", false), { oninput: () => (name.dataset.own = "yes") });
    const fields = [field("Name", name), ...(place ? [field("Texts with any of these words", box)] : [])];
    return element("div", { className: "card" }, element("b", {}), ...fields, element("div", {}));
  }

  function show(parts, isNew) {
    if (isNew) cards.replaceChildren(...parts.map(({ words }, place) => makeCard(words, place)));
    parts.forEach(({ name, size, examples }, place) => {
      const [card, box] = [cards.children[place], cards.children[place].querySelector("[name=name]")];
      card.firstChild.textContent = `${place ? "A new cluster" : "What stays"}: ${counted(size, "text")}`;
      if (!box.dataset.own) box.value = name;
      card.lastChild.replaceChildren(...examples.map((text) => element("q", { dir: "auto" }, text)));
    });
  }

  async function tryOut(wish) {
    const fault = find("#ask .fault");
    fault.textContent = "";
    try {
      const parts = await inTurn(() => post("/try-split", { cluster: cluster.id, ...wish }));
      show(parts, !wish.words);
      if (parts.length < wish.count) fault.textContent = `Words tell only ${parts.length} groups apart.`;
    } catch (error) {
      fault.textContent = error.message;
      if (!wish.words) show([cluster.size, 0].map((size) => ({ name: size ? cluster.name : "", size, examples: [], words: [] })), true);
    }
  }

  ask(`Split “${cluster.name}”`, "Split", [field("Into how many", menu), cards], () => {
    const [[name, ...names], words] = [valuesOf("name"), valuesOf("words")];
    return save({ kind: "split", cluster: cluster.id, name, parts: names.map((name, place) => ({ name, words: wordsIn(words[place]) })) });
  });
  (menu.onchange = () => tryOut({ count: Number(menu.value) }))();
}

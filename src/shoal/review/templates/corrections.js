// The tools for the selected cluster, theme or search, and for each text.
const field = (label, control) => element("label", {}, label, control);
const textBox = (name, value = "", required = true) => element("input", { name, value, required, dir: "auto", autocomplete: "off" });
const menuOf = (name, options) => element("select", { name }, ...options.map(([value, text]) => new Option(text, value)));

// `submit` gets the answers by name. If it fails, the question stays open and says why.
function ask(title, verb, fields, submit) {
  const [dialog, opener] = [find("#ask"), document.activeElement];
  const part = (selector) => dialog.querySelector(selector);
  [part("h3").textContent, part(".main").textContent, part(".fault").textContent] = [title, verb, ""];
  part(".fields").replaceChildren(...fields);
  let isSaving = false;
  part(".cancel").onclick = () => dialog.close();
  part("form").onsubmit = async (event) => {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
    } catch (error) {
      return void (part(".fault").textContent = error.message);
    } finally {
      isSaving = false;
    }
    dialog.close();
    (find(`#results [data-key="${opener.dataset.key}"]`) ?? find("#results h3")).focus({ preventScroll: true });
  };
  dialog.showModal();
  part("input")?.select();
}

// By theme, with the cluster's own theme first. Typing finds a name.
function clusterMenu(near, first = []) {
  const { run } = state;
  const menu = menuOf("cluster", first);
  for (const [theme, label] of run.themes.toSorted(([a], [b]) => (b === near?.theme) - (a === near?.theme))) {
    const own = run.clusters.filter((one) => one.theme === theme && one.id !== near?.id);
    if (own.length) menu.append(element("optgroup", { label }, ...own.map((one) => new Option(`${one.name} (${thousands(one.size)})`, one.id))));
  }
  return menu;
}

function askTheme(cluster) {
  const others = state.run.themes.filter(([id]) => id !== cluster.theme);
  const [menu, name] = [menuOf("theme", [...others, ["", "A new theme…"]]), field("Its name", textBox("name", "", false))];
  (menu.onchange = () => (name.hidden = menu.value !== ""))();
  ask(`Move “${cluster.name}”`, "Move", [field("To the theme", menu), name], ({ theme, name }) =>
    save({ kind: "move", cluster: cluster.id, ...(theme ? { theme } : { new_theme: name }) }));
}

function askCode(name, hint, more, action) {
  const fields = [field("Name", textBox("name", name)), field("What it covers (optional)", textBox("description", "", false)), ...more];
  ask("Make a code", "Make the code", [...fields, element("p", { className: "hint" }, hint)], (answers) =>
    save({ kind: "make_code", name: answers.name, description: answers.description, ...action(answers) }));
}

const wordsIn = (typed) => typed.split(",").map((word) => word.trim()).filter(Boolean);

function toolsFor({ run, selection }) {
  const [cluster, terms] = [run.byId.get(selection.cluster), termsOf(selection.q)];
  const rename = (old, action) => ask(`Rename “${old}”`, "Rename", [field("New name", textBox("name", old))], ({ name }) => save({ ...action, name }));
  const ofCluster = cluster && {
    Rename: () => rename(cluster.name, { kind: "rename_cluster", cluster: cluster.id }),
    Merge: () => ask(`Merge “${cluster.name}”`, "Merge", [field("Into the cluster", clusterMenu(cluster))], async (answers) => {
      await save({ kind: "merge", cluster: cluster.id, into: answers.cluster });
      select({ cluster: Number(answers.cluster) });
    }),
    Split: () => askSplit(cluster),
    Move: () => askTheme(cluster),
    [cluster.theme === null ? "Bring back" : "Set aside"]: () => save({ kind: "set_aside", cluster: cluster.id, aside: cluster.theme !== null }).catch(complain),
    "Make a code": () => askCode(cluster.name, "Its typical texts become the code’s examples.", [], () => ({ cluster: cluster.id })),
  };
  const rule = field("Keywords, separated by commas", textBox("keywords", keywordOf(selection.q)));
  const widen = element("label", { className: "choice" }, element("input", { type: "checkbox", name: "widen" }), "Let the model add texts that are like these");
  return {
    ...ofCluster,
    ...(selection.theme !== null && { "Rename the theme": () => rename(run.themeNames.get(selection.theme), { kind: "rename_theme", theme: selection.theme }) }),
    ...(terms.length && {
      "Make a code of the search": () => askCode(terms.join(" ").replaceAll("*", ""), "Every text with a keyword gets the code, whatever the other filters.", [rule, widen], ({ keywords, widen }) => ({ keywords: wordsIn(keywords), only_keywords: !widen })),
    }),
  };
}

drawers.push((state) => {
  const tools = Object.entries(toolsFor(state)).map(([label, use], place) => keyed(`tool-${place}`, button(label, use)));
  find("#tools").replaceChildren(...(tools.length ? tools : [element("small", {}, "To correct a cluster or a theme, select it.")]));
});

textTools.push((place) => {
  const { run, corpus } = state;
  const menu = () => clusterMenu(run.byId.get(run.assigned[place]), [["", "Set it aside"]]);
  const move = () => ask("Move this text", "Move", [element("q", { dir: "auto" }, corpus.texts[place].slice(0, 500)), field("To the cluster", menu())], ({ cluster }) =>
    save({ kind: "move_text", row: corpus.rows[place], to: cluster || null }));
  return keyed(`text-${place}`, button("Move", move, { ariaLabel: "Move this text" }));
});

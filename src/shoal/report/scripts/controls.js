// The controls that change the selection, and the line that says what it is.

import { button, collator, element, find, isTyping, narrow } from "./elements.js";
import { counted, hasShare, percent, thousands } from "./figures.js";
import { stampName } from "./periods.js";
import { ASIDE, answersIn, QUOTES } from "./rules.js";
import { clausesOf } from "./search.js";
import { data, drawers, NOTHING, openRun, select, state } from "./selection.js";

export const TONE_NAMES = { negative: "Complaints", neutral: "Neutral", positive: "Praise" };
const CODER_NAMES = { people: "Coded by people", model: "Coded by the model" };
const MAX_VALUES = 500; // in a menu
export const clusterName = (run, id) =>
  run.byId.get(id)?.name ?? (id === ASIDE ? "set aside" : id < 0 ? "no cluster" : `cluster ${id}`);

function fillMenu(menu, all, options) {
  menu.replaceChildren(new Option(all, ""), ...options.map(([value, name]) => new Option(name, value)));
  menu.hidden = !options.length;
  return menu;
}

function valueMenu({ name, values, places }) {
  const [sizes, answers] = [new Map(), values.map(answersIn)];
  for (const place of places) for (const one of answers[place]) sizes.set(one, (sizes.get(one) ?? 0) + 1);
  const commonest = [...sizes.keys()].sort((a, b) => sizes.get(b) - sizes.get(a)).slice(0, MAX_VALUES);
  const order = (a, b) => Number(a) - Number(b) || collator.compare(a, b);
  const menu = element("select", {
    name,
    ariaLabel: name,
    onchange: () => select({ by: { ...state.selection.by, [name]: menu.value } }),
  });
  return fillMenu(
    menu,
    `${name}: any`,
    commonest.sort(order).map((value) => [value, value]),
  );
}

/** @param {State} state */
function fillControls({ run, corpus }) {
  if (find("#run")) find("#run").selectedIndex = data.runs.indexOf(run);
  fillMenu(find("#theme"), "All themes", run.themes);
  fillMenu(find("#code"), "Any code", run.codes);
  fillMenu(find("#point"), "Any point", run.said);
  fillMenu(find("#coded"), "Coded by anybody", run.byPeople?.size ? Object.entries(CODER_NAMES) : []);
  fillMenu(find("#tone"), "Any tone", run.hasTone ? Object.entries(TONE_NAMES) : []);
  if (find("#by").corpus !== corpus)
    Object.assign(find("#by"), { corpus }).replaceChildren(...corpus.columns.map(valueMenu));
  find("#period").hidden = !corpus.times;
  find("#coverage").textContent = coverage(run, corpus);
}

/**
 * The sentences on how much of the corpus and of the clusters the page holds.
 * @param {Run} run
 * @param {Corpus} corpus
 */
function coverage(run, { texts, total, cut }) {
  const held =
    texts.length < total
      ? `a random sample of ${thousands(texts.length)} of the ${thousands(total)} texts`
      : "every text";
  const sentences = [
    QUOTES
      ? `This page holds ${held}${cut ? `, up to ${thousands(cut)} characters of each` : ""}.`
      : "This page holds no texts, so it selects only by theme, cluster, name and keyword.",
    run.clusters.length < run.found && `Only the largest ${counted(run.clusters.length, "cluster")} fit on this page.`,
    run.abridged && "Examples and keywords are cut to keep the page small.",
  ];
  return sentences.filter(Boolean).join(" ");
}

/**
 * Each part of the selection: its words, and the change that takes it away.
 * @param {State} state
 * @returns {any[]}
 */
export function criteria({ run, selection: { q, theme, cluster, code, point, coded, tone, main, by, from, to } }) {
  const span =
    from === to
      ? from && stampName(from)
      : [from && `from ${stampName(from)}`, to && `to ${stampName(to)}`].filter(Boolean).join(" ");
  return [
    theme !== null && [`Theme: ${run.themeNames.get(theme)}`, { theme: null }],
    cluster !== null && [
      cluster === ASIDE ? "Set aside, or in no cluster" : `Cluster: ${clusterName(run, cluster)}`,
      { cluster: null },
    ],
    main && ["Mainly about it", { main: false }],
    code !== null && [`Code: ${run.codeNames.get(code)}`, { code: null }],
    coded && [CODER_NAMES[coded], { coded: null }],
    point !== null && [`Point: ${run.pointNames.get(point)}`, { point: null }],
    clausesOf(q).length && [`Search: ${q.trim()}`, { q: "" }],
    tone && [TONE_NAMES[tone], { tone: null }],
    ...Object.entries(by).map(([name, value]) => [`${name}: ${value}`, { by: { ...by, [name]: null } }]),
    span && [span, { from: null, to: null }],
  ].filter(Boolean);
}

// Names the base of the shares, such as "all texts", to follow the word "of".
export function wholeName({ run, selection, view }) {
  return view.isWithin
    ? `those with ${Object.entries(selection.by)
        .map((pair) => pair.join(" "))
        .join(" and ")}`
    : `all ${run.unit[1]}`;
}

// The selected code's estimate in words, if any. It differs from the number of texts given the code, which gets no share.
export const estimateOf = ({ run, selection }) => run.codes.find(([id]) => id === selection.code)?.[2];

/**
 * The line that says how many are selected, and their share.
 * @param {State} state
 */
function status(state) {
  const { run, selection, view } = state;
  if (!view.total) return counted(view.chosen.length, "cluster");
  const written = run.people && !view.chosen && view.texts.length ? ` (${counted(view.texts.length, "text")})` : "";
  const people = `${counted(view.total.count, ...run.unit)}${written}${view.isOfSample ? " in the sample" : ""}`;
  if (!view.isNarrowed) return `${people} in ${counted(run.found, "cluster")}`;
  const isCounted = selection.cluster !== ASIDE && run.byId.get(selection.cluster)?.theme !== null;
  if (!isCounted)
    return `${counted(view.chosen ? view.total.count : view.texts.length, "text")}${view.isOfSample ? " in the sample" : ""}`;
  if (estimateOf(state)) return `${people} given this code`;
  if (!hasShare(view.total) || view.total.count === view.total.base) return people;
  const whole = `${wholeName(state)}${selection.from || selection.to ? " in that period" : ""}`;
  return `${people}, ${view.isOfSample ? "about " : ""}${percent(view.total.share)} of ${whole}${run.isWeighted ? ", weighted" : ""}`;
}

let filledFor = null;
drawers.push(({ run, selection, view }) => {
  if (filledFor !== run) fillControls(state);
  filledFor = run;
  if (find("#search").value !== selection.q) find("#search").value = selection.q;
  for (const key of ["theme", "code", "point", "coded", "tone"]) find(`#${key}`).value = selection[key] ?? "";
  for (const menu of find("#by").children) menu.value = selection.by[menu.name] ?? "";
  for (const key of ["from", "to"]) {
    const day = selection[key]?.slice(0, 10) ?? "";
    if (find(`#${key}`).value !== day) find(`#${key}`).value = day;
  }
  const chip = ([words, change]) =>
    button(element("bdi", {}, words), () => select(change), { className: "chip", ariaLabel: `Remove ${words}` });
  find("#chips").replaceChildren(...criteria(state).map(chip));
  find("#status").textContent = status(state);
  find("#clear").hidden = !view.isNarrowed;
  find(".explorer").classList.toggle("narrowed", view.isNarrowed);
});

const chosenId = ({ target }) => (target.value ? Number(target.value) : null);
find("#run")?.addEventListener("change", ({ target }) => {
  openRun(data.runs[target.selectedIndex]);
  select(NOTHING);
});
find("#search").addEventListener("input", ({ target }) => {
  select({ q: target.value });
  if (target.getBoundingClientRect().top > (narrow.matches ? 0 : innerHeight / 3))
    find("#clusters .controls").scrollIntoView();
});
find("#theme").addEventListener("change", (event) => select({ theme: chosenId(event), cluster: null }));
for (const key of ["code", "point"])
  find(`#${key}`).addEventListener("change", (event) => select({ [key]: chosenId(event) }));
for (const key of ["coded", "tone", "from", "to"])
  find(`#${key}`).addEventListener("change", ({ target }) => select({ [key]: target.value }));
find("#unfold").addEventListener("click", ({ target }) => {
  target.ariaExpanded = target.ariaExpanded !== "true";
});
find("#clear").addEventListener("click", () => select(NOTHING));
document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || find("dialog[open]")) return;
  if (event.key === "Escape" && state.view.isNarrowed) select(NOTHING);
  if (event.key !== "/" || (isTyping(event) && !find("select:focus"))) return;
  event.preventDefault();
  find("#clusters .controls").scrollIntoView();
  find("#search").focus({ preventScroll: true });
});

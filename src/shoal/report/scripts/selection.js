// Holds the selection that every part of the explorer draws, and keeps it in step with the URL.

import { count } from "./counts.js";
import { colourOf, find, GREY, keepingFocus, narrow } from "./elements.js";
import { minutesOf, periodsOf } from "./periods.js";
import { ASIDE, answersIn, OTHER, QUOTES, TONES } from "./rules.js";

/** @type {{corpora: Corpus[], runs: Run[]}} */
export const data = JSON.parse(find("#cluster-data").textContent);
for (const steps of data.corpora.flatMap((corpus) => [corpus.rows, corpus.times])) {
  // Rows and times arrive delta-encoded.
  let last = 0;
  for (const [place, step] of steps?.entries() ?? []) {
    last += step ?? 0;
    if (step !== null) steps[place] = last;
  }
}
/** @type {Choice} */
export const NOTHING = {
  q: "",
  theme: null,
  cluster: null,
  code: null,
  point: null,
  coded: null,
  tone: null,
  main: false,
  by: {},
  from: null,
  to: null,
};
/** @type {State} */
export const state = { run: null, corpus: null, selection: NOTHING, view: null };
/** @type {((state: State, isNew: boolean) => void)[]} The redraw callbacks. `isNew` is false if only the data changed. */
export const drawers = [];

/**
 * Makes a run the current one, and builds its lookup tables the first time.
 * @param {Run} run
 */
export function openRun(run) {
  const corpus = data.corpora.find((one) => one.name === run.corpus);
  Object.assign(state, { run, corpus });
  if (run.byId) return;
  run.byId = new Map(run.clusters.map((cluster) => [cluster.id, cluster]));
  const namesOf = (groups) => new Map(groups.map(([id, name]) => [id, name]));
  [run.themeNames, run.codeNames, run.pointNames] = [run.themes, run.codes, run.said].map(namesOf);
  run.byPeople &&= new Set(run.byPeople);
  [run.named, run.onlyCoded] = [new Map(run.named), new Set(run.onlyCoded)];
  run.byPerson = [...(QUOTES ? run.assigned.keys() : [])];
  if (run.people) run.byPerson.sort((a, b) => (run.people[a] ?? -1) - (run.people[b] ?? -1));
  for (const cluster of run.clusters) cluster.colour = cluster.theme === null ? GREY : colourOf(cluster.id);
  [run.mentionsOf, run.codesOf, run.pointsOf] = [run.mentions, run.coded, run.makes].map((triples = []) => {
    const lists = Array(run.assigned.length);
    for (let at = 0; at < triples.length; at += 3) {
      lists[triples[at]] ??= [];
      lists[triples[at]].push({ id: triples[at + 1], tone: TONES[triples[at + 2] - 1] });
    }
    return lists;
  });
  if (!run.timeline) return;
  run.edges = [...run.timeline.axis, run.timeline.end].map((stamp) => minutesOf(stamp));
  if (!corpus.times) return;
  corpus.periods ??= {};
  corpus.periods[run.edges.join()] ??= periodsOf(corpus.times, run.edges);
  run.periods = corpus.periods[run.edges.join()];
}

// The wanted selection, less anything that the run lacks. A URL may be older than the page.
function known(wanted, { run, corpus }) {
  const among = (value, values) => (values.has(value) ? value : null);
  const stamp = (value) =>
    corpus.times && /^\d{4}-\d\d-\d\d(T\d\d:\d\d)?$/.test(value) && !Number.isNaN(minutesOf(value)) ? value : null;
  const [theme, cluster] = [
    among(wanted.theme, run.themeNames),
    QUOTES && wanted.cluster === ASIDE ? ASIDE : among(wanted.cluster, run.byId),
  ];
  const by = Object.entries(wanted.by).filter(([name, value]) =>
    corpus.columns.some(
      (one) =>
        one.name === name &&
        (one.values.flatMap(answersIn).includes(value) || (value === OTHER && run.named.has(name))),
    ),
  );
  return {
    q: wanted.q,
    theme: cluster === null || run.byId.get(cluster)?.theme === theme ? theme : null,
    cluster,
    code: among(wanted.code, run.codeNames),
    point: among(wanted.point, run.pointNames),
    coded: among(wanted.coded, new Set(run.byPeople?.size ? ["people", "model"] : [])),
    tone: among(wanted.tone, new Set(run.hasTone ? TONES : [])),
    main: Boolean(wanted.main && run.mentions && (cluster ?? theme ?? ASIDE) !== ASIDE),
    by: Object.fromEntries(by),
    from: stamp(wanted.from),
    to: stamp(wanted.to),
  };
}

// The URL fragment for a selection. A code is given by name, as its number changes with the codebook.
export function addressOf({ run, selection: { by, code, ...plain } }) {
  const pairs = [
    ["run", data.runs.length > 1 && run.name],
    ["code", run.codeNames.get(code)],
    ...Object.entries(plain),
    ...Object.entries(by).map(([name, value]) => [`by.${name}`, value]),
  ];
  return `#clusters?${new URLSearchParams(pairs.filter(([, value]) => value || value === 0))}`;
}

// Draws the selection in a URL fragment.
export function follow(address, isNew = true) {
  const given = new URLSearchParams(address.replace(/^#clusters\?/, ""));
  const number = (key) => (given.get(key) ? Number(given.get(key)) : null);
  openRun(data.runs.find((run) => run.name === given.get("run")) ?? data.runs[0]);
  const by = [...given].filter(([key]) => key.startsWith("by.")).map(([key, value]) => [key.slice(3), value]);
  const code = state.run.codes.find(([, name]) => name === given.get("code"))?.[0];
  draw(
    {
      ...NOTHING,
      ...Object.fromEntries(given),
      theme: number("theme"),
      cluster: number("cluster"),
      point: number("point"),
      code,
      by: Object.fromEntries(by),
    },
    isNew,
  );
}

function draw(wanted, isNew) {
  state.selection = known(wanted, state);
  state.view = count(state);
  keepingFocus(() => {
    for (const drawer of drawers) drawer(state, isNew);
  });
}

// Changes the selection and the URL. Further typing in the search box adds no entry to the browser's history.
export function select(changes) {
  const isTypingOn = state.selection.q && changes.q;
  draw({ ...state.selection, ...changes }, true);
  if (addressOf(state) !== location.hash)
    history[isTypingOn ? "replaceState" : "pushState"](null, "", addressOf(state));
}

export function showTexts() {
  find(narrow.matches ? "#selection" : "#clusters .controls").scrollIntoView();
  find("#results h3").focus({ preventScroll: true });
}

// Changes the selection and, on a phone, scrolls to the texts, which are out of sight of the list and the map.
export function selectAndShow(changes) {
  select(changes);
  if (narrow.matches && state.view.isNarrowed) showTexts();
}

// Draws the selection in the URL, and starts to follow links and the back button.
export function start() {
  const isSelection = (hash) => hash.startsWith("#clusters?");
  follow(isSelection(location.hash) ? location.hash : "");
  if (isSelection(location.hash)) {
    history.scrollRestoration = "manual";
    showTexts();
  }
  addEventListener("popstate", () => (isSelection(location.hash) || !location.hash) && follow(location.hash));
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const [address, target] = [link.getAttribute("href"), document.getElementById(link.getAttribute("href").slice(1))];
    event.preventDefault(); // A jump within the page must not take the selection out of the address.
    if (isSelection(address)) {
      follow(address);
      select({});
      showTexts();
    } else if (target) {
      if (target.tabIndex < 0) target.tabIndex = -1;
      target.scrollIntoView();
      target.focus({ preventScroll: true });
    }
  });
}

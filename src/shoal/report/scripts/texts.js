// The selected texts, a page at a time.

import { clusterName, criteria, estimateOf } from "./controls.js";
import { button, element, find, GREY, keyed, narrow } from "./elements.js";
import { aboutCluster } from "./examples.js";
import { thousands } from "./figures.js";
import { timeName } from "./periods.js";
import { ASIDE, QUOTES } from "./rules.js";
import { clausesOf, highlight } from "./search.js";
import { drawers, select, state } from "./selection.js";

const PAGE = 50;
/** @type {((place: number) => Node)[]} Each makes a control for a text. */
export const textControls = [];
let [page, ordered] = [0, []];

/** The places of the selected texts, in the order in which they are listed. */
export const listedTexts = () => ordered;

/**
 * Sorts the selected texts in the order that the reader chose.
 * @param {State} state
 */
function inOrder({ run, corpus, selection, view }) {
  const isPassing = (place) => selection.cluster !== null && run.assigned[place] !== selection.cluster;
  const [rank, time] = [
    (place) => (run.ranks?.[place] ?? 0) + 1000 * Number(isPassing(place)),
    (place, none) => corpus.times[place] ?? none,
  ];
  const compare = {
    typical: (a, b) => rank(a) - rank(b),
    borderline: (a, b) => rank(b) - rank(a),
    newest: (a, b) => time(b, -1e12) - time(a, -1e12),
    oldest: (a, b) => time(a, 1e12) - time(b, 1e12),
  }[find("#order").value];
  if (!compare) return view.texts;
  const sorted = view.texts.toSorted(compare);
  if (["newest", "oldest"].includes(find("#order").value)) return sorted;
  // Duplicates go last, so that a text that was sent a hundred times does not fill the first two pages.
  const [seen, firsts, copies] = [new Set(), [], []];
  for (const place of sorted) (seen.size < seen.add(corpus.texts[place]).size ? firsts : copies).push(place);
  return firsts.concat(copies);
}

// The tone to show for a text: the selected tone, or else its tone towards the selected cluster or its own.
export const toneOf = (run, place) =>
  state.selection.tone ??
  (state.selection.point === null ? run.mentionsOf : [])[place]?.find(
    (one) => one.id === (state.selection.cluster ?? run.assigned[place]),
  )?.tone;
export const codesOf = (run, place) => (run.codesOf[place] ?? []).map((one) => run.codeNames.get(one.id));

function drawText(place) {
  const { run, corpus, selection, view } = state;
  const [id, time] = [run.assigned[place], corpus.times?.[place] ?? null];
  const facts = [
    (id < 0 || id !== selection.cluster) && clusterName(run, id),
    time !== null && timeName(time),
    ...corpus.columns.map(({ name, values, places }) => `${name}: ${values[places[place]]}`),
    { negative: "complaint", positive: "praise" }[toneOf(run, place)],
    run.byPeople?.has(place) && "coded by a person",
  ];
  const details = facts.filter(Boolean).flatMap((fact, at) => [at ? " · " : "", element("bdi", {}, fact)]);
  const codes = codesOf(run, place).flatMap((name) => [" ", element("bdi", { className: "code" }, name)]);
  const text = element("p", { dir: "auto" }, ...highlight(corpus.texts[place], view.patterns));
  const item = element(
    "li",
    {},
    text,
    element("small", {}, ...details, ...codes),
    ...textControls.map((tool) => tool(place)),
  );
  item.style.setProperty("--colour", run.byId.get(id)?.colour ?? GREY);
  return item;
}

function turnTo(wanted) {
  const pages = Math.ceil(ordered.length / PAGE);
  page = Math.max(0, Math.min(wanted, pages - 1));
  const shown = ordered.slice(page * PAGE, (page + 1) * PAGE);
  find("#texts").replaceChildren(...shown.map(drawText));
  const sample = state.corpus.texts.length < state.corpus.total ? " in the sample" : "";
  find("#pager output").textContent =
    `${thousands(page * PAGE + 1)} to ${thousands(page * PAGE + shown.length)} of ${thousands(ordered.length)}${sample}`;
  find("#pager").hidden = !shown.length;
  // A button that is truly disabled would lose the focus.
  [find("#earlier").ariaDisabled, find("#later").ariaDisabled] = [page === 0, page >= pages - 1];
}

/**
 * The hints above the texts, some with a button that changes the selection.
 * @param {State} state
 */
function remarks({ run, selection, view }) {
  const [terms, group] = [clausesOf(selection.q).flat(), run.byId.has(selection.cluster) || selection.theme !== null];
  const note = (...parts) => element("p", { className: "hint" }, ...parts);
  const offer = (key, label, changes) =>
    keyed(
      key,
      button(label, () => select(changes)),
    );
  const isEmpty = QUOTES && !view.total?.count;
  const canWiden = isEmpty && terms.length && /[\p{L}\p{N}]$/u.test(selection.q);
  return [
    isEmpty &&
      note("No text matches. ", canWiden ? offer("start", `Try ${terms.at(-1)}*`, { q: `${selection.q}*` }) : ""),
    view.apart &&
      view.isNarrowed &&
      note(
        `${thousands(view.apart)} more ${view.apart > 1 ? "are" : "is"} set aside, or in no cluster. `,
        offer("apart", "Show", { cluster: ASIDE }),
      ),
    view.apart &&
      !view.isNarrowed &&
      note(offer("apart", `Show the ${thousands(view.apart)} set aside, or in no cluster`, { cluster: ASIDE })),
    group &&
      run.mentions?.length &&
      note(
        offer(
          "main",
          selection.main ? "Add the texts that mention it in passing" : "Show only the texts that are mainly about it",
          { main: !selection.main },
        ),
      ),
    estimateOf(state) &&
      note(
        `These texts have been given the code. Checks show that the model misses some and adds others, so the briefing gives an estimate${criteria(state).length > 1 ? " instead" : `: ${estimateOf(state)}`}.`,
      ),
    !QUOTES && note("This page quotes no texts."),
  ].filter(Boolean);
}

/** @param {State} state */
export function drawAbout({ run, selection }) {
  const cluster = run.byId.get(selection.cluster);
  find("#about").replaceChildren(
    ...(cluster ? aboutCluster(cluster, criteria(state).length > 1 + Number(selection.theme !== null)) : []),
    ...remarks(state),
  );
}

let orderedFor = null;
drawers.push(({ run, corpus, selection, view }, isNew) => {
  if (orderedFor !== corpus.name + run.name) {
    orderedFor = corpus.name + run.name;
    const orders = [
      run.ranks && ["typical", "Typical first"],
      run.ranks && ["borderline", "Least typical first"],
      corpus.times && ["newest", "Newest first"],
      corpus.times && ["oldest", "Oldest first"],
      ["rows", "In file order"],
    ];
    find("#order").replaceChildren(...orders.filter(Boolean).map(([value, name]) => new Option(name, value)));
  }
  const [cluster, top] = [run.byId.get(selection.cluster), find("#results .scroll").scrollTop];
  find("#results h3").textContent =
    run.pointNames.get(selection.point) ??
    cluster?.name ??
    run.themeNames.get(selection.theme) ??
    run.codeNames.get(selection.code) ??
    (view.isNarrowed ? "Selected texts" : "All texts");
  find("#order").hidden = !QUOTES;
  drawAbout(state);
  ordered = inOrder(state);
  turnTo(isNew ? 0 : page);
  find("#results .scroll").scrollTop = isNew ? 0 : top;
});

function turnAndShow(wanted) {
  turnTo(wanted);
  find("#results .scroll").scrollTop = 0;
  if (narrow.matches) find("#results").scrollIntoView();
}

find("#order").addEventListener("change", () => {
  ordered = inOrder(state);
  turnAndShow(0);
});
for (const [id, step] of Object.entries({ "#earlier": -1, "#later": 1 })) {
  find(id).addEventListener("click", ({ target }) => target.ariaDisabled === "true" || turnAndShow(page + step));
}

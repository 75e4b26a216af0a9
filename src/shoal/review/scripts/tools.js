// The explorer's tools. They act on what it shows: the ticked texts, or else all the selected ones.

import { criteria } from "../../report/scripts/controls.js";
import { element, find, keyed } from "../../report/scripts/elements.js";
import { counted, sum } from "../../report/scripts/figures.js";
import { ASIDE } from "../../report/scripts/rules.js";
import { clausesOf, keywordsOf } from "../../report/scripts/search.js";
import { drawers, select, state } from "../../report/scripts/selection.js";
import { textControls } from "../../report/scripts/texts.js";
import { askCode } from "./codebook.js";
import { askCodes } from "./coding.js";
import { ask, clusterMenu, field, hint, textBox, toneMenu, toolButton, withNew } from "./dialog.js";
import { askMove, askName, askTone, merge, setAside } from "./groups.js";
import { askSplit } from "./splitting.js";
import { save } from "./steps.js";

const ticked = new Set(); // the indices of the ticked texts

/**
 * The selected cluster, theme or point, if nothing else narrows the selection. Only then are its tools offered.
 * @param {State} state
 * @returns {Item | null}
 */
function soleGroup({ run, selection: { cluster, theme, point }, view }) {
  const others = criteria(state).filter(
    ([, change]) => !("main" in change) && !(cluster !== null && "theme" in change),
  );
  if (others.length !== 1 || ticked.size) return null;
  if (run.byId.has(cluster))
    return { kind: "cluster", id: cluster, name: run.byId.get(cluster).name, size: run.byId.get(cluster).size };
  if (point !== null) return { kind: "point", id: point, name: run.pointNames.get(point), size: view.texts.length };
  return theme === null
    ? null
    : {
        kind: "theme",
        id: theme,
        name: run.themeNames.get(theme),
        size: sum(run.clusters.filter((one) => one.theme === theme).map((one) => one.size)),
      };
}

/** @param {Item} item */
function groupTools(item) {
  const { kind, id } = item;
  const cluster = kind === "cluster" && state.run.byId.get(id);
  const isAside = cluster && cluster.theme === null;
  return {
    Rename: () => askName(item),
    Merge: () => merge([item], (into) => select({ theme: null, [kind]: into })),
    Split: cluster && (() => askSplit(cluster)),
    Move: cluster && (() => askMove([item])),
    Tone: kind === "point" && state.run.hasTone && (() => askTone([item])),
    [isAside ? "Bring back" : "Set aside"]: () => setAside([item], !isAside),
    "Make a code":
      cluster &&
      (() =>
        askCode(
          { name: item.name, theme: state.run.themeNames.get(cluster.theme) },
          { kind: "make_code", cluster: id },
          "Its typical texts become the code’s examples.",
        )),
  };
}

/** A hint on these texts' duplicates outside the selection, if there are any, since an edit applies to them too. */
function copiesOf(places) {
  const { texts } = state.corpus;
  const chosen = new Set(places.map((place) => texts[place]));
  const copies = texts.filter((text) => chosen.has(text)).length - places.length;
  return copies
    ? [
        hint(
          `This also holds for ${counted(copies, "copy", "copies")} of ${places.length > 1 ? "them" : "it"}, outside this selection.`,
        ),
      ]
    : [];
}

/** @param {number[]} places */
function textTools(places) {
  const { run, corpus, selection } = state;
  const [rows, texts] = [() => places.map((place) => corpus.rows[place]), counted(places.length, "text")];
  const quoted = places.length === 1 ? [element("q", { dir: "auto" }, corpus.texts[places[0]].slice(0, 500))] : [];
  const change = async (action) => {
    await save({ ...action, rows: rows() });
    ticked.clear();
    select({});
  };
  const question = (title, verb, fields, action) =>
    ask(title, verb, [...quoted, ...fields, ...copiesOf(places)], (answers) => change(action(answers)));
  const aside = { kind: "set_texts_aside", aside: selection.cluster !== ASIDE };
  const verb = aside.aside ? "Set aside" : "Bring back";
  const near = places.length === 1 ? run.byId.get(run.assigned[places[0]]) : undefined;
  return {
    Move: () =>
      question(
        `Move ${texts}`,
        "Move",
        withNew(clusterMenu(near), "To the cluster", "A new cluster…"),
        ({ cluster, name }) => ({
          kind: "move_texts",
          ...(cluster === "new" ? { new_cluster: name } : { to: cluster }),
        }),
      ),
    "New cluster": () =>
      question(`Make a cluster of ${texts}`, "Make the cluster", [field("Its name", textBox("name"))], ({ name }) => ({
        kind: "move_texts",
        new_cluster: name,
      })),
    [verb]: () => (copiesOf(places).length ? question(`${verb} ${texts}`, verb, [], () => aside) : change(aside)),
    Tone:
      run.hasTone &&
      (() =>
        question(`The tone of ${texts}`, "Change", [field("It is", toneMenu())], ({ tone }) => ({
          kind: "text_tone",
          tone,
        }))),
  };
}

function askCodeOfSearch() {
  const { q } = state.selection;
  const code = {
    name: clausesOf(q).flat().join(" ").replaceAll("*", ""),
    keywords: keywordsOf(q),
    only_keywords: true,
  };
  askCode(code, { kind: "make_code" }, "Every text with a keyword gets the code, whatever the other filters.");
}

function toolRow(name, lead, tools) {
  const buttons = Object.entries(tools)
    .filter(([, use]) => use)
    .map(([label, use], place) => keyed(`${name}-${place}`, toolButton(label, use)));
  return element("div", { className: `${name}-tools` }, element("b", {}, lead), ...buttons);
}

function drawTools() {
  const { selection, view } = state;
  const [group, places, rows] = [soleGroup(state), ticked.size ? [...ticked] : view.texts, []];
  if (group) {
    const texts = group.kind === "point" ? "" : `, with the ${counted(group.size, "text")} mainly about it`;
    rows.push(toolRow("group", `The ${group.kind}${texts}:`, groupTools(group)));
  }
  if (places.length && (ticked.size || view.isNarrowed) && group?.kind !== "cluster") {
    const ofSearch = !ticked.size && clausesOf(selection.q).length > 0 && askCodeOfSearch;
    const lead = `${counted(places.length, "text")} ${ticked.size ? "ticked" : "shown"}:`;
    rows.push(toolRow("text", lead, { ...textTools(places), "Make a code of the search": ofSearch }));
  }
  find("#tools").replaceChildren(
    ...(rows.length ? rows : [element("small", {}, "To correct texts, search or filter them, or tick some.")]),
  );
}

drawers.unshift(({ view }, isNew) => {
  const shown = new Set(isNew || !ticked.size ? [] : view.texts);
  for (const place of [...ticked].filter((one) => !shown.has(one))) ticked.delete(place);
});
drawers.push(drawTools);

textControls.push((place) => {
  const onchange = () => {
    if (!ticked.delete(place)) ticked.add(place);
    drawTools();
  };
  const tick = keyed(
    `tick-${place}`,
    element("input", { type: "checkbox", checked: ticked.has(place), onchange, ariaLabel: "Tick this text" }),
  );
  const move = keyed(
    `move-${place}`,
    toolButton("Move", () => textTools([place]).Move(), { ariaLabel: "Move this text" }),
  );
  const code = keyed(
    `code-${place}`,
    toolButton("Codes", () => askCodes(state.corpus.rows[place]), { ariaLabel: "Code this text" }),
  );
  return element("span", { className: "text-controls" }, tick, move, ...(state.run.codes.length ? [code] : []));
});

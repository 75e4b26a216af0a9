// What can be done to themes, clusters and points. The board and the explorer both offer these.

import { counted } from "../../report/scripts/figures.js";
import { select, state } from "../../report/scripts/selection.js";
import { ask, clusterMenu, field, menuOf, textBox, toneMenu, withNew } from "./dialog.js";
import { save } from "./steps.js";

/**
 * Names items for a message: one by its name, and several by their number.
 * @param {Item[]} items
 */
export const spell = (items) =>
  items.length === 1
    ? `“${items[0].name}”`
    : counted(items.length, items.every((one) => one.kind === items[0].kind) ? items[0].kind : "item");

/** @param {Item[]} items Themes and clusters. */
export const clustersIn = (items) =>
  state.run.clusters.filter((cluster) =>
    items.some(({ kind, id }) => id === (kind === "theme" ? cluster.theme : cluster.id)),
  );

const idsOf = (groups) => groups.map(({ id }) => id);

/** @param {Item} item */
export const rename = ({ kind, id }, name) =>
  save(kind === "theme" ? { kind: "rename_theme", id, name } : { kind: "rename", of: kind, id, name });

/** @param {Item} item */
export function askName(item) {
  ask(`Rename ${spell([item])}`, "Rename", [field("New name", textBox("name", item.name))], async ({ name }) => {
    await rename(item, name);
    if (item.kind === "theme") select({ theme: state.run.themes.find(([, own]) => own === name.trim())?.[0] ?? null });
  });
}

/** @param {Item[]} items */
export const moveTo = (items, target) => save({ kind: "move", clusters: idsOf(clustersIn(items)), ...target });

/** @param {Item[]} items */
export function askMove(items) {
  const homes = new Set(clustersIn(items).map((cluster) => cluster.theme));
  const menu = menuOf(
    "theme",
    state.run.themes.filter(([id]) => homes.size > 1 || !homes.has(id)),
  );
  ask(`Move ${spell(items)}`, "Move", withNew(menu, "To the theme", "A new theme…"), ({ theme, name }) =>
    moveTo(items, theme === "new" ? { new_theme: name } : { theme }),
  );
}

/** @param {Item[]} items */
export function askNewTheme(items) {
  ask(`Make a theme of ${spell(items)}`, "Make the theme", [field("Its name", textBox("name"))], ({ name }) =>
    moveTo(items, { new_theme: name }),
  );
}

/**
 * Merges several items into the largest of them. For a single item, it asks what to merge it into.
 * @param {Item[]} items All of one kind.
 */
export async function merge(items, then = (_into) => {}) {
  const { kind, id } = items.reduce((largest, item) => (item.size > largest.size ? item : largest));
  const mergeInto = async (into) => {
    await (kind === "theme"
      ? moveTo(
          items.filter((one) => one.id !== into),
          { theme: into },
        )
      : save({ kind: "merge", of: kind, ids: idsOf(items), into }));
    then(into);
  };
  if (items.length > 1) return mergeInto(id);
  const others = (kind === "theme" ? state.run.themes : state.run.said).filter(([other]) => other !== id);
  const menu = kind === "cluster" ? clusterMenu(state.run.byId.get(id)) : menuOf(kind, others);
  ask(`Merge ${spell(items)}`, "Merge", [field(`Into the ${kind}`, menu)], (answers) =>
    mergeInto(Number(answers[kind])),
  );
}

/** @param {Item[]} items */
export function setAside(items, aside = true) {
  const isPoints = items[0].kind === "point";
  return save({
    kind: "set_aside",
    of: isPoints ? "point" : "cluster",
    ids: idsOf(isPoints ? items : clustersIn(items)),
    aside,
  });
}

/** @param {Item[]} points */
export const giveTone = (points, tone) => save({ kind: "point_tone", ids: idsOf(points), tone });

/** @param {Item[]} points */
export function askTone(points) {
  ask(`The tone of ${spell(points)}`, "Change", [field("It is", toneMenu())], ({ tone }) => giveTone(points, tone));
}

/** @param {Item[]} items */
export function makeCodes(items) {
  const [themes, clusters] = ["theme", "cluster"].map((kind) => idsOf(items.filter((one) => one.kind === kind)));
  return save({ kind: "make_codes", themes, clusters });
}

// The selection as CSV: its texts or, on a page without any, its clusters.

import { clusterName } from "./controls.js";
import { element, find } from "./elements.js";
import { stampOf } from "./periods.js";
import { INNER_FORMULA, MIN_SHOWN_COUNT, QUOTES } from "./rules.js";
import { state } from "./selection.js";
import { codesOf, listedTexts, toneOf } from "./texts.js";

// As in assignments.csv, an apostrophe goes before a cell that a spreadsheet would run as a formula.
function asCell(value) {
  const text = String(value ?? "");
  const isFormula = /^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) && !/^[+-]?\d+([.,]\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replace(INNER_FORMULA, "$&'").replaceAll('"', '""')}"`;
}

/** @param {State} state */
function selectedTable({ run, corpus, view }) {
  const themeOf = (id) => run.themeNames.get(run.byId.get(id)?.theme);
  if (!QUOTES) {
    const rows = view.chosen.map(({ id, name, counted }) => [
      id,
      name,
      themeOf(id),
      counted.count ?? `<${MIN_SHOWN_COUNT}`,
    ]);
    return [["cluster", "cluster_name", "theme_name", run.unit[1]], ...rows];
  }
  /** @type {any[]} */
  const columns = [
    ["row", (place) => corpus.rows[place]],
    ["id", (place) => corpus.ids?.[place] ?? corpus.rows[place] + 1],
    ["text", (place) => corpus.texts[place]],
    ["cluster", (place) => (run.assigned[place] < 0 ? "" : run.assigned[place])],
    ["cluster_name", (place) => clusterName(run, run.assigned[place])],
    ["theme_name", (place) => themeOf(run.assigned[place])],
    corpus.times && [
      "time",
      (place) => (corpus.times[place] === null ? "" : stampOf(corpus.times[place]).replace("T", " ")),
    ],
    ...corpus.columns.map(({ name, values, places }) => [name, (place) => values[places[place]]]),
    run.hasTone && ["tone", (place) => toneOf(run, place)],
    run.codes.length && ["codes", (place) => codesOf(run, place).join("; ")],
    run.people && ["person", (place) => run.people[place]],
    run.weights && ["weight", (place) => run.weights[place]],
  ].filter(Boolean);
  return [columns.map(([name]) => name), ...listedTexts().map((place) => columns.map(([, cell]) => cell(place)))];
}

find("#download").addEventListener("click", () => {
  const lines = selectedTable(state).map((row) => `${row.map(asCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" })); // Excel needs the BOM.
  const isSample = QUOTES && state.corpus.texts.length < state.corpus.total;
  element("a", { href, download: isSample ? "selection-sample.csv" : "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
});

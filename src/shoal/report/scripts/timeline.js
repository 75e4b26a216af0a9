// The selection over time, as counts or as shares of each period's texts.

import { criteria, estimateOf, wholeName } from "./controls.js";
import { element, find } from "./elements.js";
import { counted, hasShare, percent, thousands } from "./figures.js";
import { minutesOf, periodName, stampOf } from "./periods.js";
import { ASIDE, MIN_FOR_SHARE, MIN_SHOWN_COUNT, QUOTES } from "./rules.js";
import { drawers, select, state } from "./selection.js";

let [showsShares, current] = [false, -1];

/** @param {State} state */
function drawTimeline({ run, corpus, selection, view }) {
  find("#timeline").hidden = !run.timeline || !view.total;
  find("#pictures").hidden = !run.points.length && !run.timeline;
  if (!run.timeline) return;
  const part = (selector) => find(`#timeline ${selector}`);
  const [{ unit, axis }, { series }] = [run.timeline, view];
  const isCounted = selection.cluster !== ASIDE && run.byId.get(selection.cluster)?.theme !== null;
  const isPart = isCounted && !estimateOf(state) && (view.isAbout || Object.keys(selection.by).length > 0);
  const asShares = showsShares && isPart;
  const heights = series.map((size) => (asShares ? (hasShare(size) ? size.share : 0) : size.count));
  const top = Math.max(...heights) || 1;
  const [first, last] = [
    selection.from ? minutesOf(selection.from) : -Infinity,
    selection.to ? minutesOf(selection.to, "23:59") : Infinity,
  ];

  // Highlights a period's bar, and writes out its count.
  function read(place) {
    bars[current]?.classList.remove("current");
    current = Math.min(Math.max(place, 0), axis.length - 1);
    bars[current].classList.add("current");
    const size = series[current];
    const share = isPart && hasShare(size) ? `, ${percent(size.share)} of ${wholeName(state)}` : "";
    part("output").textContent =
      `${unit === "week" ? "Week of " : ""}${periodName(axis[current], unit)}: ${counted(QUOTES ? size.count : size.count || null, ...run.unit)}${share}`;
  }

  // Selects a period, or deselects it. With Shift, it is added to those already selected.
  function choose(place, { shiftKey }) {
    if (!corpus.times) return;
    const stamp = (minutes) => stampOf(minutes).slice(0, unit === "hour" ? 16 : 10);
    const [start, end] = [run.edges[place], run.edges[place + 1] - 1];
    if (start === first && end === last) return select({ from: null, to: null });
    const widens = shiftKey && selection.from && selection.to;
    select({ from: stamp(widens ? Math.min(start, first) : start), to: stamp(widens ? Math.max(end, last) : end) });
  }

  const bars = heights.map((height, place) => {
    const bar = element("span", { onmouseenter: () => read(place), onclick: (event) => choose(place, event) });
    bar.classList.toggle("outside", run.edges[place + 1] <= first || run.edges[place] > last);
    bar.style.setProperty("--height", height ? `max(1px, ${(100 * height) / top}%)` : "0px");
    return bar;
  });
  part(".bars").replaceChildren(...bars);
  part(".bars").style.setProperty("--colour", run.byId.get(selection.cluster)?.colour ?? "var(--accent)");
  part(".bars").onkeydown = (event) => {
    const place = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: axis.length }[event.key];
    if (event.key === "Enter" && bars[current]) choose(current, event);
    if (place === undefined) return;
    event.preventDefault();
    read(place);
  };
  const ticks = new Set([0, axis.length > 12 || axis.length % 2 ? axis.length >> 1 : 0, axis.length - 1]);
  part(".ticks").replaceChildren(...[...ticks].map((place) => element("span", {}, periodName(axis[place], unit))));
  const subject =
    criteria(state)
      .filter(([, change]) => !("from" in change))
      .map(([words]) => words)
      .join(" · ") || "All texts";
  part("b").textContent =
    `${subject}, by ${unit}${asShares ? `, as a share of ${wholeName(state)}` : ""}${view.isOfSample ? " (sample)" : ""}`;
  Object.assign(part("button"), { hidden: !isPart, textContent: asShares ? "Show counts" : "Show shares" });
  part(".top").textContent = asShares ? percent(top) : thousands(top);
  part("output").textContent = corpus.times ? "Choose a bar to select its period; with Shift, several." : "";
  if (document.activeElement === part(".bars") && bars[current]) read(current);
  const undrawn = QUOTES
    ? view.undrawn && `${counted(view.undrawn, "text")} with no date, or dated far from the rest`
    : `texts with no date, and counts under ${MIN_SHOWN_COUNT}`;
  const thin =
    asShares &&
    series.some((size) => size.count && !hasShare(size)) &&
    `periods with fewer than ${MIN_FOR_SHARE} ${run.unit[1]}`;
  part("small").textContent = undrawn || thin ? `Not drawn: ${[undrawn, thin].filter(Boolean).join("; ")}.` : "";
}

drawers.push(drawTimeline);
find("#shares").addEventListener("click", () => {
  showsShares = !showsShares;
  drawTimeline(state);
});

// The list of clusters, each with its share of the selection. It is one stop for the Tab key.

import { collator, find } from "./elements.js";
import { hasShare, percent, thousands } from "./figures.js";
import { MIN_SHOWN_COUNT } from "./rules.js";
import { drawers, selectAndShow, state } from "./selection.js";

let order = { key: "size", sign: -1 };

function makeRow(cluster) {
  const row = find("#cluster-template").content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`.${name}`);
  row.style.setProperty("--colour", cluster.colour);
  row.dataset.key = part("number").textContent = cluster.id;
  part("name").textContent = cluster.name;
  part("keywords").textContent = cluster.keywords.join(" · ");
  row.classList.toggle("aside", cluster.theme === null);
  row.onclick = () => selectAndShow({ cluster: state.selection.cluster === cluster.id ? null : cluster.id });
  return row;
}

/** @param {State} state */
function drawList({ run, selection, view }) {
  const size = (cluster) => (view.sizes.has(cluster.id) ? view.sizes.get(cluster.id).count : 0);
  const isNamed = (cluster) =>
    view.patterns.length && (selection.theme ?? cluster.theme) === cluster.theme && view.isNamed(cluster);
  const listed = run.clusters.filter(
    (cluster) => size(cluster) !== 0 || cluster.id === selection.cluster || isNamed(cluster),
  );
  const compare = {
    id: (a, b) => a.id - b.id,
    name: (a, b) => collator.compare(a.name, b.name),
    size: (a, b) => Number(b.theme === null) - Number(a.theme === null) || size(a) - size(b), // Clusters set aside count as the smallest.
  }[order.key];
  listed.sort((a, b) => order.sign * compare(a, b));
  const largest = Math.max(1, ...listed.filter((cluster) => cluster.theme !== null).map(size));
  for (const cluster of listed) {
    cluster.row ??= makeRow(cluster);
    const { row } = cluster;
    const [part, hasBar] = [(name) => row.querySelector(`.${name}`), cluster.theme !== null && size(cluster) > 0];
    part("count").textContent = size(cluster) === null ? `<${MIN_SHOWN_COUNT}` : thousands(size(cluster));
    part("share").textContent =
      hasBar && hasShare(view.sizes.get(cluster.id)) ? percent(view.sizes.get(cluster.id).share) : "";
    part("bar").toggleAttribute("hidden", !hasBar);
    part("bar").setAttribute("style", `width: ${(100 * size(cluster)) / largest}%`);
    Object.assign(row, {
      ariaPressed: cluster.id === selection.cluster,
      tabIndex: cluster === (run.byId.get(selection.cluster) ?? listed[0]) ? 0 : -1,
    });
  }
  find("#cluster-list").replaceChildren(...listed.map((cluster) => cluster.row));
  for (const sorter of find("#sort").children) {
    sorter.ariaPressed = sorter.value === order.key;
    sorter.dataset.arrow = sorter.value !== order.key ? "" : order.sign > 0 ? "↑" : "↓";
  }
}

let listedFor = "";
drawers.push(({ run, selection }) => {
  const [list, filters] = [find("#cluster-list"), JSON.stringify([run.name, { ...selection, cluster: null }])];
  const top = listedFor === filters ? list.scrollTop : 0;
  listedFor = filters;
  drawList(state);
  // Only the list moves: scrollIntoView would pull the map from under the pointer.
  const row = run.byId.get(selection.cluster)?.row;
  list.scrollTop = row
    ? Math.min(row.offsetTop, Math.max(top, row.offsetTop + row.offsetHeight - list.clientHeight))
    : top;
});

find("#sort").addEventListener("click", ({ target: { value: key } }) => {
  if (!key) return;
  order = { key, sign: key === order.key ? -order.sign : key === "size" ? -1 : 1 };
  drawList(state);
  find("#cluster-list").scrollTop = 0;
});
find("#cluster-list").addEventListener("keydown", (event) => {
  const [row, list] = [event.target, event.currentTarget];
  const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling, Home: list.firstChild, End: list.lastChild }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  for (const other of list.children) other.tabIndex = other === next ? 0 : -1;
  next.focus();
});

// The state that the map, the timeline, the list and the search share, and the controls that change it.
const data = JSON.parse(find("#cluster-data").textContent);
const state = { run: null, corpus: null, found: null, selected: null, order: { key: "size", sign: -1 } };

function coverage({ run, corpus }) {
  const searched = corpus.texts.length < corpus.distinct
    ? `a random sample of ${thousands(corpus.texts.length)} of the ${thousands(corpus.distinct)} distinct texts`
    : "every text";
  const sentences = [
    `Shares are of the ${counted(run.clustered, "text")} in clusters.`,
    `The search covers ${searched}${corpus.cut ? `, up to ${thousands(corpus.cut)} characters of each` : ""}.`,
    run.clusters.length < run.found && `Only the largest ${counted(run.clusters.length, "cluster")} fit on this page.`,
    run.abridged && "Examples and keywords are cut to keep the page small; clusters.parquet has them all.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function status({ run, corpus, found }) {
  if (found) return `Found in ${thousands(found.clusters.size)} of ${counted(run.found, "cluster")}`;
  if (!find("#run")) return "Choose a cluster to read its texts.";
  return `${thousands(run.clustered)} of ${counted(corpus.total, "text")} in ${counted(run.found, "cluster")}. Choose one to read its texts.`;
}

function select(cluster) {
  state.selected = cluster;
  find("#clear").hidden = !cluster && !state.found;
  find("#pictures").hidden = !state.run.points.length && !state.run.timeline;
  for (const draw of [drawResults, openRow, drawTimeline, drawMap]) draw(state);
}

function filter() {
  state.found = search(find("#search").value, state.run, state.corpus);
  find("#status").textContent = status(state);
  drawList(state);
  find("#cluster-list").scrollTop = 0;
  select(null);
}

function clear() {
  find("#search").value = "";
  if (state.found) filter();
  else select(null);
}

function showRun() {
  const run = data.runs[find("#run")?.selectedIndex ?? 0];
  Object.assign(state, { run, corpus: data.corpora.find((corpus) => corpus.name === run.corpus) });
  run.byId = new Map(run.clusters.map((cluster) => [cluster.id, cluster]));
  run.clusters.forEach((cluster, rank) => {
    cluster.colour = colourOf(rank);
    cluster.row ??= makeRow(cluster, run, select);
  });
  find("#coverage").textContent = coverage(state);
  filter();
}

find("#run")?.addEventListener("change", showRun);
find("#search").addEventListener("input", filter);
find("#clear").addEventListener("click", clear);
document.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && clear());
for (const button of find("#sort").children) {
  button.addEventListener("click", () => {
    const [key, { order }] = [button.value, state];
    state.order = { key, sign: key === order.key ? -order.sign : key === "size" ? -1 : 1 };
    drawList(state);
    find("#cluster-list").scrollTop = 0;
  });
}
canvas.addEventListener("click", (event) => {
  const cluster = pointedAt(event)?.cluster ?? null;
  // A cluster that the search has hidden cannot open in the list.
  if (cluster && !cluster.row.isConnected) clear();
  select(cluster === state.selected ? null : cluster);
});
showRun();
new ResizeObserver(() => drawMap(state)).observe(canvas);
// After a reload or the back button, the browser restores the controls without a change event.
window.addEventListener("pageshow", showRun);

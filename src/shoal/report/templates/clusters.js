// The state that the map, the timeline, the list and the search share, and the controls that change it.
const data = JSON.parse(find("#cluster-data").textContent);
const state = { run: null, corpus: null, theme: null, found: null, selected: null, order: { key: "size", sign: -1 } };

function coverage({ run, corpus }) {
  const searched = corpus.texts.length < corpus.distinct
    ? `a random sample of ${thousands(corpus.texts.length)} of the ${thousands(corpus.distinct)} distinct texts`
    : "every text";
  const sentences = [
    run.base && `Shares are of the ${counted(run.base, "text")} in themes.`,
    QUOTES && `The search covers ${searched}${corpus.cut ? `, up to ${thousands(corpus.cut)} characters of each` : ""}.`,
    run.clusters.length < run.found && `Only the largest ${counted(run.clusters.length, "cluster")} fit on this page.`,
    run.abridged && "Examples and keywords are cut to keep the page small.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function status({ run, found }) {
  if (found) return `Found in ${thousands(found.clusters.size)} of ${counted(run.found, "cluster")}`;
  return `${counted(run.found, "cluster")}.${QUOTES ? " Choose one to read its texts." : ""}`;
}

function select(cluster) {
  state.selected = cluster;
  find("#clear").hidden = !cluster && !state.found && state.theme === null;
  find("#pictures").hidden = !state.run.points.length && !state.run.timeline;
  for (const draw of [drawResults, openRow, drawTimeline, drawMap]) draw(state);
}

function filter() {
  state.theme = find("#theme").value ? Number(find("#theme").value) : null;
  state.found = search(find("#search").value, state);
  find("#status").textContent = status(state);
  drawList(state);
  find("#cluster-list").scrollTop = 0;
  select(null);
}

function clear() {
  find("#search").value = find("#theme").value = "";
  if (state.found || state.theme !== null) filter();
  else select(null);
}

function showRun() {
  const run = data.runs[find("#run")?.selectedIndex ?? 0];
  Object.assign(state, { run, corpus: data.corpora.find((corpus) => corpus.name === run.corpus) });
  run.byId = new Map(run.clusters.map((cluster) => [cluster.id, cluster]));
  run.themeNames = new Map(run.themes);
  run.largest = Math.max(1, ...run.clusters.filter((cluster) => cluster.theme !== null).slice(0, 1).map((cluster) => cluster.size));
  find("#theme").replaceChildren(new Option("All themes", ""), ...run.themes.map(([id, name]) => new Option(name, id)));
  run.clusters.forEach((cluster, rank) => {
    cluster.colour = cluster.theme === null ? GREY : colourOf(rank);
    cluster.row ??= makeRow(cluster, run, select);
  });
  find("#coverage").textContent = coverage(state);
  filter();
}

find("#run")?.addEventListener("change", showRun);
find("#theme").addEventListener("change", filter);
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
  // A cluster that the search or the theme has hidden cannot open in the list.
  if (cluster && !cluster.row.isConnected) clear();
  select(cluster === state.selected ? null : cluster);
});
showRun();
new ResizeObserver(() => drawMap(state)).observe(canvas);
// After a reload or the back button, the browser restores the controls without a change event.
window.addEventListener("pageshow", showRun);

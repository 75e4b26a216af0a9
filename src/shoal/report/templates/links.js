// A briefing's link to a theme or a cluster shows it here.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-theme], a[data-cluster]");
  const place = data.runs.findIndex((run) => run.name === link?.closest(".briefing").dataset.run);
  if (place < 0) return;
  if (find("#run")) find("#run").selectedIndex = place;
  find("#search").value = "";
  showRun();
  find("#theme").value = link.dataset.theme ?? "";
  filter();
  select(state.run.byId.get(Number(link.dataset.cluster)) ?? null);
});

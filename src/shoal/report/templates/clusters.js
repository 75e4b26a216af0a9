// Draws the chosen run's clusters. Texts only ever go through textContent, so none is read as markup.
(() => {
  const runs = JSON.parse(document.getElementById("cluster-data").textContent);
  const select = document.getElementById("run");
  const template = document.getElementById("cluster-template");
  const thousands = (number) => number.toLocaleString("en");

  function drawExample(text) {
    const item = document.createElement("li");
    item.dir = "auto";
    item.textContent = text;
    return item;
  }

  function drawCluster(cluster, total, largest) {
    const row = template.content.cloneNode(true);
    const part = (name) => row.querySelector(`.${name}`);
    part("number").textContent = cluster.cluster;
    part("name").textContent = cluster.name;
    part("keywords").textContent = cluster.keywords.join(" · ");
    part("count").textContent = thousands(cluster.size);
    part("share").textContent = `${((100 * cluster.size) / total).toFixed(1)}%`;
    part("bar").style.width = `${(100 * cluster.size) / largest}%`;
    part("examples").append(...cluster.examples.map(drawExample));
    return row;
  }

  function drawRun() {
    const { corpus, k, clusters } = runs[select.selectedIndex];
    const total = clusters.reduce((sum, cluster) => sum + cluster.size, 0);
    const rows = clusters.map((cluster) => drawCluster(cluster, total, clusters[0].size));
    rows[0].querySelector("details").open = true;
    document.getElementById("cluster-list").replaceChildren(...rows);
    document.getElementById("run-summary").textContent =
      `${thousands(clusters.length)} of ${thousands(k)} clusters found, holding ${thousands(total)} texts of ${corpus}`;
  }

  select.addEventListener("change", drawRun);
  // After a reload or the back button, the browser restores the choice without a change event.
  window.addEventListener("pageshow", drawRun);
  drawRun();
})();

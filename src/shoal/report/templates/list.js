// The list of clusters. The open row is the selected cluster.
const collator = new Intl.Collator("en", { numeric: true });
const SHADING = "The deeper a word’s shade, or a sentence’s underline, the more attention the network gave it.";
const ORDERS = {
  id: (a, b) => a.id - b.id,
  name: (a, b) => collator.compare(a.name, b.name),
  size: (a, b) => (b.theme === null) - (a.theme === null) || a.size - b.size,  // Clusters set aside count as the smallest.
};

function makeRow(cluster, run, select) {
  const row = find("#cluster-template").content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`.${name}`);
  row.style.setProperty("--colour", cluster.colour);
  part("number").textContent = cluster.id;
  part("name").textContent = cluster.name;
  part("keywords").textContent = cluster.keywords.join(" · ");
  const [aside, withheld, theme] = [cluster.theme === null, cluster.size === null, run.themeNames.get(cluster.theme)];
  row.classList.toggle("aside", aside);
  part("theme").textContent = aside ? "set aside" : theme && theme !== cluster.name ? `in ${theme}` : "";
  part("count").textContent = withheld ? `<${FEWEST}` : thousands(cluster.size);
  part("share").textContent = aside || withheld ? "" : percent(cluster.size, run.base);
  part("bar").hidden = aside || withheld;
  part("bar").style.width = `${(100 * cluster.size) / run.largest}%`;
  row.firstElementChild.addEventListener("click", (event) => {
    event.preventDefault();
    select(row.open ? null : cluster);
  });
  return row;
}

// A shaded example is a list of sentences: [weight, [text, weight], ...].
function drawSentence([weight, ...pieces]) {
  const weighed = (node, value) => (node.style.setProperty("--weight", value), node);
  const nodes = pieces.map(([text, value]) => (value ? weighed(element("mark", {}, text), value) : text));
  return weighed(element("span", { className: "sentence" }, ...nodes), weight);
}

function drawText(text) {
  if (!text.marked) return Array.isArray(text) ? text.map(drawSentence) : [text];
  const [before, words, after] = text.marked;
  return before || after ? [before, element("mark", {}, words), after] : [words];
}

function inNumbers({ size, tally, summary }) {
  const texts = (count) => (count === null ? `fewer than ${FEWEST} texts` : counted(count, "text"));
  const sentences = [
    summary,
    tally && tally.mentions !== size && `Mainly about it: ${texts(size)}. Mention it at all: ${texts(tally.mentions)}.`,
    (tally?.negative || tally?.positive) && `Complain: ${texts(tally.negative)}. Praise: ${texts(tally.positive)}.`,
  ].filter(Boolean);
  return sentences.length ? [element("p", { className: "tally", dir: "auto" }, sentences.join(" "))] : [];
}

function drawExamples(kind, heading, texts) {
  const items = texts.map((text) => element("li", { dir: "auto" }, ...drawText(text)));
  return texts.length ? [element("h3", {}, heading), element("ul", { className: kind }, ...items)] : [];
}

function drawList({ run, theme, found, order }) {
  const listed = run.clusters.filter((cluster) => inTheme(cluster, theme) && (!found || found.clusters.has(cluster)));
  listed.sort((a, b) => order.sign * ORDERS[order.key](a, b));
  for (const { id, row } of listed) {
    row.querySelector(".hits").textContent = found?.hits.has(id) ? counted(found.hits.get(id), "match", "matches") : "";
  }
  find("#cluster-list").replaceChildren(...listed.map((cluster) => cluster.row));
  for (const button of find("#sort").children) {
    button.setAttribute("aria-pressed", button.value === order.key);
    button.dataset.arrow = button.value !== order.key ? "" : order.sign > 0 ? "↑" : "↓";
  }
}

function openRow({ run, selected }) {
  for (const cluster of run.clusters) if (cluster.row.open) cluster.row.open = false;
  if (!selected) return;
  const { row, typical, borderline } = selected;
  const quoted = (reason) => selected.quoted.filter(([why]) => why === reason).map(([, ...marked]) => ({ marked }));
  row.lastElementChild.replaceChildren(
    ...inNumbers(selected),
    ...drawExamples("typical", "Typical: nearest the centre", typical),
    ...drawExamples("complaints", "Complaints", quoted("negative")),
    ...drawExamples("praise", "Praise", quoted("positive")),
    ...drawExamples("also", "Mentioned in texts that are mainly about something else", quoted("also")),
    ...drawExamples("borderline", "Borderline: the least certain", borderline),
    ...(Array.isArray(typical[0]) ? [element("p", { className: "hint" }, SHADING)] : []),
  );
  row.open = true;
  // Only the list moves: scrollIntoView would pull the map from under the pointer.
  const list = find("#cluster-list");
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
}

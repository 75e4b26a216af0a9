// Search by substring, so that a script without spaces needs no splitting.
const PLAIN = { "ς": "σ", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae", "’": "'" };
// Accents, and the optional vowels of Hebrew and Arabic. Marks in Hindi, Thai or Japanese make another word, and stay.
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g;
const RESULTS_AT_ONCE = 50;

function fold(text) {
  const bare = text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
  return bare.toUpperCase().toLowerCase().replace(/[ςøłđœæ’]/g, (letter) => PLAIN[letter]);
}

// The texts and clusters that hold every term, and the number of such texts in each cluster. Null for no query.
function search(query, { run, corpus, theme }) {
  const terms = fold(query).split(/\s+/).filter(Boolean);
  if (!terms.length) return null;
  const matches = (folded) => terms.every((term) => folded.includes(term));
  corpus.folded ??= corpus.texts.map(fold);
  const texts = new Set([...corpus.texts.keys()].filter((place) => matches(corpus.folded[place]) && inTheme(run.byId.get(run.assigned[place]), theme)));
  const hits = new Map();
  for (const place of texts) hits.set(run.assigned[place], (hits.get(run.assigned[place]) ?? 0) + corpus.copies[place]);
  const named = (cluster) => inTheme(cluster, theme) && matches((cluster.folded ??= fold([cluster.name, ...cluster.keywords].join(" "))));
  return { terms, texts, hits, clusters: new Set(run.clusters.filter((cluster) => hits.has(cluster.id) || named(cluster))) };
}

function highlight(text, terms) {
  const letters = text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(fold);
  const owners = folded.flatMap((letter, place) => Array(letter.length).fill(place));
  const whole = folded.join("");
  const marked = letters.map(() => false);
  for (const term of terms) {
    for (let at = whole.indexOf(term); at >= 0; at = whole.indexOf(term, at + 1)) {
      marked.fill(true, owners[at], owners[at + term.length - 1] + 1);
    }
  }
  const stretches = [];
  letters.forEach((letter, place) => {
    if (marked[place] !== marked[place - 1]) stretches.push({ marked: marked[place], text: "" });
    stretches.at(-1).text += letter;
  });
  return stretches.map((stretch) => (stretch.marked ? element("mark", {}, stretch.text) : stretch.text));
}

function drawResults({ run, corpus, found, selected }) {
  find("#results").hidden = !found || !QUOTES;
  const [list, more] = [find("#results ul"), find("#results button")];
  list.replaceChildren();
  if (!found) return;
  const places = [...found.texts].filter((place) => !selected || run.assigned[place] === selected.id);
  // The shorter a text, the more of it is about the query.
  places.sort((a, b) => corpus.copies[b] - corpus.copies[a] || corpus.texts[a].length - corpus.texts[b].length);
  const total = places.reduce((sum, place) => sum + corpus.copies[place], 0);
  const sampled = corpus.texts.length < corpus.distinct ? " of the sample" : "";
  find("#results h3").textContent = `${counted(total, "text")}${sampled} found${selected ? ` in “${selected.name}”` : ""}`;

  function drawResult(place) {
    const [id, copies] = [run.assigned[place], corpus.copies[place]];
    const name = run.byId.get(id)?.name ?? (id === ASIDE ? "set aside" : id < 0 ? "no cluster" : `cluster ${id}`);
    const source = element("small", {}, copies > 1 ? `${name} · ${thousands(copies)} copies` : name);
    const item = element("li", {}, element("p", { dir: "auto" }, ...highlight(corpus.texts[place], found.terms)), source);
    item.style.setProperty("--colour", run.byId.get(id)?.colour ?? GREY);
    return item;
  }

  more.onclick = () => {
    list.append(...places.splice(0, RESULTS_AT_ONCE).map(drawResult));
    more.hidden = !places.length;
  };
  more.onclick();
}

// The description of the selected cluster: its tallies, and the examples that were picked to stand for it.

import { element } from "./elements.js";
import { counted } from "./figures.js";
import { state } from "./selection.js";

const SHADING = "The deeper a word’s shade, or a sentence’s underline, the more attention the network gave it.";

// A shaded example is a list of sentences: [weight, [text, weight], ...].
function drawSentence([weight, ...pieces]) {
  const weighed = (node, value) => {
    node.style.setProperty("--weight", value);
    return node;
  };
  const nodes = pieces.map(([text, value]) => (value ? weighed(element("mark", {}, text), value) : text));
  return weighed(element("span", { className: "sentence" }, ...nodes), weight);
}

function drawExample(text) {
  if (!text.marked) return Array.isArray(text) ? text.map(drawSentence) : [text];
  const [before, words, after] = text.marked;
  return before || after ? [before, element("mark", {}, words), after] : [words];
}

function drawExamples(kind, heading, texts) {
  const items = texts.map((text) => element("li", { dir: "auto" }, ...drawExample(text)));
  return texts.length ? [element("h4", {}, heading), element("ul", { className: kind }, ...items)] : [];
}

/**
 * The elements that describe a cluster. Its tallies and examples ignore filters, so a filter leaves only the summary.
 * @param {Cluster} cluster
 */
export function aboutCluster(
  { theme, counted: mentions, tally, summary, keywords, typical, borderline, quoted, colour },
  isFiltered,
) {
  const line = (className, words) => (words ? [element("p", { className, dir: "auto" }, words)] : []);
  if (isFiltered) return line("tally", summary);
  const people = (count) => counted(count, ...state.run.unit);
  const sentences = [
    summary,
    theme !== null &&
      tally.main !== mentions.count &&
      `Mention it: ${people(mentions.count)}. Mainly about it: ${people(tally.main)}.`,
    (tally.negative || tally.positive) && `Complain: ${people(tally.negative)}. Praise: ${people(tally.positive)}.`,
  ];
  const because = (reason) => quoted.filter(([why]) => why === reason).map(([, ...marked]) => ({ marked }));
  const isShaded = Array.isArray(typical[0]);
  const examples = element(
    "details",
    { className: "examples", open: isShaded },
    element("summary", {}, "Picked examples"),
    ...drawExamples("typical", "Typical: nearest the centre", typical),
    ...drawExamples("complaints", "Complaints", because("negative")),
    ...drawExamples("praise", "Praise", because("positive")),
    ...drawExamples("also", "Mentioned in texts that are mainly about something else", because("also")),
    ...drawExamples("borderline", "Borderline: the least certain", borderline),
    ...line("hint", isShaded && SHADING),
  );
  examples.style.setProperty("--colour", colour);
  const where = theme === null ? "Set aside" : `In the theme “${state.run.themeNames.get(theme) ?? theme}”`;
  return [
    ...line("hint", `${where}. Keywords: ${keywords.join(", ") || "none"}.`),
    ...line("tally", sentences.filter(Boolean).join(" ")),
    ...(typical.length ? [examples] : []),
  ];
}

// Counts the selection. Every number, dot and bar is drawn from this one count.
// It follows the rules of shoal.counting, against which it is tested: people are counted, and shares are weighted.

import { sum } from "./figures.js";
import { minutesOf } from "./periods.js";
import { ASIDE, answersIn, OTHER, QUOTES } from "./rules.js";
import { fold, hasAll, patternsOf } from "./search.js";

// Counts distinct people and sums their weights. Each person's texts must be added one after another.
class Tally {
  count = 0;
  weight = 0;
  #last = null;

  add(person, weight) {
    if (person === this.#last) return;
    this.#last = person;
    this.count++;
    this.weight += weight;
  }

  among(whole) {
    return { count: this.count, base: whole.count, share: this.weight / whole.weight || 0 };
  }
}

// Finds the selected texts and counts them.
// `texts` has their places, and `apart` counts the matching texts that are set aside or in no cluster.
// `total`, each of the `sizes` and each period of the `series` has a count, its base and its share.
// `sizes` and `series` ignore the chosen cluster and the chosen period respectively, so the others stay in sight.
// The base is all people, or those with the chosen --by values if there is more to the selection.
/**
 * @param {State} state
 * @returns {View}
 */
export function count({ run, corpus, selection }) {
  const { q, theme, cluster, code, point, coded, tone, main, by, from, to } = selection;
  const patterns = patternsOf(q);
  const isSample = corpus.texts.length < corpus.total;
  const [hasValues, hasPeriod] = [Object.keys(by).length > 0, Boolean(from || to)];
  const isByText =
    Boolean(QUOTES && patterns.length) ||
    code !== null ||
    point !== null ||
    coded !== null ||
    tone !== null ||
    main ||
    cluster === ASIDE;
  const isAbout = isByText || patterns.length > 0 || theme !== null || cluster !== null;
  const isWithin = hasValues && isAbout;
  const isNamed = (one) => {
    one.folded ??= fold([one.name, ...one.keywords].join(" · "));
    return hasAll(one.folded, patterns);
  };
  const view = {
    patterns,
    isNamed,
    isWithin,
    isAbout,
    isNarrowed: isAbout || hasValues || hasPeriod,
    ...countTexts(run, corpus, selection, patterns, isWithin),
  };
  if (!isSample) return view;
  return isByText || hasValues || hasPeriod
    ? { ...view, isOfSample: true }
    : { ...view, ...storedCounts(run, selection, isNamed, patterns.length > 0) };
}

/**
 * Counts the selection in one pass over the embedded texts.
 * @param {Run} run
 * @param {Corpus} corpus
 * @param {Choice} selection
 */
function countTexts(run, corpus, { theme, cluster, code, point, coded, tone, main, by, from, to }, patterns, isWithin) {
  if (patterns.length) corpus.folded ??= corpus.texts.map(fold);
  const values = corpus.columns
    .filter(({ name }) => Object.hasOwn(by, name))
    .map((column) => ({ places: column.places, wanted: wantedValues(run, column, by[column.name]) }));
  const [first, last] = [from ? minutesOf(from) : -Infinity, to ? minutesOf(to, "23:59") : Infinity];
  const inTheme = (id) => theme === null || run.byId.get(id)?.theme === theme;
  const periods = () => Array.from(run.timeline?.axis ?? [], () => new Tally());
  const [total, whole, sizes, series, wholes] = [new Tally(), new Tally(), new Map(), periods(), periods()];
  const found = { texts: [], apart: 0, undrawn: 0 };

  for (const place of run.byPerson) {
    const [own, period, time] = [run.assigned[place], run.periods?.[place] ?? -1, corpus.times?.[place]];
    const [person, weight] = [run.people?.[place] ?? -1 - place, run.weights?.[place] ?? 1];
    const counts = (own >= 0 && run.byId.get(own)?.theme !== null) || run.onlyCoded.has(place);
    const hasValues = values.every(({ places, wanted }) => wanted[places[place]]);
    const inPeriod = !(from || to) || (time !== null && first <= time && time <= last);
    if (counts && (hasValues || !isWithin)) {
      if (inPeriod) whole.add(person, weight);
      wholes[period]?.add(person, weight);
    }
    if (!hasValues || (patterns.length && !hasAll(corpus.folded[place], patterns))) continue;
    if (code !== null && !run.codesOf[place]?.some((one) => one.id === code && (!tone || one.tone === tone))) continue;
    if (coded !== null && run.byPeople.has(place) !== (coded === "people")) continue;
    if (point !== null && !run.pointsOf[place]?.some((one) => one.id === point)) continue;
    const ids = clustersOf(run, place, main, code === null && tone).filter(inTheme);
    if (!ids.length) continue;
    for (const id of inPeriod ? ids : []) (sizes.get(id) ?? sizes.set(id, new Tally()).get(id)).add(person, weight);
    if (cluster === null ? !counts : cluster === ASIDE ? counts : !ids.includes(cluster)) {
      found.apart += Number(cluster === null && inPeriod);
      continue;
    }
    if (period >= 0) series[period].add(person, weight);
    else found.undrawn += Number(inPeriod);
    if (!inPeriod) continue;
    total.add(person, weight);
    found.texts.push(place);
  }
  if (run.people) found.texts.sort((a, b) => a - b);
  return {
    ...found,
    total: total.among(whole),
    sizes: new Map([...sizes].map(([id, size]) => [id, size.among(whole)])),
    series: series.map((size, place) => size.among(wholes[place])),
  };
}

// For each value of a column, whether it is wanted. Where the briefing names only the commonest, the rest are "other".
function wantedValues(run, { name, values }, wanted) {
  const named = wanted === OTHER && run.named.get(name);
  return values.map((value) => answersIn(value).some((one) => (named ? !named.includes(one) : one === wanted)));
}

// All the clusters that a text mentions, or only its main one. With a tone, only those mentioned in that tone.
function clustersOf(run, place, main, tone) {
  const [own, said] = [run.assigned[place], run.mentionsOf[place] ?? []];
  if (tone) return said.filter((one) => one.tone === tone && (!main || one.id === own)).map((one) => one.id);
  return main ? [own] : [own, ...said.map((one) => one.id).filter((id) => id !== own)];
}

// The true counts of the selected theme or cluster, which a page has even if it lacks some texts. A selection of
// several clusters has no total, since one person may mention more than one.
function storedCounts(run, { theme, cluster }, isNamed, isSearch) {
  const listed = run.clusters.filter((one) => (theme === null || one.theme === theme) && isNamed(one));
  const chosen = listed.filter((one) => (cluster === null ? one.theme !== null : one.id === cluster));
  const isOne = cluster !== null || isSearch;
  const stored = isOne
    ? chosen.length === 1 && chosen[0].counted
    : theme === null
      ? run.counted
      : run.themes.find(([id]) => id === theme)[2];
  const among = ({ count, share }) => ({ count, share, base: run.counted.count });
  const series = (run.counted.trend ?? []).map((base, place) => {
    const count = stored?.trend?.[place] ?? 0;
    return { count, base, share: stored?.shares?.[place] ?? (count / base || 0) };
  });
  const total = stored ? among(stored) : chosen.length ? null : { count: 0 };
  return {
    chosen,
    sizes: new Map(listed.map((one) => [one.id, among(one.counted)])),
    series,
    total,
    apart: 0,
    undrawn: Math.max(0, (total?.count ?? 0) - sum(series.map((one) => one.count))),
  };
}

// What a selection comes to. Every number, dot and bar is drawn from this one count.

// `texts` has the places of those selected, and `apart` counts those that would be, were they in a cluster that counts.
// `sizes` and `series` leave out the choice of a cluster and of a period, so that the others stay in sight.
// `whole` and `totals` are what shares are of: all texts, or those with the chosen --by values if there is more to it.
function count({ run, corpus, selection }) {
  const { q, theme, cluster, code, tone, mentions, by, from, to } = selection;
  const patterns = termsOf(q).map(patternOf);
  const isSample = corpus.texts.length < corpus.total;
  const [hasValues, hasPeriod] = [Object.keys(by).length > 0, Boolean(from || to)];
  const isByText = Boolean(QUOTES && patterns.length) || code !== null || tone !== null || mentions || cluster === ASIDE;
  const isAbout = isByText || patterns.length > 0 || theme !== null || cluster !== null;
  const isWithin = hasValues && isAbout;
  const isNamed = (one) => hasAll((one.folded ??= fold([one.name, ...one.keywords].join(" · "))), patterns);
  const view = { patterns, isNamed, isWithin, isAbout, isNarrowed: isAbout || hasValues || hasPeriod, ...countTexts(run, corpus, selection, patterns, isWithin) };
  if (!isSample) return view;
  return isByText || hasValues || hasPeriod ? { ...view, isOfSample: true } : { ...view, ...countClusters(run, selection, isNamed, isAbout) };
}

function countTexts(run, corpus, { theme, cluster, code, tone, mentions, by, from, to }, patterns, isWithin) {
  if (patterns.length) corpus.folded ??= corpus.texts.map(fold);
  const values = corpus.columns.filter(({ name }) => Object.hasOwn(by, name)).map(({ name, values, places }) => [places, values.indexOf(by[name])]);
  const [first, last] = [from ? minutesOf(from) : -Infinity, to ? minutesOf(to, "23:59") : Infinity];
  const inTheme = (id) => theme === null || run.byId.get(id)?.theme === theme;
  const zeros = () => Array(run.timeline?.axis.length ?? 0).fill(0);
  const found = { texts: [], sizes: new Map(), series: zeros(), totals: zeros(), whole: 0, apart: 0, undrawn: 0 };

  for (let place = 0; place < corpus.texts.length; place++) {
    const [own, period, time] = [run.assigned[place], run.periods?.[place] ?? -1, corpus.times?.[place]];
    const counts = own >= 0 && run.byId.get(own)?.theme !== null;
    const hasValues = values.every(([places, value]) => places[place] === value);
    const inPeriod = !(from || to) || (time !== null && first <= time && time <= last);
    if (counts && (hasValues || !isWithin)) {
      found.whole += inPeriod;
      if (period >= 0) found.totals[period]++;
    }
    if (!hasValues || (patterns.length && !hasAll(corpus.folded[place], patterns))) continue;
    if (code !== null && !run.codesOf[place]?.some((one) => one.id === code && (!tone || one.tone === tone))) continue;
    const ids = clustersOf(run, place, mentions, code === null && tone).filter(inTheme);
    if (!ids.length) continue;
    if (inPeriod) for (const id of ids) found.sizes.set(id, (found.sizes.get(id) ?? 0) + 1);
    if (cluster === null ? !counts : cluster === ASIDE ? counts : !ids.includes(cluster)) {
      found.apart += cluster === null && inPeriod;
      continue;
    }
    if (period >= 0) found.series[period]++;
    else found.undrawn += inPeriod;
    if (inPeriod) found.texts.push(place);
  }
  return { ...found, total: found.texts.length };
}

// A text's own cluster, or all that it mentions. With a tone, only those that it speaks of so.
function clustersOf(run, place, mentions, tone) {
  const [own, said] = [run.assigned[place], run.mentionsOf[place] ?? []];
  if (tone) return said.filter((one) => one.tone === tone && (mentions || one.id === own)).map((one) => one.id);
  return mentions ? [own, ...said.map((one) => one.id).filter((id) => id !== own)] : [own];
}

// A page that lacks texts still has the true size of each cluster, in each period.
function countClusters(run, { theme, cluster }, isNamed, isAbout) {
  const listed = run.clusters.filter((one) => (theme === null || one.theme === theme) && isNamed(one));
  const chosen = listed.filter((one) => (cluster === null ? one.theme !== null : one.id === cluster));
  const totals = run.timeline?.sizes ?? [];
  const series = isAbout ? totals.map((_, place) => sum(chosen.map((one) => one.trend[place] ?? 0))) : totals;
  const isWholeTheme = theme !== null && chosen.length === run.clusters.filter((one) => one.theme === theme).length;
  const added = sum(chosen.map((one) => one.size)) || (chosen.length ? null : 0);
  const total = !isAbout ? run.base : isWholeTheme ? run.themes.find(([id]) => id === theme)[2] : added;
  const sizes = new Map(listed.map((one) => [one.id, one.size]));
  return { chosen, sizes, series, totals, total, whole: run.base, apart: 0, undrawn: total - sum(series) };
}

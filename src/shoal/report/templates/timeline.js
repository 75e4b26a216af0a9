// Sizes over time, of all texts or of the selected cluster.
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// Read from the digits: a Date would move the period into the reader's time zone.
function periodName(start, unit) {
  const [year, month, day, hour] = start.split(/[-T:]/);
  const date = `${Number(day)} ${MONTHS[month - 1]} ${year}`;
  return { hour: `${date}, ${hour}:00`, day: date, week: date, month: `${MONTHS[month - 1]} ${year}`, year }[unit];
}

function drawTimeline({ run, selected }) {
  find("#timeline").hidden = !run.timeline;
  if (!run.timeline) return;
  const part = (selector) => find(`#timeline ${selector}`);
  const { unit, axis, sizes: totals, strays } = run.timeline;
  const sizes = selected ? axis.map((_, place) => selected.trend[place] ?? 0) : totals;
  const top = Math.max(...sizes, 1);

  function reading(place) {
    const share = selected && totals[place] ? `, ${percent(sizes[place], totals[place])} of all` : "";
    return `${unit === "week" ? "Week of " : ""}${periodName(axis[place], unit)}: ${QUOTES || sizes[place] ? counted(sizes[place], "text") + share : `fewer than ${FEWEST} texts`}`;
  }

  let current = -1;
  function read(place) {
    bars[current]?.classList.remove("current");
    current = Math.min(Math.max(place, 0), axis.length - 1);
    bars[current].classList.add("current");
    part("output").textContent = reading(current);
  }

  const bars = sizes.map((size, place) => {
    const bar = element("span", { onmouseenter: () => read(place) });
    bar.style.setProperty("--height", size ? `max(1px, ${(100 * size) / top}%)` : "0px");
    return bar;
  });
  part(".bars").replaceChildren(...bars);
  part(".bars").style.setProperty("--colour", selected?.colour ?? "var(--accent)");
  part(".bars").onkeydown = (event) => {
    const place = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: axis.length }[event.key];
    if (place === undefined) return;
    event.preventDefault();
    read(place);
  };
  const ticks = new Set([0, axis.length > 12 || axis.length % 2 ? axis.length >> 1 : 0, axis.length - 1]);
  part(".ticks").replaceChildren(...[...ticks].map((place) => element("span", {}, periodName(axis[place], unit))));
  part("b").textContent = `${selected ? `“${selected.name}”` : "All texts"}, by ${unit}`;
  part(".top").textContent = thousands(top);
  part("output").textContent = "";
  const undated = run.base - strays - totals.reduce((sum, size) => sum + size, 0);
  const missing = [undated && `${counted(undated, "text")} with no date`, strays && `${counted(strays, "text")} dated far from the rest`];
  const undrawn = QUOTES ? missing.filter(Boolean).join("; ") : `texts with no date, and counts under ${FEWEST}`;
  part("small").textContent = undrawn && `Not drawn: ${undrawn}.`;
}

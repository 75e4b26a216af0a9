// Converts and names times and periods. A time is in minutes since 1970, and a "stamp" is an ISO date or time.
// Times are read as UTC, so that the reader's time zone does not shift them.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
export const stampOf = (minutes) => new Date(60000 * minutes).toISOString().slice(0, 16);
export const minutesOf = (stamp, hour = "00:00") =>
  Date.parse(`${stamp.length > 10 ? stamp : `${stamp}T${hour}`}Z`) / 60000;

export function periodName(start, unit) {
  const [year, month, day, hour, minute] = start.split(/[-T:]/);
  const date = `${Number(day)} ${MONTHS[month - 1]} ${year}`;
  return {
    hour: `${date}, ${hour}:${minute}`,
    day: date,
    week: date,
    month: `${MONTHS[month - 1]} ${year}`,
    quarter: `Q${Math.ceil(month / 3)} ${year}`,
    year,
  }[unit];
}

export const stampName = (stamp) => periodName(stamp, stamp.length > 10 ? "hour" : "day");
export const timeName = (minutes) => stampName(stampOf(minutes).replace("T00:00", ""));

// The index of each text's period, or -1. `edges` has the start of each period, and the end of the last.
export function periodsOf(times, edges) {
  return Int16Array.from(times, (time) => {
    if (time === null || time < edges[0] || time >= edges.at(-1)) return -1;
    let [low, high] = [0, edges.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (time < edges[middle]) high = middle;
      else low = middle;
    }
    return low;
  });
}

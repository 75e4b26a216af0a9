// The data that report/explorer.py puts in the page, and what the scripts add to it. A "place" is a text's index.

type Tone = "negative" | "neutral" | "positive";

/** A count of people, with its base and share. The count is null if it is withheld. */
interface Size {
  count: number | null;
  base?: number;
  share?: number;
}

/** The true count of a theme or a cluster, for a page that holds only a sample. */
interface Counted extends Size {
  trend?: number[];
  shares?: number[];
}

interface Cluster {
  id: number;
  name: string;
  size: number | null;
  /** Null if it is set aside. */
  theme: number | null;
  keywords: string[];
  typical: any[];
  borderline: any[];
  counted: Counted;
  summary: string;
  tally: { main: number; negative: number; positive: number };
  quoted: string[][];
  colour?: string;
  folded?: string;
  row?: HTMLElement;
}

/** A cluster, code or point that a text has, with the tone that it has it in. */
interface Tag {
  id: number;
  tone?: Tone;
}

interface Run {
  name: string;
  corpus: string;
  found: number;
  unit: [string, string];
  counted: Counted;
  themes: [id: number, name: string, counted: Counted][];
  codes: [id: number, name: string, estimate: string][];
  /** The run's points. */
  said: [id: number, wording: string, tone: Tone | null][];
  /** By column, the values that are not "other". It arrives as pairs. */
  named: any;
  isWeighted: boolean;
  hasTone: boolean;
  abridged: boolean;
  timeline: { unit: string; axis: string[]; end: string } | null;
  clusters: Cluster[];
  assigned: number[];
  /** The dots of the map, as triples of a place, x and y. */
  points: number[];
  /** The texts' mentions, codes and points (`makes`), each as triples of a place, an id and a tone. */
  mentions?: number[];
  coded?: number[];
  makes?: number[];
  /** For each text, from 0 for the most typical of its cluster to 999. */
  ranks?: number[];
  people?: (number | null)[];
  weights?: number[];
  /** Sets of places, which arrive as lists. Only the review app has the second. */
  onlyCoded: any;
  byPeople?: any;

  // The rest are added by `openRun`.
  byId?: Map<number, Cluster>;
  themeNames?: Map<number, string>;
  codeNames?: Map<number, string>;
  pointNames?: Map<number, string>;
  byPerson?: number[];
  mentionsOf?: Tag[][];
  codesOf?: Tag[][];
  pointsOf?: Tag[][];
  edges?: number[];
  periods?: Int16Array;
}

interface Corpus {
  name: string;
  total: number;
  cut?: number | null;
  texts: string[];
  ids?: string[] | null;
  rows?: number[];
  /** In minutes since 1970. */
  times?: (number | null)[] | null;
  columns: { name: string; values: string[]; places: number[] }[];
  folded?: string[];
  periods?: Record<string, Int16Array>;
}

/** The selection: the search (`q`) and every filter. */
interface Choice {
  q: string;
  theme: number | null;
  cluster: number | null;
  code: number | null;
  point: number | null;
  coded: "people" | "model" | null;
  tone: Tone | null;
  main: boolean;
  by: Record<string, string>;
  from: string | null;
  to: string | null;
}

/** One clause of a search. `piece` is a substring that every match has, which is quicker to look for. */
interface Pattern {
  piece: string;
  pattern: RegExp;
}

/** The texts and counts that a selection gives. `count` in counts.js makes it. */
interface View {
  patterns: Pattern[];
  /** Whether the search matches a cluster's name or keywords. */
  isNamed: (cluster: Cluster) => boolean;
  /** Whether the base is the people with the chosen --by values, and not everybody. */
  isWithin: boolean;
  /** Whether the selection goes by anything besides --by values and dates. */
  isAbout: boolean;
  /** Whether anything at all is selected. */
  isNarrowed: boolean;
  isOfSample?: boolean;
  texts: number[];
  chosen?: Cluster[];
  apart: number;
  /** How many of the selected are in no period of the timeline. */
  undrawn: number;
  total: Size | null;
  sizes: Map<number, Size>;
  series: Size[];
}

interface State {
  run: Run;
  corpus: Corpus;
  selection: Choice;
  view: View;
}

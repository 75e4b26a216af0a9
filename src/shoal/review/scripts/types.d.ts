// What review/server.py sends.

interface Change {
  section: string;
  key: string | null;
  before: unknown;
  after: unknown;
}

interface Step {
  words: string;
  changes: Change[];
}

interface Status {
  /** A digest of the files that people edit. */
  stamp: string;
  /** A value that changes whenever the page needs new data. */
  view: string;
  /** Whether the coder is being trained. */
  isLearning: boolean;
  /** Whether the edits or codes have changed since the report was written. */
  isBehind: boolean;
  /** Why the last training failed, if it did. */
  trouble: string;
}

interface Code {
  name: string;
  description: string;
  theme: string;
  keywords: string[];
  only_keywords: boolean;
  byPeople: number;
}

/** A text to code. A code's id is its index in `codes`. */
interface Offer {
  row: number | null;
  text: string | null;
  codes: { name: string; description: string }[];
  offered: number[];
  ticked: number[];
  likely: { id: number; probability: number }[];
  /** Whether the model gives each text only one code. */
  isOne: boolean;
  isByPerson: boolean;
  drawn: number;
  coded: number;
  late: number;
  isOutdated: boolean;
  /** How many must be drawn before the counts get ranges. */
  fewest: number;
  margins: { code: string; count: number; low: number | null; high: number | null }[];
}

/** A theme, cluster or point on the board. Its `id` is unique only within its `kind`. */
interface Item {
  kind: "theme" | "cluster" | "point";
  id: number;
  name: string;
  size: number;
}

/** Where an item can be put: in a theme, in a new one, under a tone, or aside. */
interface Card {
  title: string;
  item?: Item;
  items: Item[];
  tone?: Tone;
  isAside?: boolean;
  isNew?: boolean;
}

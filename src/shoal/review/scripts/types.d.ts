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
  /** A digest of people's files. */
  stamp: string;
  /** It changes when the page would. */
  view: string;
  isLearning: boolean;
  isBehind: boolean;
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

/** A text to code. Codes go by their places in `codes`. */
interface Offer {
  row: number | null;
  text: string | null;
  codes: { name: string; description: string }[];
  offered: number[];
  ticked: number[];
  likely: { id: number; probability: number }[];
  isOne: boolean;
  isByPerson: boolean;
  drawn: number;
  coded: number;
  late: number;
  isOutdated: boolean;
  fewest: number;
  margins: { code: string; count: number; low: number | null; high: number | null }[];
}

/** Something on the board. The `id` of a theme or a cluster or a point is its own. */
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

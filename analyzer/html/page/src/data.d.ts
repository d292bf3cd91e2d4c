// What analyzer/html writes into the page. Arrays of figures have one entry per dump, oldest first.

export interface Dump {
  name: string;
  /** Since the Unix epoch, or 0 where the dump does not say. */
  timeMs: number;
  objects: number;
  bytes: number;
  committed: number;
  resident: number;
}

export interface Step {
  /** The root on the first step; the field or index that leads here on the others. */
  via: string;
  type: string;
  note: string;
}

export interface Finding {
  rule: string;
  severity: "leak" | "warning";
  holder: string;
  count: number;
  bytes: number;
  native: number;
  /** Of both. */
  growth: number;
  sentences: string[];
  code: string[];
  advice: string;
  example: string;
  path: Step[];
  series: number[];
}

/** Objects of one type that are held in the same way, and all that they retain. */
export interface Holding {
  /** An earlier entry, or -1 for the whole heap. */
  parent: number;
  via: string;
  type: string;
  count: number;
  bytes: number;
  growth: number;
}

export interface Holder {
  name: string;
  /** The type of the objects that have the field. Empty for a root. */
  owner: string;
  count: number;
  bytes: number;
}

export interface TypeRow {
  name: string;
  count: number;
  bytes: number;
  countGrowth: number;
  growth: number;
  holders: Holder[];
}

export type Cell = [address: string, live: number, garbage: number, free: number];

export interface Generation {
  name: string;
  regions: number;
  largestFree: number;
  cells: Cell[];
}

export interface Series {
  name: string;
  values: number[];
}

export interface BalanceRow {
  name: string;
  bytes_before?: number;
  bytes_after: number;
}

export interface HeapReport {
  kind: "heap";
  program: string;
  facts: string[];
  warnings: string[];
  dumps: Dump[];
  findings: Finding[];
  /** With those that `findings` had no room for. */
  leakCount: number;
  warningCount: number;
  /** Why memory grew without a managed leak, or empty. */
  verdict: string;
  isComparable: boolean;
  balance: BalanceRow[];
  balanceHeadline: string;
  holdings: Holding[];
  types: TypeRow[];
  omittedTypes: number;
  cellBytes: number;
  generations: Generation[];
  growingTypes: Series[];
}

export interface Measure {
  title: string;
  bars: { label: string; value: number; text: string }[];
}

export interface Comparison {
  kind: "comparison";
  title: string;
  subtitle: string;
  warnings: string[];
  measures: Measure[];
}

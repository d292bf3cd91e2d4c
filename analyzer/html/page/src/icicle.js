// Retained memory as a zoomable icicle: what a block keeps alive lies below it.
/** @import { HierarchyRectangularNode } from "d3-hierarchy" */
/** @import { HeapReport, Holding } from "./data.js" */
import { max } from "d3-array";
import { partition, stratify } from "d3-hierarchy";
import { select } from "d3-selection";

import { button, element, legend, section, styled, trendMark } from "./dom.js";
import { bytes, counted, percent, shortName, signed } from "./format.js";

/** @typedef {HierarchyRectangularNode<Holding>} Block */
/** @typedef {"bytes" | "growth"} Measure What a block's width stands for. */

const MAX_ROWS = 7;
/** Narrower blocks, as a share of the width, wait until their parent is zoomed. */
const MIN_SHARE = 0.002;

/** @param {Holding[]} holdings @param {Measure} measure @returns {Block} */
function layOut(holdings, measure) {
  const amount = (/** @type {Holding} */ holding) => Math.max(0, holding[measure]);
  const own = new Map(holdings.map((holding) => [holding, amount(holding)]));
  for (const holding of holdings.slice(1)) {
    const parent = holdings[holding.parent];
    own.set(parent, Math.max(0, (own.get(parent) ?? 0) - amount(holding)));
  }
  const root = /** @type {typeof stratify<Holding>} */ (stratify)()
    .id((_, index) => String(index))
    .parentId(({ parent }) => (parent < 0 ? null : String(parent)))(holdings)
    .sum((holding) => own.get(holding) ?? 0)
    .sort((one, other) => (other.value ?? 0) - (one.value ?? 0));
  return /** @type {typeof partition<Holding>} */ (partition)()(root);
}

/** @param {Holding} holding */
const title = ({ type, via }) => shortName(type) || via;

/** @param {Holding} holding */
function sizeText({ bytes: size, growth }) {
  return growth === 0 ? bytes(size) : `${bytes(size)} (${signed(growth, bytes)})`;
}

class Icicle {
  /** @param {Holding[]} holdings @param {boolean} hasGrowth */
  constructor(holdings, hasGrowth) {
    this.hasGrowth = hasGrowth;
    this.holdings = holdings;
    this.root = layOut(holdings, "bytes");
    this.zoomed = this.root;
    this.current = this.root;
    /** @type {Map<Block, HTMLElement>} */
    this.shown = new Map();
    this.trail = element("nav", { class: "trail", "aria-label": "Zoom" });
    this.chart = element("div", { class: "icicle", role: "tree", "aria-label": "Retained memory" });
    this.detail = element("p", "detail");
    this.chart.addEventListener("keydown", (event) => this.press(event));
    this.chart.addEventListener("mouseleave", () => this.describe(this.current));
    this.draw();
  }

  /** A small leak is a sliver of a large heap's size, but most of its growth. */
  measureSwitch() {
    /** @param {Measure} measure @param {string} label */
    const option = (measure, label) => {
      const choose = () => {
        for (const each of options) each.setAttribute("aria-pressed", String(each === node));
        this.root = this.zoomed = this.current = layOut(this.holdings, measure);
        this.draw();
      };
      const node = button({ "aria-pressed": String(measure === "bytes") }, choose, label);
      return node;
    };
    const options = [option("bytes", "Size"), option("growth", "Growth")];
    return element("div", { class: "switch", role: "group", "aria-label": "Width by" }, ...options);
  }

  /** @param {Block} block */
  share(block) {
    return (block.x1 - block.x0) / (this.zoomed.x1 - this.zoomed.x0);
  }

  visibleBlocks() {
    const blocks = [this.zoomed];
    for (const block of blocks) {
      if (block.depth - this.zoomed.depth + 1 === MAX_ROWS) break;
      blocks.push(...(block.children ?? []).filter((child) => this.share(child) >= MIN_SHARE));
    }
    return blocks;
  }

  /**
   * Growth as a share of the larger of the two sizes; with one dump, size as a share of the heap.
   * @param {Holding} holding
   */
  tint({ growth, bytes: size }) {
    if (!this.hasGrowth) return { tint: "var(--live)", heat: 0.7 * Math.sqrt(size / this.root.data.bytes) };
    const heat = Math.abs(growth) / Math.max(size, size - growth, 1);
    return { tint: growth > 0 ? "var(--hot)" : "var(--cold)", heat: Math.min(1, heat) ** 0.8 };
  }

  /** @param {Block} block */
  create(block) {
    const { type, via } = block.data;
    const node = element(
      "div",
      { role: "treeitem", "aria-level": String(block.depth + 1) },
      element("b", {}, title(block.data)),
      element("span", {}, type && via ? `${sizeText(block.data)} · ${via}` : sizeText(block.data)),
    );
    return styled(node, this.tint(block.data));
  }

  draw() {
    const blocks = this.visibleBlocks();
    const { x0, x1, depth } = this.zoomed;
    this.shown.clear();
    select(this.chart)
      .selectAll(/** @returns {HTMLElement[]} */ () => [...this.chart.querySelectorAll("div")])
      .data(blocks, (block) => /** @type {Block} */ (block).id ?? "")
      .join((entering) => entering.append((block) => this.create(block)))
      .order()
      .on("click", (_, block) => this.activate(block))
      .on("mouseenter", (_, block) => this.describe(block))
      .each((block, index, nodes) => {
        const node = nodes[index];
        styled(node, { x: (block.x0 - x0) / (x1 - x0), width: this.share(block), row: block.depth - depth });
        node.tabIndex = block === this.current ? 0 : -1;
        this.shown.set(block, node);
      });
    styled(this.chart, { rows: (max(blocks, (block) => block.depth) ?? depth) - depth + 1 });
    const trail = this.zoomed.ancestors().reverse();
    this.trail.replaceChildren(
      ...trail.map((block) => button({}, () => this.zoom(block), title(block.data))),
    );
    this.describe(this.current);
  }

  /** @param {Block} block */
  describe({ data }) {
    const objects = data.type ? `${counted(data.count, "object")} retaining ` : "";
    this.detail.replaceChildren(
      element("code", {}, [data.via, data.type].filter(Boolean).join(" → ")),
      element(
        "span",
        {},
        `${objects}${bytes(data.bytes)}, ${percent(data.bytes, this.root.data.bytes)} of the live heap `,
        data.growth !== 0 && trendMark(data.growth, signed(data.growth, bytes)),
      ),
    );
  }

  /** Zooms into a block, or out of the one at the top. @param {Block} block */
  activate(block) {
    this.zoom(block === this.zoomed ? (block.parent ?? block) : block);
  }

  /** @param {Block} block */
  zoom(block) {
    this.zoomed = block;
    this.moveTo(block);
  }

  /** Zooms out, or in, as far as it takes to show the block. @param {Block | null | undefined} block */
  moveTo(block) {
    if (!block?.value) return;
    this.current = block;
    if (!this.visibleBlocks().includes(block)) {
      this.zoomed = block.parent && block.depth > this.zoomed.depth ? block.parent : block;
      if (this.share(block) < MIN_SHARE) this.zoomed = block;
    }
    this.draw();
    this.shown.get(block)?.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { current } = this;
    const row = [...this.shown.keys()].filter((block) => block.depth === current.depth);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => this.moveTo(current.parent),
      ArrowDown: () => this.moveTo(current.children?.[0]),
      ArrowLeft: () => this.moveTo(row[row.indexOf(current) - 1]),
      ArrowRight: () => this.moveTo(row[row.indexOf(current) + 1]),
      Enter: () => this.activate(current),
      " ": () => this.activate(current),
      Escape: () => this.activate(this.zoomed),
      Home: () => this.zoom(this.root),
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}

/** @param {HeapReport} report */
export function icicleSection({ holdings, isComparable }) {
  if (holdings.length < 2) return undefined;
  const icicle = new Icicle(holdings, isComparable);
  const colours =
    icicle.hasGrowth &&
    legend([
      ["cold", "shrank"],
      ["block", "steady"],
      ["hot", "grew"],
    ]);
  return section(
    "retained",
    "Retained memory",
    "What a block holds lies below it, each object once. Click to zoom, or use the arrow keys, Enter and Esc.",
    element(
      "div",
      "card",
      element(
        "div",
        "toolbar",
        icicle.trail,
        colours,
        holdings.some(({ growth }) => growth > 0) && icicle.measureSwitch(),
      ),
      icicle.chart,
      icicle.detail,
    ),
  );
}

// The table of types: searchable, sortable, and each row opens into who holds its instances.
/** @import { HeapReport, Holder, TypeRow } from "./data.js" */
import { ascending, max } from "d3-array";

import { button, element, qualifiedName, section, styled, trendMark } from "./dom.js";
import { bytes, count, counted, percent, signed } from "./format.js";

/** @typedef {"name" | "count" | "countGrowth" | "bytes" | "growth"} Key */

const FIRST_ROWS = 12;
const MORE_ROWS = 100;

/** @type {{key: Key, title: string, needsGrowth?: boolean}[]} */
const COLUMNS = [
  { key: "name", title: "Type" },
  { key: "count", title: "Objects" },
  { key: "countGrowth", title: "Δ objects", needsGrowth: true },
  { key: "bytes", title: "Size" },
  { key: "growth", title: "Δ size", needsGrowth: true },
];

/** @param {number} share */
const meter = (share) => styled(element("span", "meter"), { share });

class TypeTable {
  /** @param {TypeRow[]} types @param {boolean} hasGrowth */
  constructor(types, hasGrowth) {
    this.types = types;
    this.largest = max(types, (type) => type.bytes) || 1;
    this.columns = COLUMNS.filter((column) => hasGrowth || !column.needsGrowth);
    /** @type {Key} */
    this.key = hasGrowth ? "growth" : "bytes";
    this.isAscending = false;
    this.limit = FIRST_ROWS;
    /** @type {Set<TypeRow>} */
    this.opened = new Set();

    this.search = element("input", {
      type: "search",
      placeholder: "Search types  /",
      "aria-label": "Search",
    });
    this.search.addEventListener("input", () => this.draw());
    this.status = element("span", { class: "dim", role: "status" });
    this.headers = this.columns.map(({ key, title }) =>
      element(
        "th",
        { scope: "col" },
        button({}, () => this.sortBy(key), title),
      ),
    );
    this.body = element("tbody", {});
    this.more = button("more", () => this.showMore(), "Show more");
    this.draw();
  }

  /** @param {Key} key */
  sortBy(key) {
    this.isAscending = key === this.key ? !this.isAscending : key === "name";
    this.key = key;
    this.draw();
  }

  showMore() {
    const firstNew = this.body.children.length;
    this.limit += MORE_ROWS;
    this.draw();
    this.body.children[firstNew].querySelector("button")?.focus();
  }

  /** Finds and opens another type, so that one can climb from holder to holder. @param {TypeRow} type */
  visit(type) {
    this.search.value = type.name;
    this.opened.add(type);
    this.draw();
    this.body.querySelector("button")?.focus();
  }

  /** A type of exactly the name searched for comes first. */
  matches() {
    const query = this.search.value.trim();
    const words = query.toLowerCase().split(/\s+/);
    const direction = this.isAscending ? 1 : -1;
    return this.types
      .filter((type) => words.every((word) => type.name.toLowerCase().includes(word)))
      .sort(
        (one, other) =>
          Number(other.name === query) - Number(one.name === query) ||
          direction * ascending(one[this.key], other[this.key]) ||
          other.bytes - one.bytes,
      );
  }

  /** @param {Holder} holder @param {TypeRow} held */
  holderItem(holder, held) {
    const owner = this.types.find((type) => type.name === holder.owner);
    const name = qualifiedName(holder.name);
    return element(
      "li",
      {},
      element("code", {}, owner ? button("link", () => this.visit(owner), name) : name),
      element("span", {}, counted(holder.count, "object")),
      element("span", {}, bytes(holder.bytes)),
      element("span", {}, percent(holder.bytes, held.bytes), meter(holder.bytes / held.bytes)),
    );
  }

  /** @param {TypeRow} type */
  holdersRow(type) {
    const content =
      type.holders.length > 0
        ? element("ul", {}, ...type.holders.map((holder) => this.holderItem(holder, type)))
        : element(
            "p",
            "dim",
            type.count > 0 ? "Counted with what holds them: try gcroot --type." : "None is left.",
          );
    const colspan = String(this.columns.length);
    return element("tr", "holders", element("td", { colspan }, element("h4", {}, "Held by"), content));
  }

  /** @param {TypeRow} type */
  rows(type) {
    const toggle = () => {
      if (this.opened.delete(type)) {
        row.nextElementSibling?.remove();
      } else {
        this.opened.add(type);
        row.after(this.holdersRow(type));
      }
      opener.setAttribute("aria-expanded", String(this.opened.has(type)));
    };
    const opener = button(
      { "aria-expanded": String(this.opened.has(type)) },
      toggle,
      qualifiedName(type.name),
    );
    const cells = {
      name: [opener],
      count: [count(type.count)],
      countGrowth: [trendMark(type.countGrowth, signed(type.countGrowth, count))],
      bytes: [bytes(type.bytes), meter(type.bytes / this.largest)],
      growth: [trendMark(type.growth, signed(type.growth, bytes))],
    };
    const row = element("tr", {}, ...this.columns.map(({ key }) => element("td", {}, ...cells[key])));
    return this.opened.has(type) ? [row, this.holdersRow(type)] : [row];
  }

  draw() {
    const matches = this.matches();
    const shown = matches.slice(0, this.limit);
    this.body.replaceChildren(...shown.flatMap((type) => this.rows(type)));
    this.status.textContent = `${count(shown.length)} of ${counted(matches.length, "type")}`;
    this.more.hidden = shown.length === matches.length;
    const order = this.isAscending ? "ascending" : "descending";
    this.columns.forEach(({ key }, index) => {
      this.headers[index].setAttribute("aria-sort", key === this.key ? order : "none");
    });
  }
}

/** @param {HeapReport} report */
export function typesSection({ types, omittedTypes, dumps }) {
  const table = new TypeTable(types, dumps.length > 1);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === table.search) return;
    event.preventDefault();
    table.search.focus();
  });
  const omitted = omittedTypes > 0 ? ` The ${counted(omittedTypes, "smallest type")} are left out.` : "";
  const head = element("thead", {}, element("tr", {}, ...table.headers));
  return section(
    "types",
    "Types",
    `Live objects and their own size. Open a row to see who holds them.${omitted}`,
    element(
      "div",
      "card",
      element("div", "toolbar", table.search, table.status),
      element("div", "scrolls", element("table", {}, head, table.body)),
      table.more,
    ),
  );
}

// A grid that has elements only for the cells in view, so that it can show any number of rows and columns.
import { element, fill } from "./dom.js";
import { count, isNumberType } from "./format.js";

// These two are grid.css's.
export const ROW_HEIGHT = 24;
const HEADER_HEIGHT = 38;
// A browser's elements cannot be much taller. Past this, a pixel of the scroll bar stands for more than one of rows.
const TALLEST = 8_000_000;
const CHARACTER_WIDTH = 8;
const PADDING = 20;

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

export class Grid {
  #window = element("div.window", { role: "rowgroup" });
  #extent = element("div", { role: "none" }, this.#window);
  #top = 0;
  #ownScrollTop = 0;
  #isDue = false;
  #hasFitWidths = false;
  // The corners of the selection.
  active = { row: 0, column: 0 };
  anchor = this.active;

  // `order` is null, or has the `column` that the rows are sorted by and whether that `descends`.
  constructor(store, order) {
    this.store = store;
    this.order = order;
    this.#fitWidths([]);
    this.node = element(
      "div.grid",
      { role: "grid", tabindex: 0, "aria-label": "Rows", "aria-readonly": true, "aria-multiselectable": true },
      this.#extent,
    );
    this.node.addEventListener("scroll", () => this.update());
    new ResizeObserver(() => this.update()).observe(this.node);
    store.onLoad = () => this.update();
  }

  get rowsInView() {
    return Math.max(Math.floor((this.node.clientHeight - HEADER_HEIGHT) / ROW_HEIGHT), 1);
  }

  get selection() {
    const [top, bottom] = [this.active.row, this.anchor.row].sort((a, b) => a - b);
    const [left, right] = [this.active.column, this.anchor.column].sort((a, b) => a - b);
    return { top, bottom, left, right };
  }

  get #lastTop() {
    return Math.max(this.store.rowCount - this.rowsInView, 0);
  }

  get #scrollRange() {
    return Math.min(this.#lastTop * ROW_HEIGHT, TALLEST);
  }

  get #numberWidth() {
    return count(this.store.rowCount).length * CHARACTER_WIDTH + PADDING;
  }

  #leftOf(column) {
    return this.widths.slice(0, column).reduce((sum, width) => sum + width, 0);
  }

  scrollByRows(rows) {
    this.#top = clamp(this.#top + rows, 0, this.#lastTop);
    this.update();
  }

  // Makes a cell the active one, and brings it into view.
  moveTo(row, column, extendsSelection = false) {
    this.active = { row: clamp(row, 0, this.store.rowCount - 1), column: clamp(column, 0, this.widths.length - 1) };
    if (!extendsSelection) this.anchor = this.active;
    this.#top = clamp(Math.round(this.#top), this.active.row - this.rowsInView + 1, this.active.row);
    const left = this.#leftOf(this.active.column);
    const right = left + this.widths[this.active.column] + this.#numberWidth;
    this.node.scrollLeft = Math.min(Math.max(this.node.scrollLeft, right - this.node.clientWidth), left);
    this.update();
  }

  update() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      // A hidden element may lose its scroll position.
      if (this.node.clientHeight > 0) this.#render();
      else this.#ownScrollTop = null;
    });
  }

  // The first row in view is the truth, and the scroll bar sets it only when the user has moved that.
  #followScrollBar() {
    if (this.#ownScrollTop !== null && this.node.scrollTop !== this.#ownScrollTop && this.#scrollRange > 0) {
      this.#ownScrollTop = this.node.scrollTop;
      const isAtEnd = this.node.scrollTop >= this.#scrollRange - 1;
      this.#top = isAtEnd ? this.#lastTop : (this.node.scrollTop / this.#scrollRange) * this.#lastTop;
    }
  }

  #fitWidths(rows) {
    this.widths = this.store.columns.map(({ name, type }, i) => {
      const lengths = [name.length + 2, Math.min(type.length, 12) * 0.8, ...rows.map((row) => row[i]?.length ?? 4)];
      return clamp(Math.max(...lengths) * CHARACTER_WIDTH + PADDING, 72, 360);
    });
  }

  // Each has its position, and the room that stands for the columns before the first.
  #columnsInView() {
    const columns = [];
    let left = 0;
    for (const [column, width] of this.widths.entries()) {
      if (left + width > this.node.scrollLeft && left < this.node.scrollLeft + this.node.clientWidth)
        columns.push({ column, style: { width: `${width}px`, marginLeft: `${columns.length ? 0 : left}px` } });
      left += width;
    }
    return columns;
  }

  #render() {
    const { node, store } = this;
    this.#followScrollBar();
    if (!this.#hasFitWidths && store.row(0)) {
      this.#fitWidths(Array.from({ length: 100 }, (_, i) => store.row(i)).filter(Boolean));
      this.#hasFitWidths = true;
    }
    this.#extent.style.width = `${this.#numberWidth + this.#leftOf(this.widths.length)}px`;
    this.#extent.style.height = `${node.clientHeight + this.#scrollRange}px`;
    this.#window.style.height = `${node.clientHeight}px`;
    this.#top = clamp(this.#top, 0, this.#lastTop);
    const scrollTop = (this.#top / Math.max(this.#lastTop, 1)) * this.#scrollRange;
    if (Math.abs(node.scrollTop - scrollTop) >= 1) node.scrollTop = scrollTop;
    this.#ownScrollTop = node.scrollTop;

    const first = Math.round(this.#top);
    const end = Math.min(first + this.rowsInView + 1, store.rowCount);
    store.want(first, end);
    const columns = this.#columnsInView();
    const rows = Array.from({ length: end - first }, (_, i) => this.#rowView(first + i, columns));
    fill(this.#window, this.#headerView(columns), rows);
    node.setAttribute("aria-rowcount", store.rowCount + 1);
    node.setAttribute("aria-colcount", this.widths.length + 1);
    node.setAttribute("aria-activedescendant", node.querySelector("#active-cell") ? "active-cell" : "");
  }

  #alignment(column) {
    return isNumberType(this.store.columns[column].type) ? "number" : "";
  }

  #headerView(columns) {
    const headings = columns.map(({ column, style }) => {
      const { name, type } = this.store.columns[column];
      const sorting = this.order?.column === column ? (this.order.descends ? "descending" : "ascending") : null;
      return element(
        `div.${this.#alignment(column)}`,
        { role: "columnheader", "aria-colindex": column + 2, "aria-sort": sorting, title: `${name}: ${type}`, style },
        { ascending: "↑ ", descending: "↓ " }[sorting],
        name,
        element("small", type),
        element("span.handle"),
      );
    });
    const corner = element("div", {
      role: "columnheader",
      "aria-label": "Row",
      style: { width: `${this.#numberWidth}px` },
    });
    return element("div", { role: "row", "aria-rowindex": 1 }, corner, headings);
  }

  #rowView(row, columns) {
    const values = this.store.row(row);
    const { top, bottom, left, right } = this.selection;
    const cells = columns.map(({ column, style }) => {
      const value = values ? values[column] : "";
      const attributes = {
        role: "gridcell",
        id: row === this.active.row && column === this.active.column ? "active-cell" : null,
        "aria-colindex": column + 2,
        "aria-selected": row >= top && row <= bottom && column >= left && column <= right,
        style,
      };
      const text = value?.replace(/\r?\n|\r/g, "↵") ?? "NULL";
      return element(`div.${this.#alignment(column)}.${value === null ? "null" : ""}`, attributes, text);
    });
    const number = element(
      "div.number",
      { role: "rowheader", style: { width: `${this.#numberWidth}px` } },
      count(row + 1),
    );
    return element("div", { role: "row", "aria-rowindex": row + 2, "aria-busy": values ? null : true }, number, cells);
  }
}

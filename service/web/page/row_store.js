// The rows of a result that the service keeps. Only the blocks that were looked at last are held here.
import { request } from "./requests.js";

const CELLS_IN_BLOCK = 2000;
const MOST_BLOCKS = 60;
const MOST_REQUESTS = 2;
// In bytes. The whole of a longer value is fetched when it is opened or copied.
const SHOWN_WIDTH = 200;

export class RowStore {
  #blocks = new Map();
  #loading = new Set();
  #blockRows;
  #hasFailed = false;
  onLoad = () => {};
  onFailure = () => {};

  constructor(path, columns) {
    this.path = path;
    this.columns = columns;
    this.rowCount = 0;
    this.#blockRows = Math.min(Math.max(Math.floor(CELLS_IN_BLOCK / columns.length), 10), 200);
  }

  // Undefined until it has been loaded.
  row(index) {
    return this.#blocks.get(Math.floor(index / this.#blockRows))?.[index % this.#blockRows];
  }

  // Starts to load what is missing of these rows and the block after them. Call it again after each `onLoad`.
  want(first, end) {
    const last = Math.floor(Math.min(end + this.#blockRows / 2, this.rowCount - 1) / this.#blockRows);
    for (let number = Math.floor(first / this.#blockRows); number <= last; ++number) {
      const rows = this.#blocks.get(number) ?? [];
      // A Map keeps the order in which its keys were set, so the first is the one that was wanted longest ago.
      this.#blocks.delete(number);
      this.#blocks.set(number, rows);
      const size = Math.min(this.#blockRows, this.rowCount - number * this.#blockRows);
      if (rows.length < size) this.#load(number, rows, size);
    }
    for (const number of [...this.#blocks.keys()].slice(0, -MOST_BLOCKS)) this.#blocks.delete(number);
  }

  async #load(number, rows, size) {
    if (this.#hasFailed || this.#loading.has(number) || this.#loading.size >= MOST_REQUESTS) return;
    this.#loading.add(number);
    try {
      const offset = number * this.#blockRows + rows.length;
      rows.push(...(await this.read({ offset, limit: size - rows.length, width: SHOWN_WIDTH })));
    } catch (error) {
      this.#hasFailed = true;
      setTimeout(() => (this.#hasFailed = false), 2000);
      this.onFailure(error);
    }
    this.#loading.delete(number);
    this.onLoad();
  }

  // Straight from the service. `columns` are positions.
  async read({ offset, limit, columns = [], width }) {
    let rows = [];
    while (rows.length < limit) {
      const options = new URLSearchParams({ offset: offset + rows.length, limit: limit - rows.length });
      if (width) options.set("width", width);
      for (const column of columns) options.append("column", column);
      const answer = await request(`${this.path}?${options}`);
      if (!answer.rows.length) break;
      rows = rows.concat(answer.rows);
    }
    return rows;
  }
}

// What the keys and the pointer do in a grid.
import { element, hint, showDialog } from "./dom.js";
import { failureView } from "./failure_view.js";
import { count, counted } from "./format.js";
import { clamp, ROW_HEIGHT } from "./grid.js";
import { setStatus } from "./status.js";

const MOST_COPIED_CELLS = 200_000;
const LONGEST_SHOWN_VALUE = 1_000_000;

async function showValue({ store, active }) {
  if (store.rowCount === 0) return;
  const title = `${store.columns[active.column].name}, row ${count(active.row + 1)}`;
  try {
    const [[value]] = await store.read({
      offset: active.row,
      limit: 1,
      columns: [active.column],
      width: LONGEST_SHOWN_VALUE,
    });
    showDialog(title, value ? element("pre", value) : hint(value === null ? "NULL" : "The empty text"));
  } catch (error) {
    showDialog(title, failureView(error));
  }
}

// As in a CSV download, a text that a spreadsheet would run gets an apostrophe.
function pasted(value) {
  const text = /^\s*[=+\-@]/.test(value) && Number.isNaN(Number(value)) ? `'${value}` : (value ?? "");
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

async function copy({ store, selection: { top, bottom, left, right } }) {
  const cells = (bottom - top + 1) * (right - left + 1);
  if (cells > MOST_COPIED_CELLS)
    return setStatus(`At most ${count(MOST_COPIED_CELLS)} cells can be copied. Download the rows instead`);
  try {
    const rows = await store.read({ offset: top, limit: bottom - top + 1, columns: left === right ? [left] : [] });
    const lines = rows.map((row) => (left === right ? row : row.slice(left, right + 1)).map(pasted).join("\t"));
    await navigator.clipboard.writeText(cells === 1 ? (rows[0][0] ?? "") : lines.join("\n"));
    return setStatus(`Copied ${counted(cells, "cell")}`);
  } catch (error) {
    return setStatus(`Nothing was copied: ${error.message}`);
  }
}

function targetOfKey({ active: { row, column }, rowsInView }, key, isFar) {
  const step = isFar ? Infinity : 1;
  return {
    ArrowUp: [row - step, column],
    ArrowDown: [row + step, column],
    ArrowLeft: [row, column - step],
    ArrowRight: [row, column + step],
    PageUp: [row - rowsInView, column],
    PageDown: [row + rowsInView, column],
    Home: [isFar ? 0 : row, 0],
    End: [isFar ? Infinity : row, Infinity],
  }[key];
}

function setWidth(grid, column, width) {
  grid.widths[column] = clamp(width, 40, 2000);
  grid.update();
}

function onKey(grid, event, sortBy) {
  const hasControl = event.ctrlKey || event.metaKey;
  const { column } = grid.active;
  const selectAll = () => {
    grid.moveTo(0, 0);
    grid.anchor = { row: grid.store.rowCount - 1, column: grid.widths.length - 1 };
  };
  const actions = hasControl
    ? { c: () => copy(grid), a: selectAll }
    : {
        Enter: () => showValue(grid),
        s: () => sortBy(column),
        "+": () => setWidth(grid, column, grid.widths[column] + 40),
        "-": () => setWidth(grid, column, grid.widths[column] - 40),
      };
  const target = targetOfKey(grid, event.key, hasControl);
  const action = target ? () => grid.moveTo(...target, event.shiftKey) : actions[event.key];
  if (!action || event.altKey) return;
  event.preventDefault();
  action();
}

function cellAt(node) {
  const cell = node.closest("[aria-colindex]");
  return cell && { row: cell.parentNode.ariaRowIndex - 2, column: cell.ariaColIndex - 2 };
}

function whileDragging(move) {
  const end = new AbortController();
  addEventListener("pointermove", move, { signal: end.signal });
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => end.abort(), { signal: end.signal });
}

// A cell's element may be replaced between a press and its release, and there is then no click. So presses count.
function onPointerDown(grid, event, sortBy) {
  const cell = cellAt(event.target);
  if (!cell || event.button !== 0) return;
  event.preventDefault();
  grid.node.focus();
  if (event.target.matches(".handle")) {
    const start = grid.widths[cell.column] - event.clientX;
    whileDragging(({ clientX }) => setWidth(grid, cell.column, start + clientX));
  } else if (cell.row < 0) {
    if (event.detail <= 1) sortBy(cell.column);
  } else {
    grid.moveTo(cell.row, cell.column, event.shiftKey);
    if (event.detail === 2) showValue(grid);
    whileDragging(({ target, buttons }) => {
      const over = buttons && grid.node.contains(target) && cellAt(target);
      if (over && over.row >= 0) grid.moveTo(over.row, over.column, true);
    });
  }
}

// `sortBy` is given a column's position.
export function takeInput(grid, sortBy) {
  grid.node.addEventListener("keydown", (event) => onKey(grid, event, sortBy));
  grid.node.addEventListener("mousedown", (event) => onPointerDown(grid, event, sortBy));
  // In a long result, a pixel of the scroll bar is many rows, and the wheel must not skip any.
  const onWheel = (event) => {
    if (event.ctrlKey || event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    grid.scrollByRows(event.deltaY * [1 / ROW_HEIGHT, 1, grid.rowsInView][event.deltaMode]);
  };
  grid.node.addEventListener("wheel", onWheel, { passive: false });
}

// Runs statements, and shows the last one's rows from the moment that the first have come.
import { refreshCatalog } from "./catalog.js";
import { setChartRows } from "./chart_view.js";
import { button, element, fill, hint } from "./dom.js";
import { downloadButtons } from "./downloads.js";
import { failureView, isStop } from "./failure_view.js";
import { counted } from "./format.js";
import { Grid } from "./grid.js";
import { takeInput } from "./grid_input.js";
import { remember } from "./history.js";
import { isJoinProfile, showJoinProfile } from "./join_view.js";
import { RowStore } from "./row_store.js";
import { askForQuery, isBusy, isEmpty, perform } from "./runner.js";
import { sessionPath, state } from "./session.js";
import { textAt } from "./sql_text.js";
import { setStatus } from "./status.js";
import { isShown, panels, showView } from "./views.js";

const panel = panels.result;

// One result as it is shown.
class ResultView {
  #bar = element("div.bar");
  #rowCount = element("strong", { id: "row-count" });
  // The text of a query that can be run again with an order.
  sortable = null;

  constructor(result, order) {
    this.store = new RowStore(`${sessionPath()}/results/${result.id}`, result.columns);
    this.store.onFailure = (error) =>
      this.#bar.isConnected && !isBusy() && setStatus(`No more rows can be shown: ${error.message}`);
    this.grid = new Grid(this.store, order);
    takeInput(this.grid, (column) => this.#sortBy(column));
    const hadFocus = panel.contains(document.activeElement);
    fill(this.#bar, this.#rowCount, this.#rowFinder());
    fill(panel, this.#bar, this.grid.node).classList.remove("stale");
    panel.scrollTop = 0;
    if (hadFocus) this.grid.node.focus();
    if (order) requestAnimationFrame(() => requestAnimationFrame(() => this.grid.moveTo(0, order.column)));
  }

  update({ row_count: rows, state: outcome }) {
    this.store.rowCount = rows;
    const remark = { running: " so far", whole: "", cut: ", not all", failed: ", not all" }[outcome];
    fill(this.#rowCount, counted(rows, "row") + remark).classList.add("number");
    this.grid.update();
  }

  finish(result, messages) {
    this.update(result);
    this.#bar.before(...messages);
    this.grid.node.classList.toggle("sortable", this.sortable !== null);
    setChartRows(this.store, result.state === "whole");
    if (result.state !== "whole") return;
    if (isJoinProfile(result))
      this.#bar.append(button("Show as a picture", () => showJoinProfile(this.store), "", { id: "join-picture" }));
    this.#bar.append(...downloadButtons(this.store.path).flat());
  }

  #rowFinder() {
    const onkeydown = ({ key, target }) => {
      const row = parseInt(target.value.replace(/[, ]/g, ""), 10);
      if (key !== "Enter" || Number.isNaN(row)) return;
      this.grid.moveTo(row - 1, this.grid.active.column);
      this.grid.node.focus();
    };
    return element("input", {
      id: "go-to-row",
      inputmode: "numeric",
      placeholder: "Go to row",
      "aria-label": "Go to row",
      onkeydown,
    });
  }

  #sortBy(column) {
    const { order } = this.grid;
    if (this.sortable !== null)
      run({ sql: this.sortable }, { column, descends: order?.column === column && !order.descends });
  }
}

function messagesOf(result, error, piece) {
  const ended = result?.ended_statements ?? 0;
  const before = ended > 0 && `${counted(ended, "statement")} had run before that.`;
  const doubt = error?.isUnreachable && "If the connection broke while a statement ran, it may have taken effect.";
  return [
    ...(result?.notices ?? []).map((notice) => hint(notice)),
    error && failureView(error, piece, before, doubt),
    result?.state === "cut" &&
      element("p", "The result is too large to keep whole. Narrow the query, or write it to a file with COPY."),
  ].filter(Boolean);
}

function outcomeOf(result) {
  const what = result.columns ? counted(result.row_count, "row") : result.command;
  return result.ended_statements > 1 ? `${counted(result.ended_statements, "statement")}; ${what}` : what;
}

function showWithoutRows(result, messages, error) {
  fill(panel, messages, !error && element("p", `Done: ${outcomeOf(result)}.`));
  setChartRows(null);
}

// `piece` has the SQL, and perhaps its place in a draft. With an `order`, it is one query, whose rows are sorted.
export async function run(piece, order = null) {
  if (isBusy()) return;
  if (!isShown("chart")) showView("result");
  if (isEmpty(piece)) return askForQuery();
  const formerId = state.result?.id;
  const own = ({ result }) => (result && result.id !== formerId ? result : null);
  let view = null;
  const onState = (now) => {
    if (!own(now)?.row_count) return;
    view ??= new ResultView(now.result, order);
    view.update(now.result);
  };
  const options = order ? { as: order.descends ? "descending" : "ascending", number: order.column + 1 } : {};
  const stale = isShown("chart") ? panels.chart : panel;
  const { answer, error, time } = await perform({
    route: "results",
    query: { sql: piece.sql, options },
    stale,
    onState,
  });

  const result = own(answer ?? state);
  if (error || !result.columns) showView("result");
  const messages = messagesOf(result, error, piece);
  if (result?.columns && (result.row_count > 0 || !error)) {
    view ??= new ResultView(result, order);
    view.sortable = !error && result.statement.only_reads ? textAt(piece.sql, result.statement) : null;
    view.finish(error ? { ...result, state: "failed" } : result, messages);
  } else {
    showWithoutRows(result, messages, error);
  }
  const outcome = error ? `${isStop(error) ? "Stopped" : "Failed"} after ${time}` : `${outcomeOf(result)} in ${time}`;
  setStatus(outcome);
  if (!order) remember({ sql: piece.sql, outcome, hasFailed: Boolean(error) });
  if (result && (result.ended_statements > 1 || !result.statement?.only_reads)) refreshCatalog();
}

// The session has outlasted a reload, and so have its rows.
export function restoreResult({ result, hasBeenLost }) {
  if (hasBeenLost) setStatus("The earlier session has ended, with its transaction and temporary tables");
  if (result?.columns && result.state === "whole" && !isBusy()) new ResultView(result, null).finish(result, []);
}

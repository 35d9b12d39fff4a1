// One table or view: its columns, its freshness and its lineage.
import { columnsOf, tables, watchCatalog } from "./catalog.js";
import { button, element, fill, hint } from "./dom.js";
import { openDraft } from "./drafts.js";
import { insertText, selectionOrAll } from "./editor.js";
import { failureView } from "./failure_view.js";
import { freshnessView } from "./freshness_view.js";
import { lineageView } from "./lineage_view.js";
import { showProfile } from "./profile_view.js";
import { run } from "./result_view.js";
import { emptyView, isShown, onShow, panels, showView } from "./views.js";

const FIRST_ROWS = 1000;

let chosen = null;
let shownText = null;

function columnsView(columns) {
  const hasComments = columns.some(({ comment }) => comment);
  const line = ({ name, type, is_nullable: isNullable, comment }) =>
    element(
      "tr",
      element("td", name),
      element("td.faint", type),
      element("td.faint", isNullable ? "" : "not null"),
      hasComments && element("td", comment),
    );
  const head = element(
    "tr",
    element("th", "Column"),
    element("th", { colspan: 2 }, "Type"),
    hasComments && element("th", "Comment"),
  );
  return element("table.columns", head, columns.map(line));
}

function headView(table) {
  const query = `SELECT * FROM ${table.sql}`;
  const showRows = () => {
    openDraft(`${query} LIMIT ${FIRST_ROWS}`);
    run(selectionOrAll());
  };
  return element(
    "div.bar.controls",
    element("h2", table.sql),
    element("span.badge", table.kind),
    button("Query in a new tab", showRows, "", { id: "query-table" }),
    button("Profile", () => showProfile({ sql: query }), "", { id: "profile-table" }),
    button("Insert its name", () => insertText(table.sql), "", { id: "insert-table" }),
  );
}

async function detailsOf(table) {
  const columns = await columnsOf(table);
  const [freshness, lineage] = await Promise.all([
    table.is_materialized && freshnessView(table.sql).catch(failureView),
    table.kind.endsWith("view") && lineageView(table, columns).catch(failureView),
  ]);
  return [
    table.comment && element("p", table.comment),
    freshness,
    lineage && [element("h3", "Where its columns come from"), lineage],
    columnsView(columns),
  ];
}

// What has not changed stays as it is, with its focus.
async function render() {
  const table = chosen;
  if (!table) return;
  const details = element("div", await detailsOf(table).catch(failureView));
  if (table !== chosen || details.textContent === shownText) return;
  shownText = details.textContent;
  fill(panels.table, panels.table.firstChild, [...details.children]);
}

export function showTable(table) {
  chosen = table;
  shownText = null;
  fill(panels.table, headView(table), hint("Loading…")).scrollTop = 0;
  showView("table");
}

export function startTableView() {
  onShow("table", render);
  watchCatalog(({ withColumns }) => {
    chosen = tables.find(({ key }) => key === chosen?.key);
    if (!chosen) emptyView("table");
    if (withColumns && isShown("table")) render();
  });
}

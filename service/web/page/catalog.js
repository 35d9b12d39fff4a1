// The tables that the user can see, and their columns, which are asked for when they are first needed.
import { askAside } from "./requests.js";
import { askWithin } from "./session.js";

const REFRESH_MS = 30_000;
const TEMPORARY = "pg_temp";

// `sql` is the name as a query spells it, which is also how tenon.materialized_views does.
const TABLES = `SELECT t.*, m.name IS NOT NULL AS is_materialized, m.error IS NOT NULL AS has_failed
FROM (SELECT table_schema AS schema, table_name AS name, table_type AS type, comment,
        CASE WHEN table_schema IN ('public', '${TEMPORARY}') THEN '' ELSE quote_ident(table_schema) || '.' END
          || quote_ident(table_name) AS sql
      FROM tenon.tables) t
LEFT JOIN tenon.materialized_views m ON m.name = t.sql AND t.schema <> '${TEMPORARY}'`;
const COLUMNS = `SELECT column_name AS name, quote_ident(column_name) AS sql, is_nullable = 'YES' AS is_nullable,
  comment, CASE data_type WHEN 'ARRAY' THEN substr(udt_name, 2) || '[]' WHEN 'USER-DEFINED' THEN udt_name
    ELSE data_type END AS type
FROM tenon.columns WHERE table_schema = $1 AND table_name = $2 ORDER BY ordinal_position`;

const listeners = [];
let columnsByKey = new Map();
let latestRefresh = 0;

export let tables = [];

// A listener is told whether columns may have changed too, and of the error if the tables could not be listed.
export const watchCatalog = (listener) => listeners.push(listener);
export const isTemporary = ({ schema }) => schema === TEMPORARY;

function described(row) {
  const kinds = { VIEW: "view", FOREIGN: "foreign table" };
  const kind = row.is_materialized ? "materialized view" : (kinds[row.type] ?? "table");
  return { ...row, kind, key: JSON.stringify([row.schema, row.name]) };
}

export async function refreshCatalog({ withColumns = true } = {}) {
  const own = ++latestRefresh;
  let error = null;
  try {
    const [shared, temporary] = await Promise.all([
      askAside(`${TABLES} ORDER BY 1, 2`),
      askWithin(`${TABLES} WHERE t.schema = '${TEMPORARY}' ORDER BY 2`).catch(() => null),
    ]);
    if (own === latestRefresh)
      tables = [...(temporary?.rows ?? tables.filter(isTemporary)), ...shared.rows].map(described);
  } catch (caught) {
    error = caught;
  }
  if (withColumns) columnsByKey = new Map();
  for (const listener of listeners) listener({ withColumns, error });
}

// Asks about one table, in the session if only that can see it.
export async function askAbout(table, sql, ...parameters) {
  const answer = await (isTemporary(table) ? askWithin : askAside)(sql, ...parameters);
  if (!answer) throw new Error("A temporary table is described once the transaction has ended.");
  return answer.rows;
}

function once(key, ask) {
  if (!columnsByKey.has(key)) columnsByKey.set(key, ask());
  return columnsByKey.get(key);
}

export const columnsOf = (table) => once(table.key, () => askAbout(table, COLUMNS, table.schema, table.name));

// `path` is a quoted literal.
export const columnsOfFile = (path) =>
  once(path, async () => (await askAside(`SELECT * FROM ${path} LIMIT 0`)).columns);

// Others change the catalog too. Columns may have to come from a source, so they are not asked for by the clock.
export function followCatalog() {
  addEventListener("focus", () => refreshCatalog());
  setInterval(() => document.hidden || refreshCatalog({ withColumns: false }), REFRESH_MS);
  return refreshCatalog();
}

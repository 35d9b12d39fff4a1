// The schemas, their tables and the tables' columns, as a tree that the arrow keys move through.
import { columnsOf, isTemporary, tables, watchCatalog } from "./catalog.js";
import { byId, element, fill } from "./dom.js";
import { count } from "./format.js";

const MOST_TABLES_OF_SCHEMA = 300;
const KIND_MARKS = { view: "view", "materialized view": "materialized", "foreign table": "foreign" };

const tree = byId("tables");
const closedSchemas = new Set();
// By each open table's key: its `columns` or an `error`, or neither while they load.
const openTables = new Map();
let items = [];
let shownText = "";
let currentKey = null;
let actions = {};

async function loadColumns(table) {
  const loaded = await columnsOf(table).then(
    (columns) => ({ columns }),
    (error) => ({ error }),
  );
  if (openTables.has(table.key)) openTables.set(table.key, loaded);
  render();
}

function setOpen(item, isOpen) {
  if (item.level === 1) closedSchemas[isOpen ? "delete" : "add"](item.key);
  else if (isOpen) openTables.set(item.key, {});
  else openTables.delete(item.key);
  if (item.table && isOpen) loadColumns(item.table);
}

function columnItems(table) {
  const { columns, error } = openTables.get(table.key);
  const note = error?.message ?? (columns ? "No columns can be shown" : "Loading…");
  if (!columns?.length) return [{ key: `${table.key} note`, level: 3, note }];
  return columns.map((column) => ({
    key: table.key + column.name,
    level: 3,
    name: column.name,
    mark: column.type,
    column,
  }));
}

function tableItems(table) {
  const isOpen = openTables.has(table.key);
  const mark = table.has_failed ? "refresh failed" : KIND_MARKS[table.kind];
  return [{ key: table.key, level: 2, name: table.name, mark, isOpen, table }, ...(isOpen ? columnItems(table) : [])];
}

function schemaItems([key, members]) {
  const isOpen = !closedSchemas.has(key) || byId("search").value !== "";
  const own = { key, level: 1, name: isTemporary(members[0]) ? "temporary" : key, mark: count(members.length), isOpen };
  if (!isOpen) return [own];
  const left = members.length - MOST_TABLES_OF_SCHEMA;
  const rest = left > 0 ? [{ key: `${key} rest`, level: 2, note: `${count(left)} more; type to find them` }] : [];
  return [own, ...members.slice(0, MOST_TABLES_OF_SCHEMA).flatMap(tableItems), ...rest];
}

function itemView(item) {
  const attributes = {
    role: "treeitem",
    "aria-level": item.level,
    "aria-expanded": item.isOpen,
    title: item.column ? `${item.name}: ${item.mark}. Choose it to put its name in the query.` : item.name,
    onclick: (event) => event.detail <= 1 && activate(item),
  };
  const label = item.note ? element("span.note", item.note) : element("span.name", item.name);
  return element("li", attributes, label, item.mark && element("small", item.mark));
}

function render() {
  const wanted = byId("search").value.trim().toLowerCase();
  const found = tables.filter(({ schema, name }) => `${schema}.${name}`.toLowerCase().includes(wanted));
  items = [...Map.groupBy(found, ({ schema }) => schema)].flatMap(schemaItems);
  const hadFocus = tree.contains(document.activeElement);
  // The elements stay while nothing changes, so that a refresh does not swallow a click.
  const text = JSON.stringify(items);
  if (text !== shownText) fill(tree, items.map(itemView));
  shownText = text;
  const current = Math.max(
    items.findIndex(({ key }) => key === currentKey),
    0,
  );
  for (const [i, node] of [...tree.children].entries()) {
    node.tabIndex = i === current ? 0 : -1;
    node.ariaSelected = items[i].key === currentKey;
  }
  if (hadFocus) tree.children[current]?.focus();
}

function activate(item) {
  currentKey = item.key;
  if (item.isOpen !== undefined) setOpen(item, !item.isOpen);
  render();
  if (item.table) actions.onTable(item.table);
  if (item.column) actions.onColumn(item.column);
}

function onKey(event) {
  const at = [...tree.children].indexOf(event.target);
  const item = items[at];
  const parent = items.findLastIndex((other, i) => i < at && other.level < item.level);
  const goTo = (index) => (currentKey = (items[index] ?? item).key);
  const action = {
    ArrowUp: () => goTo(at - 1),
    ArrowDown: () => goTo(at + 1),
    Home: () => goTo(0),
    End: () => goTo(items.length - 1),
    ArrowRight: () => (item.isOpen === false ? setOpen(item, true) : goTo(item.isOpen ? at + 1 : at)),
    ArrowLeft: () => (item.isOpen ? setOpen(item, false) : goTo(parent)),
    Enter: () => activate(item),
    " ": () => activate(item),
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  currentKey = item.key;
  action();
  render();
}

// `onTable` and `onColumn` are told of the one that is chosen.
export function startSchemaTree(given) {
  actions = given;
  let failure = null;
  const update = () => {
    render();
    const nothing = tables.length ? "No table has that name." : "There are no tables that you can read.";
    fill(byId("tables-note"), failure?.message ?? (items.length ? "" : nothing));
  };
  watchCatalog(({ withColumns, error }) => {
    failure = error;
    if (withColumns && !error) tables.filter(({ key }) => openTables.has(key)).forEach(loadColumns);
    update();
  });
  tree.addEventListener("keydown", onKey);
  byId("search").addEventListener("input", update);
  byId("search").addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    tree.children[byId("search").value ? 1 : 0]?.focus();
  });
}

// A query's plan as a tree of operators, with what each did if the query was measured.
import { button, element, hint, meter } from "./dom.js";
import { bytes, count, duration, isNumberType, shortened } from "./format.js";
import { inspect, isBusy, showAnswer } from "./runner.js";
import { textAt } from "./sql_text.js";

const HEADING_KEYS = ["operator", "algorithm", "join_type", "table", "name", "server"];
const NOTE_KEYS = ["keys", "conditions", "functions", "partition", "order", "sql", "reason", "local_because"];
const LONGEST_NOTE = 300;
const DEEPEST_INDENT = 12;

const flattened = (node, depth = 0) => [
  { node, depth },
  ...node.children.flatMap((child) => flattened(child, depth + 1)),
];

// As in EXPLAIN's own pictures: ten times off, unless both figures are small.
function isMisjudged({ rows, estimated_rows: estimated }) {
  const most = Math.max(rows, estimated);
  return most >= 1000 && most / 10 >= Math.min(rows, estimated);
}

function noteView(key, value) {
  const text = `${key.replace("_", " ")}: ${[value].flat().join(", ")}`;
  const note = element("p", shortened(text, LONGEST_NOTE));
  if (text.length > LONGEST_NOTE)
    note.append(
      " ",
      button("all", () => note.replaceChildren(text), "link"),
    );
  return note;
}

function rowsView({ columns, rows }) {
  const alignment = ({ type }) => (isNumberType(type) ? "number" : "");
  const cell = (value, column) => {
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    return value === null
      ? element(`td.null.${alignment(column)}`, "NULL")
      : element(`td.${alignment(column)}`, shortened(text, 100));
  };
  if (!rows.length || !columns.length)
    return hint(rows.length ? "The query needs none of its columns." : "It gives no rows.");
  const head = element(
    "tr",
    columns.map((column) => element(`th.${alignment(column)}`, column.name)),
  );
  const lines = rows.map((row) =>
    element(
      "tr",
      columns.map((column) => cell(row[column.name], column)),
    ),
  );
  return element("div.scrolls", { tabindex: 0 }, element("table", head, lines));
}

function togglePreview(line, sql, number) {
  if (line.nextSibling?.matches(".preview")) return line.nextSibling.remove();
  if (isBusy()) return undefined;
  const place = element("td", { colspan: line.children.length });
  line.after(element("tr.preview", place));
  const query = { sql, options: { as: "preview", number, numbers: "text" } };
  return showAnswer({ query, place, view: rowsView, status: "Previewed" });
}

function measuresOf(node, totalSeconds) {
  if (node.rows === undefined) return [element("td"), element("td"), element("td.wide-only")];
  const rows = isMisjudged(node)
    ? element("span.badge.warm", { title: `The estimate was ${count(node.estimated_rows)}` }, `! ${count(node.rows)}`)
    : count(node.rows);
  return [
    element("td.number.rows", rows),
    element("td.number.time", duration(node.seconds), meter(node.seconds / totalSeconds)),
    element(
      "td.number.wide-only",
      node.peak_memory_bytes > 0 && bytes(node.peak_memory_bytes),
      node.spilled_bytes > 0 && element("p", element("span.badge.warm", `${bytes(node.spilled_bytes)} spilled`)),
    ),
  ];
}

// `plan` has the query's `sql`, whether it `onlyReads`, and its `totalSeconds` if it was measured.
function operatorView({ node, depth }, plan) {
  const heading = [...HEADING_KEYS.map((key) => node[key]), node.alias !== node.table && node.alias]
    .filter(Boolean)
    .join(" ");
  const isMeasured = plan.totalSeconds !== null;
  const line = element("tr");
  const preview = () => togglePreview(line, plan.sql, node.id);
  const step = element(
    "div.step",
    {
      style: {
        marginLeft: `min(${Math.min(depth, DEEPEST_INDENT) * 16}px, ${Math.min(depth, DEEPEST_INDENT) * 1.5}vw)`,
      },
    },
    node.role && [element(`span.badge.${node.role}`, node.role), " "],
    element("strong", heading),
    plan.onlyReads && [
      " ",
      button("first rows", preview, "link", { title: "Run this operator, and show its first rows" }),
    ],
    NOTE_KEYS.filter((key) => node[key]).map((key) => noteView(key, node[key])),
  );
  const estimate = element(`td.number.${isMeasured ? "wide-only" : ""}`, count(node.estimated_rows));
  line.append(element("td.operator", step), estimate, ...(isMeasured ? measuresOf(node, plan.totalSeconds) : []));
  return line;
}

function explanationOf(nodes) {
  const has = (test) => nodes.some(({ node }) => test(node));
  return element(
    "div.explained",
    has(({ role }) => role) && [
      element(
        "p",
        element("span.badge.master", "master"),
        " is the input that a join reads first, and keeps in a cache. It should be the smaller one.",
      ),
      element(
        "p",
        element("span.badge.detail", "detail"),
        " is the input that streams past the master, and looks up each of its rows there.",
      ),
    ],
    has(isMisjudged) &&
      element(
        "p",
        element("span.badge.warm", "!"),
        " marks rows that are ten times off their estimate, which is the usual cause of a poor plan.",
      ),
  );
}

function planView({ rows, statement }, piece, isMeasured) {
  const nodes = flattened(JSON.parse(rows[0]["QUERY PLAN"]));
  const totalSeconds = isMeasured ? nodes.reduce((sum, { node }) => sum + (node.seconds ?? 0), 0) : null;
  const plan = { sql: textAt(piece.sql, statement), onlyReads: statement.only_reads, totalSeconds };
  const headings = [
    element("th", "Operator (rows flow upward)"),
    element(`th.number.${isMeasured ? "wide-only" : ""}`, "Estimated rows"),
    isMeasured && [
      element("th.number", "Rows"),
      element("th.number", "Time"),
      element("th.number.wide-only", "Memory"),
    ],
  ];
  return [
    hint(
      isMeasured ? "Measured: " : "Nothing was run. The plan of: ",
      element("code", shortened(plan.sql.trim(), 120)),
    ),
    explanationOf(nodes),
    element(
      "table.plan",
      element("thead", element("tr", headings)),
      element(
        "tbody",
        nodes.map((each) => operatorView(each, plan)),
      ),
    ),
  ];
}

export function showPlan(piece, isMeasured) {
  const [as, status] = isMeasured ? ["measure", "Measured"] : ["plan", "Planned"];
  inspect({ piece, as, name: "plan", view: (answer) => planView(answer, piece, isMeasured), status });
}

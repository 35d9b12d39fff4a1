// A card for each column of a query, in which missing values come first.
import { element, hint, meter } from "./dom.js";
import { count, counted, percent, shortened } from "./format.js";
import { inspect } from "./runner.js";
import { textAt } from "./sql_text.js";

function countsView(title, labels, counts, rows) {
  const lines = (labels ?? []).map((label, i) =>
    element(
      "tr",
      label.trim() ? element("td", label) : element("td.null", label ? "only blanks" : "empty text"),
      element("td.number", count(counts[i])),
      element("td", meter(counts[i] / rows)),
    ),
  );
  return lines.length > 0 && [element("h3", title), element("table", lines)];
}

function histogramView({ histogram_from: starts, histogram_counts: counts, patterns }) {
  if (!(counts?.length > 1)) return null;
  const title = patterns ? "Lengths" : "Values";
  const labels = counts.map((rows, i) => `From ${starts[i]}: ${counted(rows, "row")}`);
  const heightOf = (rows) => (rows > 0 ? `max(2px, ${(100 * rows) / Math.max(...counts)}%)` : "0");
  const bars = counts.map((rows, i) => element("span", { title: labels[i], style: { height: heightOf(rows) } }));
  return [
    element("h3", title),
    element("div.histogram", { role: "img", "aria-label": `${title}. ${labels.join(". ")}` }, bars),
    element("div.bar.ends", element("span", starts[0]), element("span", `from ${starts.at(-1)}`)),
  ];
}

function cardView(column) {
  const { rows, nulls, exact } = column;
  const missing =
    nulls > 0 ? element("span.badge.warm", `${percent(nulls, rows)} missing`) : element("span.badge", "none missing");
  return element(
    `section.card.${nulls > 0 ? "has-missing" : ""}`,
    element("div.bar", element("h2", column.column_name, element("small", column.type)), missing),
    nulls > 0 && meter(nulls / rows, "warm"),
    element("p", `${count(nulls)} NULL, ${exact ? "" : "about "}${count(column.distinct_count)} distinct`),
    column.min !== null && hint(`${column.min} to ${column.max}`),
    histogramView(column),
    column.top_counts?.[0] > 1 &&
      countsView(exact ? "Top values" : "Top values, at least", column.top_values, column.top_counts, rows),
    countsView("Patterns", column.patterns, column.pattern_counts, rows),
  );
}

function profileView({ rows: columns, statement }, piece) {
  const lacking = columns.filter(({ nulls }) => nulls > 0).sort((a, b) => b.nulls - a.nulls);
  const badges = lacking.map(({ column_name: name, nulls, rows }) =>
    element("span.badge.warm", `${shortened(name, 30)} ${percent(nulls, rows)}`),
  );
  const size = `${counted(columns[0]?.rows ?? 0, "row")}, ${counted(columns.length, "column")}.`;
  return [
    hint("The profile of: ", element("code", shortened(textAt(piece.sql, statement).trim(), 120))),
    element("p.legend", element("strong", size), lacking.length ? ["Missing values:", badges] : "No value is missing."),
    element("div.cards", columns.map(cardView)),
  ];
}

export const showProfile = (piece) =>
  inspect({ piece, as: "profile", name: "profile", view: (answer) => profileView(answer, piece), status: "Profiled" });

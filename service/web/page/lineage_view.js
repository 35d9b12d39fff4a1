// Lines from the columns of sources to the columns of a view that are made of them.
import { askAbout } from "./catalog.js";
import { element, hint, shape } from "./dom.js";

const LINEAGE = `SELECT * FROM tenon.lineage
WHERE view_schema = $1 AND view_name = $2 AND source_table IS NOT NULL
ORDER BY server, source_schema, source_table, source_column`;
// That of views.css.
const LINE_HEIGHT = 24;

const sourceName = ({ server, source_schema: schema, source_table: table }) =>
  `${schema && schema !== "public" ? `${schema}.` : ""}${table}${server ? ` (${server})` : ""}`;
const sourceKey = (link) => JSON.stringify([sourceName(link), link.source_column]);

// Each side is a list of lines. A line with a `key` is a column, and one without heads a table.
function sourceLines(links) {
  return [...Map.groupBy(links, sourceName)].flatMap(([name, members]) => [
    { text: name },
    ...new Map(members.map((link) => [sourceKey(link), { text: link.source_column, key: sourceKey(link) }])).values(),
  ]);
}

export async function lineageView(table, columns) {
  const links = await askAbout(table, LINEAGE, table.schema, table.name);
  if (!links.length)
    return hint("No column comes from a table, or only the view’s owner may see where they come from.");
  const sides = [sourceLines(links), [{ text: table.name }, ...columns.map(({ name }) => ({ text: name, key: name }))]];
  const ends = links.map((link) =>
    [sourceKey(link), link.view_column].map((key, side) => sides[side].findIndex((line) => line.key === key)),
  );
  const paths = ends.map((pair) => {
    const [from, to] = pair.map((line) => (line + 0.5) * LINE_HEIGHT);
    return shape("path.path", { d: `M0 ${from}C50 ${from} 50 ${to} 100 ${to}` });
  });

  // Pointing at a column, or moving the focus to it, lights its links.
  const light = (side, line) => {
    const isLit = ends.map((pair) => pair[side] === line);
    paths.forEach((path, i) => path.classList.toggle("lit", isLit[i]));
    nodes.forEach((list, s) =>
      list.forEach((node, n) =>
        node.classList.toggle(
          "lit",
          ends.some((pair, i) => isLit[i] && pair[s] === n),
        ),
      ),
    );
  };
  const lineView =
    (side) =>
    ({ text, key }, line) => {
      if (key === undefined) return element("p.table", { title: text }, text);
      const origins = links
        .filter((link) => link.view_column === key)
        .map((link) => `${link.source_column} of ${sourceName(link)}`);
      const title = side === 0 ? text : `${text} comes from ${origins.join(", ") || "no table"}`;
      const show = () => light(side, line);
      return element("p", { title, tabindex: side === 1 ? 0 : null, onpointerenter: show, onfocus: show }, text);
    };
  const nodes = sides.map((lines, side) => lines.map(lineView(side)));
  const height = Math.max(...sides.map(({ length }) => length)) * LINE_HEIGHT;
  const frame = {
    viewBox: `0 0 100 ${height}`,
    width: "100%",
    height,
    preserveAspectRatio: "none",
    "aria-hidden": true,
  };
  return element("div.lineage", element("div", nodes[0]), shape("svg", frame, paths), element("div", nodes[1]));
}

// When each materialized view was last refreshed, and whether that has failed.
import { watchCatalog } from "./catalog.js";
import { button, element, fill, hint } from "./dom.js";
import { failureView } from "./failure_view.js";
import { ago, bytes, count, duration } from "./format.js";
import { askAside } from "./requests.js";
import { run } from "./result_view.js";
import { isShown, onShow, panels } from "./views.js";

// The age is by the service's clock.
const FRESHNESS = `SELECT *, extract(epoch FROM now() - refreshed) AS age FROM tenon.materialized_views
WHERE $1::text IS NULL OR name = $1 ORDER BY error IS NULL, name`;

function lineView(view) {
  const hasRows = view.refreshed !== null;
  return element(
    "tr",
    element("td", view.name),
    element(
      "td",
      element(
        `span.badge.${hasRows && !view.error ? "good" : "warm"}`,
        { title: view.refreshed },
        hasRows ? ago(view.age) : "never",
      ),
      view.error && element("p", element("span.badge.bad", "The last refresh failed"), " ", view.error),
    ),
    element("td.number", count(view.rows)),
    element("td.number.wide-only", bytes(view.bytes)),
    element("td.number.wide-only", hasRows && duration(view.seconds)),
    element(
      "td",
      button("Refresh", () => run({ sql: `REFRESH MATERIALIZED VIEW ${view.name}` }), "link", {
        "aria-label": `Refresh ${view.name}`,
      }),
    ),
  );
}

// Of the view that a query would call `name`, or of all for null.
export async function freshnessView(name) {
  const { rows } = await askAside(FRESHNESS, name);
  if (!rows.length)
    return hint(
      "There is no materialized view. One keeps a query’s rows, so that slow sources are read only when it is refreshed.",
    );
  const headings = [
    ["th", "Materialized view"],
    ["th", "Refreshed"],
    ["th.number", "Rows"],
    ["th.number.wide-only", "Size"],
    ["th.number.wide-only", "Took"],
    ["td", ""],
  ];
  return element(
    "table.freshness",
    element(
      "tr",
      headings.map((heading) => element(...heading)),
    ),
    rows.map(lineView),
  );
}

export function startFreshnessView() {
  const render = async () => {
    const content = await freshnessView(null).catch(failureView);
    if (!content.isEqualNode(panels.freshness.firstChild)) fill(panels.freshness, content);
  };
  onShow("freshness", render);
  watchCatalog(() => isShown("freshness") && render());
}

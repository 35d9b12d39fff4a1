// A chart of the result, and the choice of what it shows.
import { MOST_SERIES, seriesOf } from "./chart_data.js";
import { drawChart, MOST_BARS } from "./chart_drawing.js";
import { element, fill, hint } from "./dom.js";
import { failureView } from "./failure_view.js";
import { count, counted, isMomentType, isNumberType } from "./format.js";
import { emptyView, isShown, onShow, panels } from "./views.js";

const MOST_ROWS = 10_000;
// The choice of no column: for y, each row counts as one.
const NONE = -1;

const drawing = element("div.drawing", { tabindex: 0 });
const notes = element("div.legend");
let source = null;
let choice = null;
let draw = () => {};
let latestLoad = 0;

function firstChoice(columns) {
  const other = columns.findIndex(({ type }) => !isNumberType(type));
  const x = Math.max(other, 0);
  const y = columns.findLastIndex(({ type }, i) => i !== x && isNumberType(type));
  const kind = isMomentType(columns[x].type) ? "line" : other === NONE && y !== NONE ? "scatter" : "bar";
  return { kind, x, y, split: NONE, columns: JSON.stringify(columns) };
}

// A chart of only a part of the result says so.
function notesOf(data, rows) {
  const { store, isWhole } = source;
  const omissions = [
    (rows < store.rowCount || !isWhole) && `Only the first ${counted(rows, "row")}; group them in the query`,
    choice.kind === "bar" &&
      data.labels.length > MOST_BARS &&
      `Only the first ${MOST_BARS} of ${count(data.labels.length)} values`,
    data.skippedSeries > 0 && `Only the first ${MOST_SERIES} of ${count(MOST_SERIES + data.skippedSeries)} series`,
    data.skippedRows > 0 && `${counted(data.skippedRows, "row")} without a value left out`,
  ];
  return [
    choice.split !== NONE &&
      data.series.map(({ name }, i) => element("span", element(`span.swatch.series-${i}`), name)),
    omissions.filter(Boolean).map((text) => element("span.badge.warm", text)),
  ];
}

async function load() {
  const own = ++latestLoad;
  const { store } = source;
  const { kind, x, y, split } = choice;
  try {
    const columns = [x, y === NONE ? x : y, ...(split === NONE ? [] : [split])];
    const rows = await store.read({ offset: 0, limit: MOST_ROWS, columns, width: 200 });
    if (own !== latestLoad) return;
    const data = seriesOf(y === NONE ? rows.map((row) => row.with(1, "1")) : rows, {
      kind,
      xType: store.columns[x].type,
    });
    const measure = y === NONE ? "Rows" : `${data.hasSums ? "Sum of " : ""}${store.columns[y].name}`;
    const title = `${measure} by ${store.columns[x].name}`;
    fill(notes, element("strong", title), notesOf(data, rows.length));
    draw = () => {
      const box = { width: drawing.clientWidth, height: drawing.clientHeight };
      if (box.width > 0)
        fill(drawing, data.series.length ? drawChart(kind, data, box, title) : hint("There is nothing to draw."));
    };
  } catch (error) {
    fill(notes);
    draw = () => fill(drawing, failureView(error));
  }
  draw();
}

function selectorOf(label, key, options) {
  const onchange = ({ target }) => {
    choice[key] = options[target.selectedIndex][0];
    load();
  };
  const select = element(
    "select",
    { id: `chart-${key}`, onchange },
    options.map(([, text]) => element("option", text)),
  );
  select.selectedIndex = options.findIndex(([value]) => value === choice[key]);
  return element("label", label, select);
}

function render() {
  if (!source || source.isDrawn) return;
  source.isDrawn = true;
  const { columns } = source.store;
  // A query that is run again keeps its chart.
  if (choice?.columns !== JSON.stringify(columns)) choice = firstChoice(columns);
  const named = columns.map(({ name }, i) => [i, name]);
  const controls = element(
    "div.bar.controls",
    selectorOf("Chart", "kind", [
      ["bar", "Bars"],
      ["line", "Lines"],
      ["scatter", "Points"],
    ]),
    selectorOf("Of", "y", [...named.filter(([i]) => isNumberType(columns[i].type)), [NONE, "(count of rows)"]]),
    selectorOf("By", "x", named),
    selectorOf("Split by", "split", [[NONE, "(nothing)"], ...named]),
  );
  fill(panels.chart, controls, fill(notes), fill(drawing));
  load();
}

// `store` is null for a result that has no rows.
export function setChartRows(store, isWhole) {
  source = store?.columns.length ? { store, isWhole } : null;
  draw = () => {};
  ++latestLoad;
  emptyView("chart");
  if (isShown("chart")) render();
}

onShow("chart", render);
new ResizeObserver(() => requestAnimationFrame(() => draw())).observe(drawing);

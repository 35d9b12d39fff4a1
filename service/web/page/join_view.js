// How well two tables' keys match: profile_join, as a picture.
import { tables } from "./catalog.js";
import { element, fill, hint, shape } from "./dom.js";
import { failureView } from "./failure_view.js";
import { count, counted, percent } from "./format.js";
import { showAnswer } from "./runner.js";
import { onShow, panels, showView } from "./views.js";

// Near misses are among the orphans.
const PARTS = [
  { label: "Matched", series: 0, rowsOf: (side) => Number(side.matched_rows) },
  { label: "Would match but for case, spaces or zeros", series: 1, rowsOf: (side) => Number(side.near_misses) },
  { label: "No partner", series: 4, rowsOf: (side) => side.orphan_rows - side.near_misses },
  { label: "NULL key", series: 5, rowsOf: (side) => Number(side.null_keys) },
];
const BAR_HEIGHT = 26;
const BAND_HEIGHT = 60;

const place = element("div", { id: "join-answer" });

export const isJoinProfile = ({ columns, row_count: rows }) =>
  rows === 2 &&
  ["side", "rows", "matched_rows", "orphan_rows", "null_keys", "near_misses", "join_rows"].every((name) =>
    columns.some((column) => column.name === name),
  );

// Both bars have one scale, on which 100 is the larger side's rows.
function pictureOf(sides, names) {
  const scale = 100 / Math.max(...sides.map(({ rows }) => Number(rows)), 1);
  const bars = sides.map((side, i) => {
    let x = 0;
    return PARTS.map(({ label, series, rowsOf }) => {
      const box = { x, y: i * (BAR_HEIGHT + BAND_HEIGHT), width: rowsOf(side) * scale, height: BAR_HEIGHT };
      x += box.width;
      // Even one row among millions is seen.
      if (box.width > 0 && box.width < 0.4) Object.assign(box, { width: 0.4, x: Math.min(box.x, 99.6) });
      return shape(`rect.mark.series-${series}`, box, shape("title", `${label}: ${count(rowsOf(side))}`));
    });
  });
  const [top, bottom] = sides.map((side) => side.matched_rows * scale);
  const [from, to] = [BAR_HEIGHT, BAR_HEIGHT + BAND_HEIGHT];
  const band = shape("path.band", {
    d: `M0 ${from}H${top}C${top} ${(from + to) / 2} ${bottom} ${(from + to) / 2} ${bottom} ${to}H0Z`,
  });
  const captions = sides.map(
    (side, i) =>
      `${names[i]}: ${percent(Number(side.matched_rows), Number(side.rows))} of ${counted(side.rows, "row")} match`,
  );
  const height = to + BAR_HEIGHT;
  const frame = {
    viewBox: `0 0 100 ${height}`,
    height,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": captions.join(". "),
  };
  return element(
    "div",
    element("p", captions[0]),
    shape("svg.join-picture", frame, band, bars),
    element("p", captions[1]),
  );
}

function sideView(side, name) {
  const line = (label, value) => element("tr", element("td", label), element("td.number", value));
  const parts = PARTS.map(({ label, series, rowsOf }) =>
    line([element(`span.swatch.series-${series}`), label], count(rowsOf(side))),
  );
  const figures = {
    "Distinct keys": side.distinct_keys,
    "Keys that repeat": side.duplicate_keys,
    "Most rows of one key": side.most_repeats,
    "Differ only in case": side.by_case,
    "Differ only in spaces": side.by_spaces,
    "Differ only in leading zeros": side.by_zeros,
  };
  return element(
    "section.card",
    element("h2", name, element("small", side.key_type)),
    element(
      "table",
      parts,
      Object.entries(figures)
        .filter(([, value]) => value > 0)
        .map(([label, value]) => line(label, count(value))),
    ),
    side.an_orphan && hint("A key that the other side lacks: ", element("code", side.an_orphan)),
  );
}

function joinView(rows, names) {
  const sides = ["left", "right"].map((name) => rows.find(({ side }) => side === name));
  const [left, right] = sides.map((side) => (side.duplicate_keys > 0 ? "many" : "one"));
  const warning =
    left === "many" &&
    right === "many" &&
    element("span.badge.warm", "Keys repeat on both sides, which can multiply rows");
  return element(
    "div.join",
    element(
      "p.legend",
      element("strong", `The inner join has ${counted(sides[0].join_rows, "row")}. The keys are ${left} to ${right}.`),
      warning,
    ),
    pictureOf(sides, names),
    element(
      "div.cards",
      sides.map((side, i) => sideView(side, names[i])),
    ),
  );
}

// Of a result whose query has called profile_join itself.
export async function showJoinProfile(store) {
  showView("join");
  try {
    const rows = await store.read({ offset: 0, limit: 2 });
    const named = rows.map((row) => Object.fromEntries(store.columns.map(({ name }, i) => [name, row[i]])));
    fill(place, joinView(named, ["left", "right"]));
  } catch (error) {
    fill(place, failureView(error));
  }
}

export function startJoinView() {
  const choices = element("datalist", { id: "table-names" });
  const field = (label, attributes) =>
    element("label", label, element("input", { required: "", spellcheck: false, ...attributes }));
  const onsubmit = (event) => {
    event.preventDefault();
    const parameters = [...new FormData(event.target).values()].map((value) => value.trim());
    const query = { sql: "SELECT * FROM profile_join($1, $2, $3)", parameters, options: { numbers: "text" } };
    showAnswer({ query, place, view: ({ rows }) => joinView(rows, parameters), status: "Compared" });
  };
  const form = element(
    "form.bar.controls",
    { onsubmit },
    field("Left", { name: "left", list: choices.id, placeholder: "a table or a path" }),
    field("Right", { name: "right", list: choices.id, placeholder: "a table or a path" }),
    field("Keys", { name: "keys", placeholder: "id, or a = b, c = d" }),
    element("button", "Compare"),
    choices,
  );
  fill(
    panels.join,
    form,
    fill(place, hint("See how well two tables’ keys match, and how large their join would be, without running it.")),
  );
  onShow("join", () =>
    fill(
      choices,
      tables.map(({ sql }) => element("option", { value: sql })),
    ),
  );
}

// A result's rows as the series of a chart.
import { isMomentType, isNumberType } from "./format.js";

export const MOST_SERIES = 6;

// The clock's time is drawn as it is written, whatever its zone.
function momentOf(text) {
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d(?:\.\d+)?))?(?!.*BC)/.exec(text) ?? [];
  return day ? Date.parse(`${day}T${time ?? "00:00:00"}Z`) : NaN;
}

const numberOf = (text) => (text === null ? NaN : Number(text));

// Each row has its x, its y and its series' name. A bar or a line adds up the rows that share an x.
// Gives the series, each with its points; the labels of an x that is no quantity; and what could not be drawn.
export function seriesOf(rows, { kind, xType }) {
  const isMoment = kind !== "bar" && isMomentType(xType);
  const isQuantity = isMoment || (kind !== "bar" && isNumberType(xType));
  const positions = new Map();
  const positionOf = (text) => {
    if (isQuantity) return isMoment ? momentOf(text) : numberOf(text);
    if (!positions.has(text)) positions.set(text, positions.size);
    return positions.get(text);
  };
  const pointsByName = new Map();
  let skippedRows = 0;
  let hasSums = false;
  for (const [i, [xText, yText, name]] of rows.entries()) {
    const y = numberOf(yText);
    const x = Number.isFinite(y) ? positionOf(xText) : NaN;
    if (!Number.isFinite(x)) {
      ++skippedRows;
      continue;
    }
    if (!pointsByName.has(name)) pointsByName.set(name, new Map());
    const points = pointsByName.get(name);
    const key = kind === "scatter" ? i : x;
    hasSums ||= points.has(key);
    points.set(key, { x, y: y + (points.get(key)?.y ?? 0), label: xText ?? "NULL" });
  }
  const series = [...pointsByName].map(([name, points]) => ({
    name: name === null ? "NULL" : name,
    points: [...points.values()].sort((a, b) => a.x - b.x),
  }));
  return {
    series: series.slice(0, MOST_SERIES),
    labels: isQuantity ? null : [...positions.keys()].map((text) => text ?? "NULL"),
    isMoment,
    hasSums,
    skippedRows,
    skippedSeries: Math.max(series.length - MOST_SERIES, 0),
  };
}

// Draws the series of chart_data.js as SVG, in a box of a given size.
import { labelAxis, momentAxis, numberAxis } from "./chart_axes.js";
import { shape } from "./dom.js";
import { shortened } from "./format.js";

export const MOST_BARS = 60;
const MOST_DOTS_ON_LINE = 200;
const CHARACTER_WIDTH = 7.5;

const scaleOf =
  ({ least, most }, from, to) =>
  (value) =>
    from + ((value - least) / (most - least)) * (to - from);
const written = (value) => value.toLocaleString("en", { maximumSignificantDigits: 12 });
const tipOf = (name, { label, y }) => shape("title", `${name === undefined ? "" : `${name}, `}${label}: ${written(y)}`);
const valuesOf = (series, key) => series.flatMap(({ points }) => points.map((point) => point[key]));
const tickLabel = (x, y, anchor, label) =>
  shape("text.faint", { x, y, "text-anchor": anchor, "dominant-baseline": "middle" }, label);

// The bars lie on their sides, so that their labels can be read.
function bars({ series: all, labels }, { width }) {
  const series = all.map(({ name, points }) => ({ name, points: points.filter(({ x }) => x < MOST_BARS) }));
  const shown = labels.slice(0, MOST_BARS);
  const letters = Math.min(Math.max(...shown.map(({ length }) => length)), Math.floor(width / 3 / CHARACTER_WIDTH));
  const left = letters * CHARACTER_WIDTH + 14;
  const thickness = series.length > 1 ? 10 : 18;
  const band = series.length * thickness + 8;
  const top = 22;
  const height = top + shown.length * band;
  const axis = numberAxis([0, ...valuesOf(series, "y")], Math.max((width - left) / 100, 2));
  const xOf = scaleOf(axis, left, width - 26);
  const barOf = (name, i) => (point) => {
    const box = {
      x: xOf(Math.min(point.y, 0)),
      y: top + point.x * band + 4 + i * thickness,
      width: Math.abs(xOf(point.y) - xOf(0)),
      height: thickness - 1,
    };
    return shape(`rect.mark.series-${i}`, box, tipOf(name, point));
  };
  const parts = [
    axis.ticks.map(({ value, label }) => [
      shape(`line.${value === 0 ? "axis" : "rule"}`, { x1: xOf(value), x2: xOf(value), y1: top, y2: height }),
      tickLabel(xOf(value), 10, "middle", label),
    ]),
    shown.map((label, i) => tickLabel(left - 6, top + (i + 0.5) * band, "end", shortened(label, Math.max(letters, 2)))),
    series.map(({ name, points }, i) => points.map(barOf(name, i))),
  ];
  return { parts, height };
}

function plot({ series, labels, isMoment }, { width, height }, isLine) {
  const yAxis = numberAxis(valuesOf(series, "y"), Math.max(height / 60, 2));
  const left = Math.max(...yAxis.ticks.map(({ label }) => label.length), 4) * CHARACTER_WIDTH + 12;
  const bottom = height - 26;
  const room = Math.max((width - left) / 120, 2);
  const xAxis = labels ? labelAxis(labels, room) : (isMoment ? momentAxis : numberAxis)(valuesOf(series, "x"), room);
  const xOf = scaleOf(xAxis, left, width - 40);
  const yOf = scaleOf(yAxis, bottom, 10);
  const seriesView = ({ name, points }, i) => {
    const dot = (point) => shape("circle.mark", { cx: xOf(point.x), cy: yOf(point.y), r: 3 }, tipOf(name, point));
    const line =
      isLine && shape("polyline.path", { points: points.map(({ x, y }) => `${xOf(x)},${yOf(y)}`).join(" ") });
    return shape(`g.series-${i}`, line, (!isLine || points.length <= MOST_DOTS_ON_LINE) && points.map(dot));
  };
  const parts = [
    yAxis.ticks.map(({ value, label }) => [
      shape(`line.${value === 0 ? "axis" : "rule"}`, { x1: left, x2: width - 40, y1: yOf(value), y2: yOf(value) }),
      tickLabel(left - 6, yOf(value), "end", label),
    ]),
    xAxis.ticks.map(({ value, label }) => [
      shape("line.axis", { x1: xOf(value), x2: xOf(value), y1: bottom, y2: bottom + 5 }),
      tickLabel(xOf(value), bottom + 15, "middle", label),
    ]),
    series.map(seriesView),
  ];
  return { parts, height };
}

export function drawChart(kind, data, box, description) {
  const { parts, height } = kind === "bar" ? bars(data, box) : plot(data, box, kind === "line");
  return shape("svg", { width: box.width, height, role: "img", "aria-label": description }, parts);
}

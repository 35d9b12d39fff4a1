// The ticks of a chart's axes. Each axis has its `least` and `most` values, and `ticks` with a value and a label.
import { shortened } from "./format.js";

const DAY_MS = 86_400_000;
const STEPS_MS = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 86_400, 172_800, 604_800, 1_209_600].map(
  (seconds) => seconds * 1000,
);
const STEPS_IN_MONTHS = [1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000];

function multiples(least, most, step) {
  const first = Math.ceil(least / step - 1e-9);
  const length = Math.min(Math.floor(most / step + 1e-9) - first + 1, 100);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

const rangeOf = (values) =>
  values.reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);

export function numberAxis(values, mostTicks) {
  let [least, most] = rangeOf(values);
  if (least === most) [least, most] = [least - (Math.abs(least) / 10 || 1), most + (Math.abs(most) / 10 || 1)];
  const rough = (most - least) / mostTicks;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  [least, most] = [Math.floor(least / step) * step, Math.ceil(most / step) * step];
  const options = {
    notation: step >= 1000 ? "compact" : "standard",
    maximumSignificantDigits: 12,
    useGrouping: "min2",
  };
  return {
    least,
    most,
    ticks: multiples(least, most, step).map((value) => ({ value, label: (value + 0).toLocaleString("en", options) })),
  };
}

export function momentAxis(values, mostTicks) {
  let [least, most] = rangeOf(values);
  if (least === most) [least, most] = [least - DAY_MS, most + DAY_MS];
  const rough = (most - least) / mostTicks;
  const tick = (from, to) => (value) => ({
    value,
    label: new Date(value).toISOString().replace("T", " ").slice(from, to),
  });
  const step = STEPS_MS.find((each) => each >= rough);
  if (step) {
    const part = step >= DAY_MS ? [0, 10] : step >= 60_000 ? [5, 16] : [11, 19];
    return { least, most, ticks: multiples(least, most, step).map(tick(...part)) };
  }
  const months = STEPS_IN_MONTHS.find((each) => each * 30 * DAY_MS >= rough) ?? STEPS_IN_MONTHS.at(-1);
  const monthOf = (value) => new Date(value).getUTCFullYear() * 12 + new Date(value).getUTCMonth();
  const starts = multiples(monthOf(least), monthOf(most), months).map((month) => new Date(0).setUTCFullYear(0, month));
  return { least, most, ticks: starts.filter((value) => value >= least).map(tick(0, months >= 12 ? 4 : 7)) };
}

export function labelAxis(labels, mostTicks) {
  const step = Math.ceil(labels.length / mostTicks);
  const ticks = multiples(0, labels.length - 1, step).map((value) => ({ value, label: shortened(labels[value], 13) }));
  return { least: -0.5, most: labels.length - 0.5, ticks };
}

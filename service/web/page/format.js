// Numbers, times and types as the page writes them.

export const count = (number) => Number(number).toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${Number(number) === 1 ? "" : "s"}`;
export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// A share is never rounded to none or to all.
export function percent(part, whole) {
  if (part === 0 || whole === 0) return "0%";
  if (part === whole) return "100%";
  const share = (100 * part) / whole;
  if (share < 0.1) return "<0.1%";
  return share > 99.9 ? ">99.9%" : `${Number(share.toFixed(1))}%`;
}

export function duration(seconds) {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function bytes(size) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${Number((size / 1024 ** power).toPrecision(3))} ${units[power]}`;
}

export function ago(seconds) {
  const units = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ];
  const [unit, length] = units.find(([, each]) => seconds >= each) ?? [];
  return unit ? `${counted(Math.floor(seconds / length), unit)} ago` : "just now";
}

export const isNumberType = (type) => /^(smallint|integer|bigint|numeric|real|double)[^[]*$/.test(type);
export const isMomentType = (type) => /^(date|timestamp)[^[]*$/.test(type);

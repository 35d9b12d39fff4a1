// The line that tells what is running, and how far it has come.
import { byId, fill } from "./dom.js";
import { bytes, count, duration } from "./format.js";

// A screen reader speaks the status at each change, so what changes all the time goes beside it.
export function setStatus(text, figures = "") {
  if (byId("status").textContent !== text) fill(byId("status"), text);
  fill(byId("clock"), figures);
  byId("progress").hidden = true;
}

export function showProgress(label, seconds, progress) {
  const { queued, rows_read: read, expected_rows: expected, spilled_bytes: spilled } = progress ?? {};
  const figures = [
    `${seconds.toFixed(1)} s`,
    read > 0 && `${count(read)} rows read`,
    spilled > 0 && `${bytes(spilled)} spilled`,
  ];
  if (seconds >= 60) figures[0] = duration(seconds);
  setStatus(queued ? "Waiting for memory…" : label, figures.filter(Boolean).join(" · "));
  const bar = byId("progress");
  bar.hidden = false;
  // The total is only an estimate.
  if (read > 0 && read < expected) bar.value = read / expected;
  else bar.removeAttribute("value");
}

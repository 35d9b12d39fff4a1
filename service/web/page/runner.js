// Runs one piece of work at a time in the session, with its progress in view, until it ends or is stopped.
import { byId, fill, setEnabled } from "./dom.js";
import { failureView, isStop } from "./failure_view.js";
import { duration } from "./format.js";
import { cancel, refreshState, send } from "./session.js";
import { tokensOf } from "./sql_text.js";
import { setStatus, showProgress } from "./status.js";
import { emptyView, panels, showView } from "./views.js";

const FIRST_GLANCE_MS = 60;
const LONGEST_GLANCE_MS = 500;
// A service that ignores a cancel for this long is hung up on, which cancels too.
const STOP_PATIENCE_MS = 5000;

let current = null;

export const isBusy = () => current !== null;
export const isEmpty = ({ sql }) => tokensOf(sql).every(({ text }) => text === ";");
export const askForQuery = () => setStatus("Write a query first, such as SELECT 1");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function setCurrent(job) {
  current = job;
  for (const id of ["run", "plan", "measure", "profile"]) setEnabled(byId(id), !job);
  setEnabled(byId("stop"), Boolean(job));
}

async function watch(job, onState) {
  for (let ms = FIRST_GLANCE_MS; ; ms = Math.min(ms * 1.3, LONGEST_GLANCE_MS)) {
    await pause(ms);
    if (current !== job) return;
    const state = await refreshState();
    if (current !== job) return;
    job.progress = state.progress;
    onState(state);
  }
}

// Sends `query` by `route`, and dims `stale` meanwhile. It gives the answer or the error, and the time taken.
export async function perform({ route, query, stale, onState = () => {} }) {
  const job = { label: "Running…", aborter: new AbortController() };
  const started = performance.now();
  const seconds = () => (performance.now() - started) / 1000;
  const tick = () => showProgress(job.label, seconds(), job.progress);
  const timer = setInterval(tick, 100);
  setCurrent(job);
  tick();
  stale.classList.add("stale");
  watch(job, onState);
  try {
    return { answer: await send(route, { ...query, signal: job.aborter.signal }), time: duration(seconds()) };
  } catch (error) {
    return { error, time: duration(seconds()) };
  } finally {
    clearInterval(timer);
    setCurrent(null);
    stale.classList.remove("stale");
  }
}

// Puts into `place` what `view` makes of a query's answer. `piece` is the part of a draft that it comes from.
export async function showAnswer({ query, piece = null, place, view, status }) {
  if (isBusy()) return;
  const { answer, error, time } = await perform({ route: "query", query, stale: place });
  fill(place, error ? failureView(error, piece) : view(answer));
  place.scrollTop = 0;
  setStatus(error ? `${isStop(error) ? "Stopped" : "Failed"} after ${time}` : `${status} in ${time}`);
}

// Looks at one query of a piece of text, in a way that the service's option `as` names.
export function inspect({ piece, as, name, view, status }) {
  if (isBusy()) return;
  showView(name);
  if (isEmpty(piece)) {
    emptyView(name);
    askForQuery();
    return;
  }
  const options = { as, ...(piece.cursor !== undefined && { at: piece.cursor }) };
  showAnswer({ query: { sql: piece.sql, options }, piece, place: panels[name], view, status });
}

// A cancel that overtakes its statement is lost, so it is repeated.
export async function stop() {
  const job = current;
  if (!job || job.label === "Stopping…") return;
  job.label = "Stopping…";
  setTimeout(() => current === job && job.aborter.abort(), STOP_PATIENCE_MS);
  while (current === job) await Promise.all([cancel().catch(() => {}), pause(200)]);
}

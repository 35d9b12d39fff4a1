// The page's session on the service. It starts with the first statement, and outlasts a reload.
import { addressOf, post, request } from "./requests.js";

const HEARTBEAT_MS = 60_000;
const STORED_ID = "tenon/session";
const NO_SESSION = { transaction: "none", result: null };

let id = null;
let lastTurn = Promise.resolve();
let lastAsked = 0;
let lastHeard = 0;
let watcher = () => {};

export let state = NO_SESSION;
export const sessionPath = () => `v1/sessions/${id}`;
export const watchSession = (listener) => (watcher = listener);
const hasEnded = (error) => error.sqlstate === "08003";

// An answer that a later one has overtaken is passed over.
function setState(next, asked = ++lastAsked) {
  if (asked < lastHeard) return;
  lastHeard = asked;
  state = next;
  watcher(state);
}

function forget() {
  id = null;
  setState(NO_SESSION);
}

export async function refreshState() {
  if (id === null) return state;
  const asked = ++lastAsked;
  try {
    setState(await request(sessionPath()), asked);
  } catch (error) {
    // The id stays, so that the next statement fails rather than run without what came before it.
    if (hasEnded(error)) setState({ ...NO_SESSION, transaction: "ended" }, asked);
  }
  return state;
}

// The service runs one request of a session at a time.
function inTurn(work) {
  const turn = lastTurn.then(work);
  lastTurn = turn.catch(() => {});
  return turn;
}

// `route` is "query" for an answer with the rows, or "results" to have the service keep them.
export function send(route, query) {
  return inTurn(async () => {
    id ??= (await request("v1/sessions", { method: "POST" })).session;
    try {
      const answer = await post(`${sessionPath()}/${route}`, query);
      if (route === "results") setState(answer);
      return answer;
    } catch (error) {
      if (!hasEnded(error)) {
        await refreshState();
        throw error;
      }
      forget();
      throw Object.assign(error, { hint: "Nothing was run. Run it again to start a new session." });
    }
  });
}

// For what only this session can see. Null within a transaction, which a failed question would abort.
export function askWithin(sql, ...parameters) {
  return inTurn(() => {
    if (id === null || state.transaction === "ended") return { rows: [], columns: [] };
    return state.transaction === "none" ? post(`${sessionPath()}/query`, { sql, parameters }) : null;
  });
}

export async function cancel() {
  if (id !== null) await request(`${sessionPath()}/cancel`, { method: "POST" });
}

// The id is stored only while the page is away, so that a copy of the tab gets a session of its own.
export async function resumeSession() {
  addEventListener("pagehide", () => {
    if (id === null) return;
    sessionStorage.setItem(STORED_ID, id);
    fetch(addressOf(`${sessionPath()}/leave`), { method: "POST", keepalive: true }).catch(() => {});
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    sessionStorage.removeItem(STORED_ID);
    refreshState();
  });
  addEventListener("beforeunload", (event) => state.transaction === "open" && event.preventDefault());
  setInterval(refreshState, HEARTBEAT_MS);
  id = sessionStorage.getItem(STORED_ID);
  sessionStorage.removeItem(STORED_ID);
  // The request to leave may arrive after this page's first.
  setTimeout(refreshState, 3000);
  const hasBeenLost = (await refreshState()).transaction === "ended";
  if (hasBeenLost) forget();
  return { result: state.result, hasBeenLost };
}

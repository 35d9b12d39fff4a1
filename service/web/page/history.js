// The statements that have been run, newest first.
import { load, remove, save, withoutSecrets } from "./storage.js";

const MOST_ENTRIES = 500;
// The browser has about five million for everything, and the drafts matter more.
const MOST_CHARACTERS = 1_000_000;

let watcher = () => {};

export const watchHistory = (listener) => (watcher = listener);
export const historyEntries = () => load("history") ?? [];

export function remember({ sql, outcome, hasFailed = false }) {
  if (!sql.trim() || sql.length > MOST_CHARACTERS) return;
  const entry = { sql: withoutSecrets(sql.trim()), outcome, hasFailed, time: Date.now() };
  let characters = 0;
  const entries = [entry, ...historyEntries().filter((older) => older.sql !== entry.sql)];
  save(
    "history",
    entries.slice(0, MOST_ENTRIES).filter((each) => (characters += each.sql.length) <= MOST_CHARACTERS),
  );
  watcher();
}

export function clearHistory() {
  remove("history");
  watcher();
}

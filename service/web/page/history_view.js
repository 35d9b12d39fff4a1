import { button, element, fill, hint } from "./dom.js";
import { openDraft } from "./drafts.js";
import { shortened } from "./format.js";
import { clearHistory, historyEntries, watchHistory } from "./history.js";
import { isShown, onShow, panels } from "./views.js";

const search = element("input", { type: "search", placeholder: "Find a statement", "aria-label": "Find a statement" });
const list = element("ul.history");

function entryView({ sql, outcome, hasFailed, time }) {
  const when = new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const label = [
    element("code", shortened(sql, 1000)),
    element("span.faint", `${when} `),
    element(`span.badge.${hasFailed ? "bad" : ""}`, outcome),
  ];
  return element(
    "li",
    button(label, () => openDraft(sql), "", { title: "Open it in a new tab" }),
  );
}

function render() {
  const wanted = search.value.toLowerCase();
  const entries = historyEntries().filter(({ sql }) => sql.toLowerCase().includes(wanted));
  const nothing = wanted
    ? "No statement has that text."
    : "The statements that you run are kept here, in this browser.";
  fill(list, entries.length ? entries.map(entryView) : element("li", hint(nothing)));
}

export function startHistoryView() {
  const clear = () => confirm("Remove every statement from the history?") && clearHistory();
  fill(panels.history, element("div.bar", search, button("Clear", clear)), list);
  search.addEventListener("input", render);
  onShow("history", render);
  watchHistory(() => isShown("history") && render());
}

// The keys that work anywhere on the page, and the list of all keys.
import { byId, element, showDialog } from "./dom.js";

const HELP = [
  ["Ctrl+Enter", "Run the selection, or else the whole draft"],
  ["Ctrl+Shift+Enter", "Run the statement at the cursor"],
  ["Alt+P, Alt+M, Alt+O", "Plan, measure or profile the query at the cursor"],
  ["Alt+X", "Stop"],
  ["Alt+Q, Alt+T", "Go to the query, or to the tables"],
  ["Alt+1, Alt+8", "Go to a view, from Result to History"],
  ["Alt+N", "Start a new query. On its tab, F2 renames it and Delete closes it"],
  ["Ctrl+Space", "Complete a name. Tab takes the choice"],
  ["Ctrl+/, Ctrl+], Ctrl+[", "Comment, indent or outdent the lines"],
  ["Arrows, Ctrl+End", "Move among the rows; with Shift, select"],
  ["Enter, Ctrl+C", "Show a cell’s whole value; copy the selected cells"],
  ["S, +, -", "Sort by a cell’s column; make it wider or narrower"],
];

export function showKeys() {
  const line = ([keys, meaning]) =>
    element(
      "tr",
      element(
        "td",
        keys.split(", ").map((key) => [element("kbd", key), " "]),
      ),
      element("td", meaning),
    );
  showDialog("Keys", element("table", HELP.map(line)));
}

// `actions` is by names such as "Ctrl+Enter" and "Alt+P". The Command key counts as Ctrl.
export function bindKeys(actions) {
  const onKey = (event) => {
    // With Alt, a Mac's key gives another character, so it is known by its place.
    const key = /^[a-z0-9]$/i.test(event.key)
      ? event.key.toUpperCase()
      : event.code.replace(/^(Key|Digit|Numpad(?=Enter))/, "");
    const modifiers = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
    const action = actions[[...modifiers.filter(Boolean), key].join("+")];
    // Some keyboards need Alt for signs such as @ and [.
    const typesSign = event.altKey && /^[!-/:-@[-`{-~]$/.test(event.key);
    if (!action || typesSign || byId("dialog").open) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) action();
  };
  addEventListener("keydown", onKey, { capture: true });
}

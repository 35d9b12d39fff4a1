// The panels below the editor, of which one is shown at a time.
import { byId, element, fill, hint } from "./dom.js";
import { showTabs } from "./tabs.js";

// Each view's name, and what it says while it has nothing to show.
const VIEWS = {
  Result: "Run a query to see its rows here.",
  Chart: "Run a query to draw its rows here.",
  Plan: "Press Plan to see how a query would run, or Measure to run it and see where its time goes.",
  Profile: "Press Profile to see the missing values, the range and the top values of each column of a query.",
  Join: "",
  Table: "Choose a table to see its columns, and for a view, where they come from.",
  Freshness: "",
  History: "",
};

const names = Object.keys(VIEWS).map((label) => label.toLowerCase());
const listeners = {};
let shown = null;

export const panels = {};
export const isShown = (name) => shown === name;
export const onShow = (name, listener) => (listeners[name] = listener);
export const emptyView = (name) => fill(panels[name], hint(Object.values(VIEWS)[names.indexOf(name)]));

export function showView(name) {
  shown = name;
  const tabs = Object.keys(VIEWS).map((label, i) => ({
    label,
    attributes: { id: `${names[i]}-tab`, "aria-controls": `${names[i]}-panel`, title: `Alt+${i + 1}` },
  }));
  showTabs(byId("views"), tabs, names.indexOf(name), (index) => showView(names[index]));
  for (const each of names) panels[each].hidden = each !== name;
  listeners[name]?.();
}

// Counted from 0.
export function focusView(index) {
  if (!names[index]) return;
  showView(names[index]);
  (panels[shown].querySelector(".grid") ?? panels[shown]).focus();
}

for (const name of names) {
  const attributes = { id: `${name}-panel`, role: "tabpanel", "aria-labelledby": `${name}-tab`, tabindex: 0 };
  panels[name] = byId("panels").appendChild(element("section", attributes));
  emptyView(name);
}

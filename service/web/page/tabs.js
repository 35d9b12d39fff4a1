// A list of tabs that the arrow keys move through.
import { element, fill } from "./dom.js";

// Each item has a `label`, and perhaps `attributes`. `choose` is told the index of the one that is picked.
export function showTabs(list, items, chosen, choose) {
  const hadFocus = list.contains(document.activeElement);
  const onkeydown = (event) => {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    choose((target + items.length) % items.length);
  };
  const tabs = items.map(({ label, attributes }, i) => {
    const state = { role: "tab", "aria-selected": i === chosen, tabindex: i === chosen ? 0 : -1 };
    const tab = element("button", { ...state, ...attributes }, label);
    tab.addEventListener("keydown", onkeydown);
    tab.addEventListener("click", () => choose(i));
    return tab;
  });
  fill(list, tabs);
  if (hadFocus) tabs[chosen].focus();
  tabs[chosen].scrollIntoView({ block: "nearest", inline: "nearest" });
}

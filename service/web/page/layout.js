// The two things about the layout that a user can change: the editor's height, and whether the tables are shown.
import { byId } from "./dom.js";
import { load, save } from "./storage.js";

// That of layout.css, below which the tables lie over the rest.
const narrow = matchMedia("(max-width: 800px)");
const splitter = byId("splitter");

export function showSidebar(isShown) {
  byId("sidebar").hidden = !isShown;
  byId("toggle-tables").ariaExpanded = isShown;
}

export const uncoverPage = () => narrow.matches && showSidebar(false);

function setEditorShare(percent) {
  const share = Math.round(Math.min(Math.max(percent, splitter.ariaValueMin), splitter.ariaValueMax));
  byId("editor").style.height = `${share}%`;
  splitter.ariaValueNow = share;
  return share;
}

export const restoreLayout = () => setEditorShare(load("editor share") ?? (innerHeight < 560 ? 18 : 28));

export function startLayout() {
  restoreLayout();
  showSidebar(!narrow.matches);
  narrow.addEventListener("change", () => showSidebar(!narrow.matches));
  byId("toggle-tables").addEventListener("click", () => showSidebar(byId("sidebar").hidden));
  document.querySelector("main").addEventListener("focusin", uncoverPage);

  const resize = (percent) => save("editor share", setEditorShare(percent));
  splitter.addEventListener("pointerdown", ({ pointerId }) => splitter.setPointerCapture(pointerId));
  splitter.addEventListener("pointermove", ({ pointerId, clientY }) => {
    const { top, height } = splitter.parentNode.getBoundingClientRect();
    if (splitter.hasPointerCapture(pointerId)) resize((100 * (clientY - top)) / height);
  });
  splitter.addEventListener("keydown", ({ key }) => {
    const step = { ArrowUp: -5, ArrowDown: 5 }[key];
    if (step) resize(Number(splitter.ariaValueNow) + step);
  });
}

// The queries being written, each in a tab with its own undo. They are saved at every change.
import { byId, element } from "./dom.js";
import { editor, MODE } from "./editor.js";
import { remember } from "./history.js";
import { setStatus } from "./status.js";
import { load, namesFrom, remove, save, watchStorage, withoutSecrets } from "./storage.js";
import { showTabs } from "./tabs.js";

const STORED_CHOICE = "tenon/draft";
const drafts = [];

const chosen = () => drafts.findIndex(({ doc }) => doc === editor.getDoc());

function store({ name, title, doc }) {
  if (!save(name, { title, text: withoutSecrets(doc.getValue()) }))
    setStatus("This draft is too large for the browser to keep");
}

function add(name, { title, text }) {
  const draft = { name, title, doc: CodeMirror.Doc(text, MODE) };
  draft.doc.on("change", (doc, { origin }) => origin !== "setValue" && store(draft));
  drafts.push(draft);
  return draft;
}

// Its text goes to the history, from where it can be opened again.
function close(draft) {
  remember({ sql: draft.doc.getValue(), outcome: "Closed draft" });
  remove(draft.name);
  const shown = drafts[chosen()];
  const index = drafts.indexOf(draft);
  drafts.splice(index, 1);
  if (!drafts.length) openDraft("");
  else choose(shown === draft ? Math.max(index - 1, 0) : drafts.indexOf(shown));
}

function rename(draft) {
  draft.title = prompt("The name of this query", draft.title)?.trim().slice(0, 40) || draft.title;
  store(draft);
  choose(chosen());
}

function tabOf(draft) {
  const onclick = (event) => {
    event.stopPropagation();
    if (event.detail <= 1) close(draft);
  };
  const onkeydown = ({ key }) => ({ Delete: close, F2: rename })[key]?.(draft);
  return {
    label: [draft.title, element("span.close", { "aria-hidden": true, title: "Close (Delete)", onclick }, "×")],
    attributes: { title: "Double-click or press F2 to rename", onkeydown, ondblclick: () => rename(draft) },
  };
}

function choose(index) {
  if (index !== chosen()) editor.swapDoc(drafts[index].doc);
  sessionStorage.setItem(STORED_CHOICE, drafts[index].name);
  showTabs(byId("drafts"), drafts.map(tabOf), index, (picked) => picked !== chosen() && choose(picked));
}

// In a new tab, so that nothing that is being written is replaced.
export function openDraft(text) {
  let number = 1;
  while (drafts.some(({ title }) => title === `Query ${number}`)) ++number;
  store(add(`draft/${Date.now()}-${number}`, { title: `Query ${number}`, text }));
  choose(drafts.length - 1);
  editor.execCommand("goDocEnd");
  editor.focus();
}

// Another tab of the browser may write the same drafts.
function follow(name, stored) {
  if (!name.startsWith("draft/") || !stored) return;
  const draft = drafts.find((each) => each.name === name) ?? add(name, stored);
  draft.title = stored.title;
  if (withoutSecrets(draft.doc.getValue()) !== stored.text) draft.doc.setValue(stored.text);
  choose(chosen());
}

export function restoreDrafts() {
  const typedMeanwhile = editor.getValue();
  for (const name of namesFrom("draft/").sort()) {
    const stored = load(name);
    if (typeof stored?.text === "string") add(name, stored);
  }
  if (typedMeanwhile || !drafts.length) openDraft(typedMeanwhile);
  else
    choose(
      Math.max(
        drafts.findIndex(({ name }) => name === sessionStorage.getItem(STORED_CHOICE)),
        0,
      ),
    );
  watchStorage(follow);
}

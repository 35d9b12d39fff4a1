// The editor: what is to be run, and where an error lies.
import { byId } from "./dom.js";
import { bytesBefore, indexOfByte, statementAt, tokensOf } from "./sql_text.js";

// PostgreSQL's own mode colours hundreds of words that are fine names, and takes a backslash for an escape.
const KEYWORDS =
  `all alter analyze and any as asc begin between by call cascade case cast column comment commit conflict
  copy create cross default delete desc distinct do drop else end except exists explain fetch filter for foreign from
  full grant group having if ilike import in inner insert intersect into is join lateral left like limit materialized
  merge natural not nulls offset on options or order outer over partition primary recursive references refresh rename
  replace returning revoke right rollback savepoint schema select server set show table temp then to truncate union
  unique update using values view when where window with`.split(/\s+/);
const TYPES =
  "bigint boolean bytea char date double integer interval json jsonb numeric real smallint text timestamp timestamptz uuid varchar";

export const keywords = KEYWORDS.map((word) => word.toUpperCase());
const setOf = (words) => Object.fromEntries(words.map((word) => [word, true]));
export const MODE = {
  name: "sql",
  keywords: setOf(KEYWORDS),
  builtin: setOf(TYPES.split(" ")),
  backslashStringEscapes: false,
  operatorChars: /^[*/+\-%<>!=&|^#@?~]/,
};

export const editor = CodeMirror(byId("editor"), {
  mode: MODE,
  theme: "tenon",
  lineNumbers: true,
  lineWrapping: true,
  matchBrackets: true,
  smartIndent: false,
  placeholder: "Write a query, and press Ctrl+Enter to run it.",
  screenReaderLabel: "Query",
  // Tab leaves the editor, so that the keyboard is not trapped in it.
  extraKeys: { Tab: false, "Shift-Tab": false, "Ctrl-/": "toggleComment", "Cmd-/": "toggleComment" },
});
new ResizeObserver(() => editor.refresh()).observe(byId("editor"));

let clearFault = () => {};
editor.on("change", () => clearFault());
editor.on("swapDoc", () => clearFault());

const indexOf = (end) => editor.indexFromPos(editor.getCursor(end));

// A piece of the draft. `cursor` counts its bytes, and chooses among its queries.
function piece(start, end) {
  clearFault();
  const sql = editor.getValue().slice(start, end);
  const cursor = Math.max(indexOf("to"), statementAt(editor.getValue(), indexOf("to"))[0]?.end ?? 0);
  return { sql, start, doc: editor.getDoc(), cursor: bytesBefore(sql, Math.max(cursor - start, 0)) };
}

export const selectionOrAll = () => (editor.somethingSelected() ? piece(indexOf("from"), indexOf("to")) : piece(0));

export function statementAtCursor() {
  const tokens = statementAt(editor.getValue(), indexOf("head"));
  return piece(tokens[0]?.start ?? 0, tokens.at(-1)?.end ?? 0);
}

// Marks a byte of a piece that has been run, and returns its position. Null if the draft has changed there since.
export function markFault({ sql, start, doc }, offset) {
  if (doc !== editor.getDoc() || !editor.getValue().startsWith(sql, start)) return null;
  clearFault();
  const index = indexOfByte(sql, offset);
  const tokens = tokensOf(sql);
  const token = tokens.find(({ end }) => end > index) ?? tokens.at(-1);
  const from = editor.posFromIndex(start + token.start);
  const mark = doc.markText(from, editor.posFromIndex(start + token.end), { className: "fault" });
  const line = doc.addLineClass(from.line, "background", "fault-line");
  clearFault = () => {
    mark.clear();
    doc.removeLineClass(line, "background", "fault-line");
    clearFault = () => {};
  };
  editor.scrollIntoView(from, Math.min(40, byId("editor").clientHeight / 4));
  return from;
}

export function goTo(position) {
  editor.setCursor(position);
  editor.focus();
}

// A selection stays, so that no text is lost to a click.
export function insertText(text) {
  const at = editor.getCursor("to");
  const needsBlank = /[\p{L}\w"',*]$/u.test(editor.getLine(at.line).slice(0, at.ch));
  editor.setCursor(at);
  // An origin of its own makes it a step of its own to undo.
  editor.replaceSelection((needsBlank ? " " : "") + text, "end", "name");
  editor.focus();
}

// Completes the names of tables, of the columns of those that the statement reads, and keywords.
import { columnsOf, columnsOfFile, tables } from "./catalog.js";
import { element, fill } from "./dom.js";
import { editor, keywords } from "./editor.js";
import { nameOf, quotedName, statementAt } from "./sql_text.js";

const MOST_CHOICES = 100;
const BEFORE_TABLE = new Set(["from", "join", "into", "update", "table", "view"]);

const isName = (text = "") => /^["\p{L}_]/u.test(text) && !keywords.includes(text.toUpperCase());

// Each has the name by which the statement knows it, and a way to its columns.
function sourcesOf(words) {
  const sources = [];
  let isInFrom = false;
  for (const [i, word] of words.entries()) {
    const before = words[i - 1]?.toLowerCase();
    if (before && !isName(before) && /^\w+$/.test(before) && before !== "as") isInFrom = before === "from";
    if (!BEFORE_TABLE.has(before) && !(before === "," && isInFrom)) continue;
    const [schema, last] = words[i + 1] === "." && words[i + 2] ? [nameOf(word), i + 2] : [null, i];
    const named = tables.filter((each) => each.name.toLowerCase() === nameOf(words[last]));
    const table = named.find((each) =>
      schema ? each.schema.toLowerCase() === schema : !each.sql.startsWith(`${each.schema}.`),
    );
    const alias = words[last + 1]?.toLowerCase() === "as" ? words[last + 2] : words[last + 1];
    const name = nameOf(isName(alias) ? alias : words[last]);
    if (/^'.+'$/.test(word)) sources.push({ name, columns: () => columnsOfFile(word) });
    else if (table ?? named[0]) sources.push({ name, columns: () => columnsOf(table ?? named[0]) });
  }
  return sources;
}

async function columnChoices(sources) {
  const lists = await Promise.all(sources.map(({ columns }) => columns().catch(() => [])));
  const spelt = ({ name, sql }) => sql ?? (/^[a-z_]\w*$/i.test(name) && isName(name) ? name : quotedName(name));
  return lists.flat().map((column) => ({ name: column.name, text: spelt(column), note: column.type }));
}

const tableChoice = ({ name, sql, kind }) => ({ name, text: sql, note: kind });

// `before` are the statement's words before the one that is being typed.
async function choicesAfter(before, sources) {
  if (before.at(-1) === "." && before.length > 1) {
    const owner = nameOf(before.at(-2));
    const inSchema = tables.filter(({ schema }) => schema.toLowerCase() === owner);
    const bare = (table) => ({ ...tableChoice(table), text: table.sql.replace(/^("(?:[^"]|"")*"|[^."]*)\./, "") });
    return [...(await columnChoices(sources.filter(({ name }) => name === owner))), ...inSchema.map(bare)];
  }
  const named = tables.map(tableChoice);
  if (BEFORE_TABLE.has(before.at(-1)?.toLowerCase())) return named;
  return [...(await columnChoices(sources)), ...keywords.map((word) => ({ name: word, text: word })), ...named];
}

async function hints() {
  const cursor = editor.getCursor();
  const index = editor.indexFromPos(cursor);
  const tokens = statementAt(editor.getValue(), index);
  const typed = tokens.find(({ text, start, end }) => start < index && index <= end && /^["\p{L}_]/u.test(text));
  const start = typed?.start ?? index;
  const wanted = editor.getValue().slice(start, index).replace(/^"/, "").toLowerCase();
  const before = tokens.filter(({ end }) => end <= start).map(({ text }) => text);
  const choices = await choicesAfter(before, sourcesOf(tokens.map(({ text }) => text)));
  const starts = ({ name, text }) => [name, text].some((each) => each.toLowerCase().startsWith(wanted));
  const fitting = [
    ...choices.filter(starts),
    ...choices.filter(({ name, note }) => note && name.toLowerCase().includes(wanted)),
  ];
  const list = [...new Map(fitting.map((choice) => [choice.text, choice])).values()]
    .filter(({ text }) => text.toLowerCase() !== wanted)
    .slice(0, MOST_CHOICES)
    .map(({ text, note }) => ({
      text,
      render: (node) => fill(node, element("span", text), element("span.faint", note ?? "")),
    }));
  return { list, from: editor.posFromIndex(start), to: cursor };
}

// A list that has opened by itself leaves Enter to the text, until the user has moved in it.
function complete(wasAsked) {
  let takesEnter = wasAsked;
  const move = (step) => (_, menu) => {
    takesEnter = true;
    menu.moveFocus(step);
  };
  const onEnter = (_, menu) => {
    if (takesEnter) return menu.pick();
    menu.close();
    return editor.execCommand("newlineAndIndent");
  };
  editor.showHint({ hint: hints, completeSingle: false, extraKeys: { Up: move(-1), Down: move(1), Enter: onEnter } });
}

export function startCompletion() {
  addEventListener("resize", () => editor.closeHint());
  editor.addKeyMap({ "Ctrl-Space": () => complete(true) });
  editor.on("inputRead", (_, { origin, text }) => {
    const { line, ch } = editor.getCursor();
    const isInText = /string|comment|number/.test(editor.getTokenTypeAt({ line, ch }) ?? "");
    if (origin !== "+input" || isInText || (editor.state.completionActive && text[0] !== ".")) return;
    if (/[\p{L}_][\p{L}\w]$|[\p{L}\w"]\.$/u.test(editor.getLine(line).slice(0, ch))) complete(false);
  });
}

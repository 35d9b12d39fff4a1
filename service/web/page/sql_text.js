// As much of SQL's syntax as the editor needs.

const TOKEN =
  /--.*|\/\*|\bE'(?:[^'\\]|\\[^]|'')*'?|'(?:[^']|'')*'?|"(?:[^"]|"")*"?|(\$(?:[\p{L}_][\p{L}\w]*)?\$)[^]*?(?:\1|$)|[\p{L}\w][\p{L}\w$]*|\S/giu;

function endOfComment(sql, start) {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark; (mark = marks.exec(sql));) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return sql.length;
}

// Names, quoted texts and signs, without comments.
export function tokensOf(sql) {
  const tokens = [];
  const pattern = new RegExp(TOKEN);
  for (let found; (found = pattern.exec(sql));) {
    if (found[0] === "/*") pattern.lastIndex = endOfComment(sql, found.index);
    else if (!found[0].startsWith("--")) tokens.push({ text: found[0], start: found.index, end: pattern.lastIndex });
  }
  return tokens;
}

// The tokens of the last statement that starts before `index`, or else of the first.
export function statementAt(sql, index) {
  const statements = [[]];
  for (const token of tokensOf(sql)) {
    statements.at(-1).push(token);
    if (token.text === ";") statements.push([]);
  }
  const whole = statements.filter((tokens) => tokens.length && tokens[0].text !== ";");
  return whole.findLast((tokens) => tokens[0].start <= index) ?? whole[0] ?? [];
}

export const nameOf = (token) =>
  (token.startsWith('"') ? token.slice(1, -1).replaceAll('""', '"') : token).toLowerCase();
export const quotedName = (name) => `"${name.replaceAll('"', '""')}"`;

// The service counts bytes of UTF-8.
export const bytesBefore = (text, index) => new TextEncoder().encode(text.slice(0, index)).length;
export const indexOfByte = (text, offset) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(new TextEncoder().encode(text).subarray(0, offset)).length;

// `place` is a statement's, as the service gives it.
export const textAt = (sql, place) =>
  sql.slice(indexOfByte(sql, place.offset), indexOfByte(sql, place.offset + place.length));

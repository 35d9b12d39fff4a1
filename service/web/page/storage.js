// What this browser keeps for one user. It never holds a password.

const SECRET_OPTION =
  /\b((?:\w*password|\w*secret\w*|\w*token|access_key|pwd)(?<!_env)"?\s*(?:=>\s*)?)(?:E?'(?:[^']|'')*'?|(\$\w*\$)[^]*?(?:\2|$))/gi;
const SECRET_IN_TEXT =
  /\b((?:password|pwd|signature|token)=)(?:\{(?:[^}]|\}\})*\}|[^;&\s']+)|(:\/\/[^\s'/:@]*:)[^\s'/]*(?=@)/gi;

let prefix = "tenon//";

export const keepFor = (user) => (prefix = `tenon/${encodeURIComponent(user)}/`);

export const withoutSecrets = (sql) => sql.replace(SECRET_OPTION, "$1'***'").replace(SECRET_IN_TEXT, "$1$2***");

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export const load = (name) => parsed(localStorage.getItem(prefix + name));
export const remove = (name) => localStorage.removeItem(prefix + name);

// False if the browser has no room for it.
export function save(name, value) {
  try {
    localStorage.setItem(prefix + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export const namesFrom = (start) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix + start))
    .map((key) => key.slice(prefix.length));

// Tells of what another tab of the browser saves or removes.
export function watchStorage(listener) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key?.startsWith(prefix)) listener(key.slice(prefix.length), parsed(newValue));
  });
}

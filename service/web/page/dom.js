// Makes elements. Data reaches the page only as text nodes and attribute values, never as markup.

export const byId = (id) => document.getElementById(id);

const isPresent = (value) => value !== null && value !== undefined && value !== false;

// Replaces a node's children. Lists are flattened, and null and false are left out.
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return node;
}

function completed(node, classes, attributes, children) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The page's policy allows no style attribute.
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, children);
}

const hasAttributes = ([first]) => first?.constructor === Object;

function make(create, description, rest) {
  const [tag, ...classes] = description.split(".").filter(Boolean);
  return hasAttributes(rest)
    ? completed(create(tag), classes, rest[0], rest.slice(1))
    : completed(create(tag), classes, {}, rest);
}

// As element("td.number", { title: "…" }, "12"), where the attributes may be left out.
export const element = (description, ...rest) => make((tag) => document.createElement(tag), description, rest);
export const shape = (description, ...rest) =>
  make((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), description, rest);

// Unlike `disabled`, this lets a button keep the focus.
export const setEnabled = (button, isEnabled) => button.setAttribute("aria-disabled", !isEnabled);

// The second click of a double click does nothing, so that no statement runs twice.
export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    if (event.detail <= 1 && button.getAttribute("aria-disabled") !== "true") action();
  });
  button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return button;
}

export const button = (label, action, kind = "", attributes = {}) =>
  onPress(element(`button.${kind}`, { type: "button", ...attributes }, label), action);

export const hint = (...text) => element("p.faint", text);

export function meter(share, kind = "") {
  const width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return element(`span.meter.${kind}`, element("span", { style: { width } }));
}

export function showDialog(title, ...content) {
  fill(byId("dialog-title"), title);
  fill(byId("dialog-body"), content);
  if (!byId("dialog").open) byId("dialog").showModal();
}

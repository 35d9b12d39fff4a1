import { button, element } from "./dom.js";
import { goTo, markFault } from "./editor.js";

export const isStop = (error) =>
  error.name === "AbortError" || (error.sqlstate === "57014" && /user request/.test(error.message));

// With the `piece` of a draft that has caused it, the error's place is marked there too.
export function failureView(error, piece = null, ...more) {
  if (isStop(error)) return element("p", "Stopped. ", more.filter(Boolean).join(" "));
  const place = piece?.doc && error.offset !== undefined ? markFault(piece, error.offset) : null;
  return element(
    "div.failure",
    { role: "alert" },
    element("p", element("strong", error.message), error.sqlstate && element("span.faint", ` (${error.sqlstate})`)),
    [error.detail, error.hint, ...more].filter(Boolean).map((text) => element("p", text)),
    place && button(`Line ${place.line + 1}, column ${place.ch + 1}`, () => goTo(place), "link"),
  );
}

// Tells that a transaction is open, and offers to end it.
import { button, byId, element, fill } from "./dom.js";
import { run } from "./result_view.js";
import { watchSession } from "./session.js";

const ending = (label, sql) => button(label, () => run({ sql }), "", { id: sql.toLowerCase() });

const VIEWS = {
  none: () => [],
  open: () => [
    element("span.badge.warm", "In a transaction"),
    ending("Commit", "COMMIT"),
    ending("Roll back", "ROLLBACK"),
  ],
  failed: () => [element("span.badge.bad", "The transaction has failed"), ending("Roll back", "ROLLBACK")],
  ended: () => element("span.badge.bad", "The session has ended"),
};

export function startTransactionView() {
  let shown = "none";
  watchSession(({ transaction }) => {
    if (transaction !== shown) fill(byId("transaction"), VIEWS[(shown = transaction)]());
  });
}

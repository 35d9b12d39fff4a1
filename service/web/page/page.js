// Starts the page, and ties its parts together.
import { followCatalog, refreshCatalog } from "./catalog.js";
import { startCompletion } from "./completion.js";
import { byId, fill, onPress } from "./dom.js";
import { openDraft, restoreDrafts } from "./drafts.js";
import { editor, insertText, selectionOrAll, statementAtCursor } from "./editor.js";
import { failureView } from "./failure_view.js";
import { startFreshnessView } from "./freshness_view.js";
import { startHistoryView } from "./history_view.js";
import { startJoinView } from "./join_view.js";
import { bindKeys, showKeys } from "./keys.js";
import { restoreLayout, showSidebar, startLayout, uncoverPage } from "./layout.js";
import { showPlan } from "./plan_view.js";
import { showProfile } from "./profile_view.js";
import { askAside } from "./requests.js";
import { restoreResult, run } from "./result_view.js";
import { stop } from "./runner.js";
import { startSchemaTree } from "./schema_tree.js";
import { resumeSession } from "./session.js";
import { keepFor } from "./storage.js";
import { showTable, startTableView } from "./table_view.js";
import { startTransactionView } from "./transaction_view.js";
import { emptyView, focusView, panels, showView } from "./views.js";

// By the id of each one's button.
const commands = {
  run: () => run(selectionOrAll()),
  plan: () => showPlan(selectionOrAll(), false),
  measure: () => showPlan(selectionOrAll(), true),
  profile: () => showProfile(selectionOrAll()),
  stop,
  help: showKeys,
  "new-draft": () => openDraft(""),
  "refresh-tables": () => refreshCatalog(),
  "close-dialog": () => byId("dialog").close(),
};

function findTable() {
  showSidebar(true);
  byId("search").focus();
}

function bindCommands() {
  for (const [id, command] of Object.entries(commands)) onPress(byId(id), command);
  bindKeys({
    "Ctrl+Enter": commands.run,
    "Ctrl+Shift+Enter": () => run(statementAtCursor()),
    "Alt+P": commands.plan,
    "Alt+M": commands.measure,
    "Alt+O": commands.profile,
    "Alt+X": stop,
    "Alt+N": commands["new-draft"],
    "Alt+Q": () => editor.focus(),
    "Alt+T": findTable,
    ...Object.fromEntries(Object.keys(panels).map((_, i) => [`Alt+${i + 1}`, () => focusView(i)])),
  });
  editor.on("cursorActivity", () => fill(byId("run"), editor.somethingSelected() ? "Run selection" : "Run"));
}

// Drafts are kept for each user, so they wait until it is known who that is.
async function findUser() {
  for (;;) {
    try {
      return (await askAside("SELECT session_user AS name")).rows[0].name;
    } catch (error) {
      fill(panels.result, failureView(error, null, "The page tries again by itself."));
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
  }
}

startLayout();
showView("result");
const user = await findUser();
emptyView("result");
keepFor(user);
fill(byId("user"), user);
restoreLayout();
restoreDrafts();
editor.focus();
startCompletion();
startTransactionView();
startHistoryView();
startFreshnessView();
startJoinView();
startTableView();
startSchemaTree({
  onTable: (table) => {
    showTable(table);
    uncoverPage();
  },
  onColumn: ({ sql }) => insertText(sql),
});
restoreResult(await resumeSession());
bindCommands();
await followCatalog();

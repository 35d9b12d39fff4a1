#include "engine/as_code/apply.h"

#include "engine/as_code/differences.h"
#include "engine/session_state.h"

namespace tenon::engine::as_code {
namespace {

// Runs the statements of tenon apply on one catalog.
class Applier {
 public:
  Applier(std::shared_ptr<Database> database, const std::filesystem::path& directory, const RunStatement& run)
      : session_(std::move(database)), run_(run) {
    session_.set_working_directory(directory);
    state().is_applying = true;
  }
  // On a copy of `model`.
  Applier(const catalog::Snapshot& model, const RunStatement& run)
      : Applier(std::make_shared<Database>(model, Settings()), model.directory(), run) {
    state().is_rehearsing = true;
  }

  [[nodiscard]] SessionState& state() { return session_.state(); }
  [[nodiscard]] std::shared_ptr<const catalog::Snapshot> catalog() { return state().database->catalog().snapshot(); }

  void run_as_written(std::string_view sql) { run_(session_, sql); }
  void run(const Sql& statement) {
    try {
      state().settings.set("search_path",
                           statement.search_path.empty() ? catalog::kPublicSchema : statement.search_path);
      run_(session_, statement.text);
      state().notices.clear();
    } catch (const Error& error) {
      throw Error(error).at(-1).detail("{}{}In: {}", error.detail(), error.detail().empty() ? "" : " ",
                                       statement.safe_text());
    }
  }

 private:
  Session session_;
  const RunStatement& run_;
};

// A catalog with its items.
struct Listing {
  explicit Listing(const catalog::Snapshot& catalog) : contents(catalog.contents()), items(items_of(catalog)) {
    for (const Item& item : items) by_key.emplace(item.key, &item);
  }
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  const catalog::Contents& contents;
  std::vector<Item> items;
  std::map<std::string_view, const Item*> by_key;
};

class Planner {
 public:
  Planner(const catalog::Snapshot& now, const catalog::Snapshot& wanted, bool may_drop, const RunStatement& run)
      : original_(now), wanted_(wanted), may_drop_(may_drop), copy_(now, run) {
    for (const Item& item : wanted_.items) targets_.push_back(&item);
    for (const Item& item : original_.items) {
      if (wanted_.by_key.contains(item.key) || (may_drop && !item.is_implied)) continue;
      spared_.insert(item.key);
      targets_.push_back(&item);
      const bool goes_with_other =
          !item.parent.empty() && !wanted_.by_key.contains(item.parent) && original_.by_key.contains(item.parent);
      if (!item.is_implied && !item.drop.empty() && !goes_with_other) kept_.insert(item.key);
    }
    std::ranges::stable_sort(targets_, {}, &Item::stage);
  }

  Plan plan() && {
    while (true) {
      const std::shared_ptr<const catalog::Snapshot> reached = copy_.catalog();
      const Listing now(*reached);
      const std::vector<Step> steps = steps_from(now);
      if (steps.empty()) break;
      try_round(steps);
    }
    require_rows_kept();
    return {std::move(statements_), {kept_.begin(), kept_.end()}};
  }

 private:
  [[nodiscard]] bool is_target(const std::string& key) const {
    return wanted_.by_key.contains(key) || spared_.contains(key);
  }

  std::vector<Step> steps_from(const Listing& now) {
    std::vector<Step> steps;
    for (auto item = now.items.rbegin(); item != now.items.rend(); ++item) {
      const bool goes_with_other = now.by_key.contains(item->parent) && !is_target(item->parent);
      if (!is_target(item->key) && !item->drop.empty() && !goes_with_other) steps.push_back(dropping(*item));
    }
    std::vector<Step> fills;
    for (const Item* item : targets_) {
      const auto present = now.by_key.find(item->key);
      if (present == now.by_key.end()) {
        // What is only spared is put back once. It may since mean nothing, as a grant to a new owner does.
        if (spared_.contains(item->key) && done_.contains(item->create.text)) continue;
        (item->stage == Stage::kRows ? fills : steps).push_back({item->key, item->create});
      } else if (!spared_.contains(item->key)) {
        std::ranges::move(steps_between({*present->second, now.contents}, {*item, wanted_.contents}, may_drop_, kept_),
                          std::back_inserter(steps));
      }
    }
    return steps.empty() ? fills : steps;
  }

  // Nothing if it has worked.
  std::optional<Error> attempt(const Sql& statement) {
    try {
      copy_.run(statement);
    } catch (const Error& error) {
      if (error.state() == SqlState::kQueryCanceled) throw;
      return error;
    }
    statements_.push_back(statement);
    return std::nullopt;
  }

  void try_round(const std::vector<Step>& steps) {
    // A grant or a comment may be lost again with what a later round replaces.
    constexpr size_t kMostRepeats = 4;
    std::vector<std::pair<const Step*, Error>> failures;
    for (const Step& step : steps) {
      if (!step.loss.empty()) require_no_rows(*step.table, step.loss);
      if (std::optional<Error> error = attempt(step.statement)) {
        failures.emplace_back(&step, *std::move(error));
      } else if (++done_[step.statement.text] > kMostRepeats) {
        throw not_supported(fmt::format("this change of {}", step.key))
            .detail("It is not made by: {}", step.statement.safe_text());
      }
    }
    if (failures.size() < steps.size()) return;
    for (const auto& [step, error] : failures) {
      const bool is_blocked = error.state() == SqlState::kDependentObjectsStillExist ||
                              error.state() == SqlState::kInvalidTableDefinition ||
                              error.state() == SqlState::kFeatureNotSupported;
      if (is_blocked && clear_way(*step)) return;
    }
    Error error = failures[0].second;
    if (!may_drop_ && error.state() == SqlState::kDuplicateTable)
      throw std::move(error).hint("It is of another kind, which only --drop would drop.");
    throw error;
  }

  // Drops no more than it takes. The next rounds make again what is to stay.
  bool clear_way(const Step& step) {
    if (!cleared_.insert(step.statement.text).second) return false;
    bool has_dropped = false;
    for (const std::string& drop : step.clears_way) {
      has_dropped |= !attempt({drop});
      if (!attempt(step.statement)) break;
    }
    if (has_dropped) done_.clear();
    return has_dropped;
  }

  void require_no_rows(const catalog::Relation& table, const std::string& action) const {
    const auto& states = original_.contents.states;
    if (may_drop_ || !states.contains(table.table()->id) || states.at(table.table()->id)->rows.live_rows() == 0) return;
    throw Error(SqlState::kObjectNotInPrerequisiteState, "{} could lose stored data", action)
        .hint("Add --drop to allow that.");
  }

  void require_rows_kept() {
    const std::shared_ptr<const catalog::Snapshot> reached = copy_.catalog();
    for (const auto& [name, relation] : original_.contents.relations) {
      if (relation->table() != nullptr && !reached->contents().states.contains(relation->table()->id))
        require_no_rows(*relation, fmt::format("making the {} anew", key_of(*relation)));
      if (relation->sequence() == nullptr || may_drop_ || !relation->sequence()->counter->current_state().is_called)
        continue;
      const auto has_its_counter = [&](const auto& entry) {
        return entry.second->sequence() != nullptr &&
               entry.second->sequence()->counter == relation->sequence()->counter;
      };
      const auto& all = reached->contents().relations;
      bool is_kept = all.contains(name) && has_its_counter(*all.find(name));
      for (auto at = all.begin(); !is_kept && at != all.end(); ++at) is_kept = has_its_counter(*at);
      if (!is_kept)
        throw Error(SqlState::kObjectNotInPrerequisiteState, "the {} would lose its value", key_of(*relation))
            .hint("Add --drop to allow that.");
    }
  }

  const Listing original_;
  const Listing wanted_;
  bool may_drop_;
  Applier copy_;
  std::vector<const Item*> targets_;  // those of the file, and those that are spared
  std::set<std::string> spared_;      // the keys of those that the file lacks, but that are to stay
  std::set<std::string> kept_;
  std::map<std::string, size_t> done_;  // how often each statement has worked
  std::set<std::string> cleared_;
  std::vector<Sql> statements_;
};

}  // namespace

Dump dump(const catalog::Snapshot& catalog) {
  Dump result;
  std::map<Stage, std::vector<Sql>> stages;
  for (const Item& item : items_of(catalog)) {
    if (item.is_implied) continue;
    stages[item.stage].push_back(item.create);
    if (!item.create.shown.empty()) result.with_secrets.push_back(item.key);
  }
  for (const auto& [stage, statements] : stages)
    result.script += (result.script.empty() ? "" : "\n") + script_of(statements);
  return result;
}

std::shared_ptr<const catalog::Snapshot> read_wanted(std::string_view script,
                                                     const std::shared_ptr<const catalog::Snapshot>& now,
                                                     const RunStatement& run, StatementText& at) {
  Applier empty(catalog::Snapshot({}, now->directory()), run);
  empty.state().applied_to = now;
  for (const StatementText& statement : split_script(script)) {
    at = statement;
    empty.run_as_written(statement.text);
    if (empty.state().transaction.temporary()->relations.size() > 0)
      throw not_supported("a temporary table or view in the file of tenon apply");
  }
  if (empty.state().in_transaction())
    throw Error(SqlState::kActiveTransaction, "the file ends within a transaction").hint("Add COMMIT.");
  return empty.catalog();
}

Plan plan(const catalog::Snapshot& now, const catalog::Snapshot& wanted, bool may_drop, const RunStatement& run) {
  return Planner(now, wanted, may_drop, run).plan();
}

void carry_out(const Plan& plan, const catalog::Snapshot& planned_on, const std::shared_ptr<Database>& database,
               const RunStatement& run) {
  Applier applier(database, planned_on.directory(), run);
  applier.run({"BEGIN"});
  if (dump(*applier.catalog()).script != dump(planned_on).script)
    throw Error(SqlState::kSerializationFailure, "the catalog has changed since the plan was made")
        .hint("Run it again.");
  for (const Sql& statement : plan.statements) applier.run(statement);
  applier.run({"COMMIT"});
}

}  // namespace tenon::engine::as_code

#include "service/web/script.h"

#include "core/names.h"

namespace tenon::service::web {
namespace {

enum class Effect : uint8_t { kReads, kWrites, kOther };

// It goes by words, and so may take a query for a write, but never the reverse.
Effect effect_of(std::string_view statement) {
  std::string first;
  std::string last;
  bool has_update = false;
  bool writes = false;
  sql::for_each_rough_token(statement, [&](std::string_view token) {
    constexpr size_t kLongestKeyword = 8;
    std::string word = ascii_lower(token.substr(0, kLongestKeyword));
    if (first.empty()) first = word;
    has_update |= word == "update";
    writes |= word == "into" || (word == "from" && last == "delete") || (word == "set" && has_update);
    last = std::move(word);
  });
  for (const std::string_view start :
       {"select", "with", "values", "table", "(", "insert", "update", "delete", "merge"}) {
    if (first == start) return writes ? Effect::kWrites : Effect::kReads;
  }
  return Effect::kOther;
}

// The last that will do and does not start after the cursor, or else the first that will do.
const engine::StatementText& inspected_statement(const std::vector<engine::StatementText>& statements,
                                                 const Inspection& inspection) {
  const bool only_plans = inspection.kind == Inspection::Kind::kPlan;
  const engine::StatementText* chosen = nullptr;
  for (const engine::StatementText& statement : statements) {
    if (chosen != nullptr && statement.offset >= inspection.cursor) break;
    const Effect effect = effect_of(statement.text);
    if (effect == Effect::kReads || (only_plans && effect == Effect::kWrites)) chosen = &statement;
  }
  if (chosen != nullptr) return *chosen;
  throw Error(SqlState::kWrongObjectType, "there is no query to {}", only_plans ? "plan" : "look at")
      .hint("{}", only_plans ? "A plan is of a SELECT, INSERT, UPDATE, DELETE or MERGE."
                             : "This runs the statement, so it takes only a query that writes nothing.");
}

// What goes before the query and after it. The second starts a line, since the query may end in a comment.
std::pair<std::string, std::string> wrapping_of(const Inspection& inspection) {
  switch (inspection.kind) {
    case Inspection::Kind::kPlan: return {"EXPLAIN (FORMAT JSON) ", ""};
    case Inspection::Kind::kMeasure: return {"EXPLAIN (ANALYZE, FORMAT JSON) ", ""};
    case Inspection::Kind::kPreview: return {fmt::format("EXPLAIN (PREVIEW {}) ", inspection.number), ""};
    case Inspection::Kind::kProfile: return {"WITH result AS (", "\n) SELECT * FROM profile('result')"};
    case Inspection::Kind::kAscending:
    case Inspection::Kind::kDescending: break;
  }
  return {"SELECT * FROM (", fmt::format("\n) AS result ORDER BY {}{} NULLS LAST", inspection.number,
                                         inspection.kind == Inspection::Kind::kDescending ? " DESC" : "")};
}

// Gives an error of `work` its offset in the request's SQL. The text that has run has `prefix` bytes before `place`.
void placing_errors(const Place& place, size_t prefix, const std::function<void()>& work) {
  try {
    work();
  } catch (Error& error) {
    const std::optional<size_t> at = error.offset();
    const bool is_typed = at && *at >= prefix && *at - prefix <= place.length;
    error.set_offset(is_typed ? static_cast<int>(place.offset + *at - prefix) : -1);
    throw;
  }
}

void run_statement(std::string_view text, std::span<const Value> parameters, engine::Session& session, Peer& peer,
                   const std::function<void(engine::Result&)>& take) {
  const engine::Statement statement = parse_for(peer, session, text);
  const std::shared_ptr<Cancellation> cancellation = session.cancellation_for(statement);
  const Peer::Awaiting awaiting(peer, *cancellation);
  take(*session.execute(statement, parameters, cancellation));
}

void run_inspection(const QueryRequest& query, const std::vector<engine::StatementText>& statements,
                    engine::Session& session, Peer& peer, const ScriptWatcher& watcher) {
  const auto check_syntax = [&](const engine::StatementText& part) {
    placing_errors({part.offset, part.text.size()}, 0, [&] { static_cast<void>(parse_for(peer, session, part.text)); });
  };
  // A misspelt SELECT is better told as that.
  if (statements.size() == 1) check_syntax(statements[0]);
  const engine::StatementText& chosen = inspected_statement(statements, *query.inspection);
  // Only a text that is a whole statement by itself cannot reach out of its wrapping.
  if (statements.size() > 1) check_syntax(chosen);
  const Place place{chosen.offset, chosen.text.size() - (chosen.terminated ? 1 : 0),
                    effect_of(chosen.text) == Effect::kReads};
  const auto [before, after] = wrapping_of(*query.inspection);
  const std::string text = before + std::string(chosen.text.substr(0, place.length)) + after;
  watcher.before_each();
  placing_errors(place, before.size(), [&] {
    run_statement(text, query.parameters, session, peer,
                  [&](engine::Result& result) { watcher.take_last(result, place); });
  });
}

}  // namespace

std::string Place::json() const {
  return fmt::format(R"({{"offset":{},"length":{},"only_reads":{}}})", offset, length, only_reads);
}

void run_script(const QueryRequest& query, engine::Session& session, Peer& peer, const ScriptWatcher& watcher) {
  const std::vector<engine::StatementText> statements = engine::split_script(query.sql);
  if (statements.empty()) throw Error(SqlState::kSyntaxError, "the request holds no statement");
  if (query.inspection) return run_inspection(query, statements, session, peer, watcher);
  for (const engine::StatementText& part : statements) {
    const bool is_last = &part == &statements.back();
    const Place place{part.offset, part.text.size(), is_last && effect_of(part.text) == Effect::kReads};
    const auto take = [&](engine::Result& result) {
      if (is_last) return watcher.take_last(result, place);
      while (result.next()) {
      }
      watcher.after_each(result.tag());
    };
    watcher.before_each();
    placing_errors(place, 0, [&] {
      run_statement(part.text, is_last ? query.parameters : std::span<const Value>(), session, peer, take);
    });
  }
}

}  // namespace tenon::service::web

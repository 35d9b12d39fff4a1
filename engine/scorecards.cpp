#include "engine/scorecards.h"

#include <fmt/format.h>

#include "core/names.h"
#include "engine/caches.h"
#include "engine/reports/scorecard_report.h"
#include "engine/results.h"
#include "engine/scoring.h"
#include "engine/system_table.h"
#include "engine/write/copy_to.h"
#include "vector/cast.h"

namespace tenon::engine {
namespace {

using catalog::Rule;
using catalog::Score;
using Arguments = std::map<std::string, std::string>;

constexpr std::string_view kScoreHeading =
    "scorecard run:int8 started:timestamptz rule rows:int8 valid_rows:int8 failing_rows:int8 share:float8 "
    "threshold:float8 passed:bool";

std::vector<Cell> score_cells(const Score& score) {
  return {score.scorecard,
          score.run,
          score.started,
          score.rule,
          score.rows,
          score.valid_rows,
          score.rows - score.valid_rows,
          score.share() ? Cell(Value::double_precision(*score.share())) : Cell(nullptr),
          Value::double_precision(score.threshold),
          score.passes()};
}

Error no_such(std::string_view kind, const std::string& name, const std::vector<std::string>& known) {
  const std::optional<std::string> nearest = nearest_name(name, known);
  return Error(SqlState::kUndefinedObject, "{} \"{}\" does not exist", kind, name)
      .hint("{}", nearest ? fmt::format("Perhaps you meant \"{}\".", *nearest) : "The view tenon.rules lists them.");
}

std::vector<Rule> rules_of(const catalog::Snapshot& catalog, const std::string& scorecard) {
  std::vector<Rule> rules;
  std::vector<std::string> others;
  for (const auto& [key, rule] : catalog.contents().rules)
    rule.scorecard == scorecard ? rules.push_back(rule) : others.push_back(rule.scorecard);
  if (rules.empty()) throw no_such("scorecard", scorecard, others);
  return rules;
}

Rule rule_named(const catalog::Snapshot& catalog, const std::string& scorecard, const std::string& name) {
  std::vector<std::string> others;
  for (const Rule& rule : rules_of(catalog, scorecard)) {
    if (rule.name == name) return rule;
    others.push_back(rule.name);
  }
  throw no_such("rule", name, others);
}

std::unique_ptr<Result> create_rule(NameLookup& names, Arguments& arguments) {
  const SessionState& session = names.session();
  const Rule rule{arguments["scorecard"],
                  arguments["rule"],
                  arguments["source"],
                  arguments["condition"],
                  cast(Value::text(arguments["threshold"]), TypeId::kDouble).get<double>(),
                  session.settings.get("search_path"),
                  session.working_directory / arguments["directory"]};
  if (rule.scorecard.empty() || rule.name.empty())
    throw Error(SqlState::kInvalidName, "a scorecard and its rule each need a name");
  if (!(rule.threshold >= 0 && rule.threshold <= 1)) {
    throw Error(SqlState::kInvalidParameterValue, "the threshold must be from 0 to 1, not {}", arguments["threshold"])
        .hint("For 95%, write 0.95.");
  }
  check_rule(names, rule);
  names.change_catalog([&](catalog::Change& change) { change.set_rule(rule); });
  return ended("CALL");
}

std::unique_ptr<Result> drop_rule(NameLookup& names, Arguments& arguments) {
  names.change_catalog([&](catalog::Change& change) {
    change.drop_rule(rule_named(change, arguments["scorecard"], arguments["rule"]));
  });
  return ended("CALL");
}

std::unique_ptr<Result> drop_scorecard(NameLookup& names, Arguments& arguments) {
  const std::string& scorecard = arguments["scorecard"];
  catalog::Catalog& catalog = names.session().database->catalog();
  // Its rules may have been dropped one by one.
  const bool has_history = std::ranges::count(catalog.scores(), scorecard, &Score::scorecard) > 0;
  names.change_catalog([&](catalog::Change& change) {
    const auto is_its = [&](const auto& entry) { return entry.second.scorecard == scorecard; };
    if (has_history && std::ranges::none_of(change.contents().rules, is_its)) return;
    for (const Rule& rule : rules_of(change, scorecard)) change.drop_rule(rule);
  });
  names.session().transaction.after_commit([&catalog, scorecard] { catalog.drop_scores(scorecard); });
  return ended("CALL");
}

Error missed_thresholds(const std::vector<Score>& scores) {
  std::vector<std::string> lines;
  for (const Score& score : scores) {
    lines.push_back(fmt::format("\"{}\" {}: {} of {} rows are valid ({}), and the threshold is {}.", score.rule,
                                score.passes() ? "passed" : "failed", score.valid_rows, score.rows,
                                percentage(score.share().value_or(1)), percentage(score.threshold)));
  }
  const Score& first = *std::ranges::find(scores, false, &Score::passes);
  return Error(SqlState("23514"), "scorecard \"{}\" failed {} of its {} rules", first.scorecard,
               std::ranges::count(scores, false, &Score::passes), scores.size())
      .detail("{}", fmt::join(lines, "\n"))
      .hint("SELECT * FROM failing_rows({}, {}) gives the rows.", enquote(first.scorecard, '\''),
            enquote(first.rule, '\''));
}

std::unique_ptr<Result> run_scorecard(NameLookup& names, Arguments& arguments) {
  const bool is_strict = cast(Value::text(arguments["strict"]), TypeId::kBoolean) == Value::boolean(true);
  const std::vector<Rule> rules = rules_of(names.catalog(), arguments["scorecard"]);
  SessionState& session = names.session();
  std::vector<Score> scores = score_rules(names, rules);
  std::vector<ReportedRule> reported;
  for (size_t i = 0; i < rules.size() && !arguments["report"].empty(); ++i) {
    reported.push_back({rules[i], scores[i]});
    if (scores[i].valid_rows < scores[i].rows)
      reported.back().failing = first_failing_rows(names, rules[i], kReportedRows);
  }
  names.opened().forbid_restart();
  session.database->catalog().add_scores(scores);
  session.has_lasting_effect = true;
  if (!reported.empty()) {
    write_report(session, arguments["report"],
                 scorecard_report(reported, session.database->catalog().scores(), session.settings.timezone));
  }
  if (is_strict && !std::ranges::all_of(scores, &Score::passes)) throw missed_thresholds(scores);

  const std::vector<Column> columns = columns_of_heading(kScoreHeading);
  std::vector<std::vector<Value>> rows;
  for (const Score& score : scores) {
    std::vector<Value>& row = rows.emplace_back();
    for (const Cell& cell : score_cells(score)) row.push_back(cell.as(columns[row.size()].type));
  }
  return ended("CALL", columns, std::move(rows));
}

struct Procedure {
  std::vector<std::string> parameters;
  Arguments defaults;
  std::unique_ptr<Result> (*run)(NameLookup&, Arguments&);
};

const Procedure* find_procedure(const sql::Call& call) {
  static const std::map<std::string, Procedure> kProcedures{
      {"create_rule",
       {{"scorecard", "rule", "source", "condition", "threshold", "directory"},
        {{"threshold", "1"}, {"directory", "."}},
        create_rule}},
      {"drop_rule", {{"scorecard", "rule"}, {}, drop_rule}},
      {"drop_scorecard", {{"scorecard"}, {}, drop_scorecard}},
      {"run_scorecard", {{"scorecard", "report", "strict"}, {{"report", ""}, {"strict", "true"}}, run_scorecard}}};
  const auto found = kProcedures.find(call.name.name);
  return call.name.schema == kSystemSchema && found != kProcedures.end() ? &found->second : nullptr;
}

Arguments match_arguments(const Procedure& procedure, const sql::Call& call) {
  const std::vector<std::string>& parameters = procedure.parameters;
  Arguments arguments = call.named_arguments;
  bool fits = call.arguments.size() <= parameters.size();
  for (size_t i = 0; fits && i < call.arguments.size(); ++i)
    fits = arguments.emplace(parameters[i], call.arguments[i]).second;
  arguments.insert(procedure.defaults.begin(), procedure.defaults.end());
  const auto is_given = [&](const std::string& parameter) { return arguments.contains(parameter); };
  if (fits && arguments.size() == parameters.size() && std::ranges::all_of(parameters, is_given)) return arguments;
  throw Error(SqlState::kUndefinedFunction, "procedure {} does not take these arguments", call.name.to_string())
      .hint("It takes {}.", fmt::join(parameters, ", "));
}

}  // namespace

bool is_scorecard_procedure(const sql::Call& call) { return find_procedure(call) != nullptr; }

std::optional<std::vector<Column>> scorecard_procedure_columns(const sql::Call& call) {
  const Procedure* procedure = find_procedure(call);
  if (procedure == nullptr || procedure->run != run_scorecard) return std::nullopt;
  return columns_of_heading(kScoreHeading);
}

std::unique_ptr<Result> call_scorecard_procedure(NameLookup& names, const sql::Call& call) {
  names.rights().require_administrator("use a scorecard");
  const Procedure& procedure = *find_procedure(call);
  Arguments arguments = match_arguments(procedure, call);
  return procedure.run(names, arguments);
}

std::shared_ptr<const connectors::Table> read_scorecard_view(NameLookup& names, std::string_view view) {
  if (view != "rules" && view != "scores") return nullptr;
  names.rights().require_administrator(fmt::format("read tenon.{}", view));
  CellRows rows;
  if (view == "scores") {
    for (const Score& score : names.session().database->catalog().scores()) rows.push_back(score_cells(score));
    return make_system_table(kScoreHeading, rows);
  }
  for (const auto& [key, rule] : names.catalog().contents().rules)
    rows.push_back({rule.scorecard, rule.name, rule.source, rule.condition, Value::double_precision(rule.threshold)});
  return make_system_table("scorecard rule source condition threshold:float8", rows);
}

catalog::View failing_rows_view(NameLookup& names, const std::string& scorecard, const std::string& rule) {
  names.rights().require_administrator("use a scorecard");
  return view_of_failures(rule_named(names.catalog(), scorecard, rule));
}

}  // namespace tenon::engine

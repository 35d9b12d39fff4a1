#include "engine/scoring.h"

#include <fmt/format.h>

#include "core/names.h"
#include "engine/results.h"
#include "sql/text/table_name.h"

namespace tenon::engine {
namespace {

// In a select list, where a condition may use window functions. The line break ends any comment.
std::string verdict_of(const catalog::Rule& rule) { return fmt::format("({}\n) IS TRUE", rule.condition); }

std::vector<std::string> search_path_of(const catalog::Rule& rule) {
  Settings settings;
  settings.set("search_path", rule.search_path);
  return settings.search_path;
}

// Names and paths mean what they did when the rule was made.
plan::Plan bind_for_rule(NameLookup& names, const catalog::Rule& rule, const std::string& sql) {
  Settings settings = names.session().settings;
  settings.search_path = search_path_of(rule);
  try {
    sql::Command command = sql::bind(*parse(sql), {names, settings, rule.base_directory, names.bind_options().context});
    return std::move(std::get<sql::Query>(command).plan);
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

HeldRows run_for_rule(NameLookup& names, const catalog::Rule& rule, const std::string& sql) {
  RunningQuery query(bind_for_rule(names, rule, sql), names.session());
  HeldRows rows{*query.columns()};
  while (const std::optional<Batch> batch = query.next()) rows.batches.push_back(batch->compacted());
  return rows;
}

}  // namespace

void check_rule(NameLookup& names, const catalog::Rule& rule) {
  try {
    const catalog::View view = view_of_failures(rule);
    const plan::Plan counts =
        bind_for_rule(names, rule, fmt::format("SELECT {} FROM {}", verdict_of(rule), sql::table_or_path(rule.source)));
    if (counts.result.size() != 1) throw Error(SqlState::kSyntaxError, "a rule takes one condition");
    // An aggregate passes there, and fails beside the table's columns.
    static_cast<void>(bind_for_rule(names, rule, view.sql));
  } catch (Error& error) {
    if (!error.detail().empty()) throw;
    throw std::move(error).detail("In rule \"{}\" of scorecard \"{}\".", rule.name, rule.scorecard);
  }
}

std::vector<catalog::Score> score_rules(NameLookup& names, std::span<const catalog::Rule> rules) {
  const int64_t started = micros_now();
  std::map<std::tuple<std::string, std::string, std::filesystem::path>, std::vector<size_t>> by_source;
  for (size_t i = 0; i < rules.size(); ++i) {
    check_rule(names, rules[i]);
    by_source[{rules[i].source, rules[i].search_path, rules[i].base_directory}].push_back(i);
  }
  std::vector<catalog::Score> scores(rules.size());
  for (const auto& [source, members] : by_source) {
    std::string counts;
    std::vector<std::string> verdicts;
    for (const size_t i : members) {
      counts += fmt::format(", count(*) FILTER (WHERE \"rule {}\")", i);
      verdicts.push_back(fmt::format("{} AS \"rule {}\"", verdict_of(rules[i]), i));
    }
    const catalog::Rule& first = rules[members[0]];
    const Batch totals = run_for_rule(names, first,
                                      fmt::format("SELECT count(*){} FROM (SELECT {} FROM {})", counts,
                                                  fmt::join(verdicts, ", "), sql::table_or_path(first.source)))
                             .batches.at(0);
    const auto total = [&](size_t column) { return totals.columns[column].data<int64_t>()[0]; };
    for (size_t place = 0; place < members.size(); ++place) {
      const catalog::Rule& rule = rules[members[place]];
      scores[members[place]] = {rule.scorecard, 0, started, rule.name, total(0), total(place + 1), rule.threshold};
    }
  }
  return scores;
}

catalog::View view_of_failures(const catalog::Rule& rule) {
  return {.sql = fmt::format(R"(SELECT * FROM (SELECT *, {} AS "is valid?" FROM {}) WHERE NOT "is valid?")",
                             verdict_of(rule), sql::table_or_path(rule.source)),
          .search_path = search_path_of(rule),
          .base_directory = rule.base_directory};
}

HeldRows first_failing_rows(NameLookup& names, const catalog::Rule& rule, size_t count) {
  return run_for_rule(names, rule,
                      fmt::format("SELECT * FROM failing_rows({}, {}) LIMIT {}", enquote(rule.scorecard, '\''),
                                  enquote(rule.name, '\''), count));
}

}  // namespace tenon::engine

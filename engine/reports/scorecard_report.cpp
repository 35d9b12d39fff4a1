#include "engine/reports/scorecard_report.h"

#include <cmath>

#include "core/display.h"
#include "engine/reports/html.h"
#include "vector/cast.h"

namespace tenon::engine {
namespace {

constexpr size_t kReportedRuns = 20;

std::string moment(int64_t micros, const TimeZone& zone) {
  return to_text(Value::of(TypeId::kTimestampTz, micros - micros % 1'000'000), zone);
}

std::string share_cell(const catalog::Score& score) {
  return fmt::format("<td class=\"number {}\">{}", score.passes() ? "passed" : "failed",
                     score.share() ? percentage(*score.share()) : "no rows");
}

std::string summary_table(std::span<const ReportedRule> rules) {
  std::string html = R"(<table>
<tr><th>rule<th>result<th class="number">valid<th><th class="number">threshold<th class="number">rows)"
                     "<th class=\"number\">failing<th>source<th>condition\n";
  for (const auto& [rule, score, failing] : rules) {
    html += fmt::format(R"(<tr><td>{0}<td class="{1}">{1}{2}<td>{3}<td class="number">{4}<td class="number">{5})"
                        "<td class=\"number\">{6}<td>{7}<td><code>{8}</code></tr>\n",
                        escape_html(rule.name), score.passes() ? "passed" : "failed", share_cell(score),
                        html_bar(score.share().value_or(1)), percentage(score.threshold), display_count(score.rows),
                        display_count(score.rows - score.valid_rows), escape_html(rule.source),
                        escape_html(rule.condition));
  }
  return html + "</table>\n";
}

std::string rows_table(const HeldRows& rows, const TimeZone& zone) {
  const auto style = [](const Type& type) { return type.is_any_number() ? " class=\"number\"" : ""; };
  std::string html = "<table>\n<tr>";
  for (const Column& column : rows.columns)
    html += fmt::format("<th{}>{}", style(column.type), escape_html(column.name));
  for (const Batch& batch : rows.batches) {
    for (size_t row = 0; row < batch.size; ++row) {
      html += "</tr>\n<tr>";
      for (const Vector& column : batch.columns) {
        html += column.is_null(row)
                    ? "<td class=\"null\">NULL"
                    : fmt::format("<td{}>{}", style(column.type()), escape_html(to_text(column.value(row), zone)));
      }
    }
  }
  return html + "</tr>\n</table>\n";
}

std::string history_table(std::span<const ReportedRule> rules, std::span<const catalog::Score> history,
                          const TimeZone& zone) {
  std::map<int64_t, std::map<std::string, const catalog::Score*>, std::greater<>> runs;
  for (const catalog::Score& score : history) {
    if (score.scorecard == rules[0].rule.scorecard) runs[score.run][score.rule] = &score;
  }
  std::string html = "<h2>History</h2>\n<table>\n<tr><th>run<th>started";
  for (const ReportedRule& each : rules) html += "<th class=\"number\">" + escape_html(each.rule.name);
  size_t shown = 0;
  for (const auto& [run, scores] : runs) {
    if (++shown > kReportedRuns) break;
    html += fmt::format("</tr>\n<tr><td>{}<td>{}", run, moment(scores.begin()->second->started, zone));
    for (const ReportedRule& each : rules)
      html += scores.contains(each.rule.name) ? share_cell(*scores.at(each.rule.name)) : "<td>";
  }
  return html + "</tr>\n</table>\n";
}

}  // namespace

std::string percentage(double share) { return fmt::format("{}%", std::floor(share * 1e6 + 1e-6) / 1e4); }

std::string scorecard_report(std::span<const ReportedRule> rules, std::span<const catalog::Score> history,
                             const TimeZone& zone) {
  const auto passed =
      static_cast<size_t>(std::ranges::count_if(rules, [](const auto& each) { return each.score.passes(); }));
  std::string html = fmt::format("<p><span class=\"{}\">{} of {} rules passed</span> at {}.</p>\n",
                                 passed == rules.size() ? "passed" : "failed", passed, rules.size(),
                                 moment(rules[0].score.started, zone));
  html += summary_table(rules) + history_table(rules, history, zone);
  for (const auto& [rule, score, failing] : rules) {
    const auto count = static_cast<size_t>(score.rows - score.valid_rows);
    if (count == 0) continue;
    html += fmt::format("<h2>Failing rows of {}</h2>\n", escape_html(rule.name));
    if (count > kReportedRows)
      html += fmt::format("<p class=\"faint\">The first {} of {}.</p>\n", kReportedRows, display_count(count));
    html += rows_table(failing, zone);
  }
  return html_page("Scorecard " + rules[0].rule.scorecard, html);
}

}  // namespace tenon::engine

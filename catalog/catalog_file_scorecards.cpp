// Scorecards' rules and scores in the catalog's file.
#include "catalog/catalog_file.h"

namespace tenon::catalog {

void CatalogFile::load_rules(Contents& contents) {
  for (connectors::sqlite::Statement row(database_, "SELECT * FROM rules"); row.step();) {
    contents.rules[{row.string(0), row.string(1)}] = {row.string(0),
                                                      row.string(1),
                                                      row.string(2),
                                                      row.string(3),
                                                      row.real(4),
                                                      row.string(5),
                                                      (directory_ / row.text(6)).lexically_normal()};
  }
}

void CatalogFile::save_rules(const Contents& before, const Contents& after) {
  raise_to(kScorecardVersion);
  for (const auto& [key, rule] : before.rules) {
    if (!after.rules.contains(key)) run("DELETE FROM rules WHERE scorecard = ? AND name = ?", key.first, key.second);
  }
  for (const auto& [key, rule] : after.rules) {
    if (const auto old = before.rules.find(key); old != before.rules.end() && old->second == rule) continue;
    run("REPLACE INTO rules VALUES (?, ?, ?, ?, ?, ?, ?)", rule.scorecard, rule.name, rule.source, rule.condition,
        rule.threshold, rule.search_path, rule.base_directory.lexically_relative(directory_).native());
  }
}

void CatalogFile::add_scores(std::span<Score> scores) {
  connectors::sqlite::Statement last(database_, "SELECT max(run) FROM scores WHERE scorecard = ?", scores[0].scorecard);
  last.step();
  const int64_t number = last.integer(0) + 1;
  last.step();
  for (Score& score : scores) {
    score.run = number;
    run("INSERT INTO scores VALUES (?, ?, ?, ?, ?, ?, ?)", score.scorecard, score.run, score.started, score.rule,
        score.rows, score.valid_rows, score.threshold);
  }
}

void CatalogFile::drop_scores(const std::string& scorecard) {
  if (version() >= kScorecardVersion) run("DELETE FROM scores WHERE scorecard = ?", scorecard);
}

std::vector<Score> CatalogFile::load_scores() {
  follow_path();
  std::vector<Score> scores;
  if (version() < kScorecardVersion) return scores;
  for (connectors::sqlite::Statement row(database_, "SELECT * FROM scores ORDER BY scorecard, run, rule"); row.step();)
    scores.push_back(
        {row.string(0), row.integer(1), row.integer(2), row.string(3), row.integer(4), row.integer(5), row.real(6)});
  return scores;
}

}  // namespace tenon::catalog

// Runs a sqllogictest file.
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "tools/suite/comparison.h"
#include "tools/suite/diff.h"
#include "tools/suite/file_run.h"
#include "tools/suite/logic_answer.h"

namespace tenon::tools {
namespace {

using Kind = LogicRecord::Kind;

bool applies(const LogicRecord& record, const Connection& connection) {
  const auto is_named = [&](const std::string& name) { return connection.answers_to(name); };
  return std::none_of(record.skip_if.begin(), record.skip_if.end(), is_named) &&
         std::all_of(record.only_if.begin(), record.only_if.end(), is_named);
}

std::string check_refusal(const LogicRecord& record, const Answer& answer) {
  if (!answer.error) return "expected an error, but the statement succeeded";
  const std::string text = answer.error_text();
  const std::string part = join(record.answer, "\n");
  if (record.error_pattern.empty() && part.empty() && answer.is_breakdown()) return "unexpected error " + text;
  if (!RE2::PartialMatch(text, RE2(record.error_pattern))) return diff(Lines{record.error_pattern}, Lines{text});
  return text.find(part) == std::string::npos ? diff(record.answer, Lines{text}) : "";
}

// A blank line would end the record.
Lines with_blanks_quoted(Lines lines) {
  for (std::string& line : lines) {
    if (is_blank(line)) line = fmt::format("'{}'", line);
  }
  return lines;
}

bool is_written_answer(const LogicRecord& record, const Answer& answer, const Lines& values) {
  if (is_hashed(record.answer)) return record.answer[0] == hash_line(values);
  if (record.answer == with_blanks_quoted(values)) return true;
  const auto comparable = [&](Lines lines) {
    if (record.sort != SortMode::kNone) std::sort(lines.begin(), lines.end());
    return lines;
  };
  const auto matches = [&](AnswerStyle style) {
    return comparable(with_blanks_quoted(render_answer(answer, record, style))) == comparable(record.answer);
  };
  return matches(AnswerStyle::kRows) || matches(AnswerStyle::kPrintedRows);
}

class LogicFile {
 public:
  explicit LogicFile(const FileRun& run) : run_(run), file_(read_text_file(run.path)) {}

  bool run() {
    for (const LogicRecord& record : parse_logic_records(file_.lines)) {
      const bool on_subject = applies(record, run_.subject);
      const bool on_reference = run_.reference != nullptr && applies(record, *run_.reference);
      if (record.kind == Kind::kHalt) {
        if (on_subject) break;
      } else if (record.kind == Kind::kHashThreshold) {
        if (on_subject) hash_threshold_ = record.hash_threshold;
      } else if (on_subject && on_reference) {
        run_.report({record.line, record.sql, compare(record)});
      } else if (on_subject || (on_reference && record.kind == Kind::kStatement)) {
        Connection& connection = on_subject ? run_.subject : *run_.reference;
        run_.report({record.line, record.sql, check(record, connection.run(record.sql))});
      }
    }
    if (copied_ == 0) return false;
    copy_up_to(file_.lines.size());
    replace_text_file(run_.path, {rewritten_, file_.line_end});
    return true;
  }

 private:
  std::string compare(const LogicRecord& record) {
    Answer ours = run_.subject.run(record.sql);
    Answer theirs = run_.reference->run(record.sql);
    if (record.kind != Kind::kQuery || ours.error) {
      if (std::string failure = check(record, ours); !failure.empty()) return failure;
      if (ours.error && !theirs.error) return "expected an error, but the other database accepted the statement";
      ours = {.error = ours.error};
      theirs = {.error = theirs.error};
    }
    const bool ordered = record.sort == SortMode::kNone && has_outer_order(record.sql);
    return compare_answers(std::move(ours), std::move(theirs), ordered);
  }

  std::string check(const LogicRecord& record, const Answer& answer) {
    if (record.kind == Kind::kError) return check_refusal(record, answer);
    if (answer.error) return "unexpected error " + answer.error_text();
    if (record.kind == Kind::kStatement) return "";
    if (answer.width() != record.types.size()) {
      return fmt::format("expected {} columns, but there are {}", record.types.size(), answer.width());
    }
    const Lines values = render_answer(answer, record, AnswerStyle::kValues);
    if ((record.has_answer || record.label.empty()) && !is_written_answer(record, answer, values)) {
      const Lines actual = as_written(record, answer, values);
      if (!run_.rewrite) return diff(record.answer, actual);
      rewrite(record, actual);
    }
    return record.label.empty() ? "" : check_label(record, answer, values);
  }

  // Queries that share a label must give the same values.
  std::string check_label(const LogicRecord& record, const Answer& answer, const Lines& values) {
    // The values alone would take any two letters outside ASCII for the same.
    const Lines rows = record.has_answer ? values : render_answer(answer, record, AnswerStyle::kRows);
    const auto& [line, first] =
        labels_.try_emplace(record.label, Labelled{record.line, {values, rows, record.has_answer}}).first->second;
    const bool by_values = record.has_answer || first.has_answer;
    const Lines& expected = by_values ? first.values : first.rows;
    const Lines& actual = by_values ? values : rows;
    if (expected == actual) return "";
    return diff(expected, actual, fmt::format("--- {}, at line {}\n+++ actual", record.label, line));
  }

  // The answer in the style that the record, or else its file, already has.
  [[nodiscard]] Lines as_written(const LogicRecord& record, const Answer& answer, const Lines& values) const {
    const bool has_rows = std::any_of(record.answer.begin(), record.answer.end(),
                                      [](const std::string& line) { return line.find('\t') != std::string::npos; });
    const bool is_long = hash_threshold_ > 0 && values.size() > hash_threshold_;
    if (is_hashed(record.answer) || (is_long && (run_.rewrite || record.answer.empty()))) return {hash_line(values)};
    const bool has_values = !has_rows && (hash_threshold_ > 0 || (record.types.size() > 1 && !record.answer.empty()));
    return with_blanks_quoted(has_values ? values : render_answer(answer, record, AnswerStyle::kRows));
  }

  void rewrite(const LogicRecord& record, const Lines& answer) {
    copy_up_to(record.end - record.answer.size());
    if (!record.has_answer) rewritten_.emplace_back("----");
    rewritten_.insert(rewritten_.end(), answer.begin(), answer.end());
    copied_ = record.end;
  }

  void copy_up_to(size_t end) {
    rewritten_.insert(rewritten_.end(), file_.lines.begin() + copied_, file_.lines.begin() + end);
  }

  struct Renderings {
    Lines values;
    Lines rows;
    bool has_answer;
  };
  using Labelled = std::pair<size_t, Renderings>;

  const FileRun& run_;
  TextFile file_;
  size_t hash_threshold_ = 0;
  std::map<std::string, Labelled> labels_;
  Lines rewritten_;  // stands for the first `copied_` lines
  size_t copied_ = 0;
};

}  // namespace

bool run_logic_file(const FileRun& run) { return LogicFile(run).run(); }

}  // namespace tenon::tools

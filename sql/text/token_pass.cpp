#include "sql/text/token_pass.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/names.h"
#include "sql/text/protobuf.h"

#define TOKEN(name) PG_QUERY__TOKEN__##name

namespace tenon::sql {
namespace {

using ScanToken = PgQuery__ScanToken;
constexpr size_t kLongestName = 63;
constexpr std::string_view kLongNamePrefix = "\x01long";

template <typename... Kinds>
bool is_any(const ScanToken* token, Kinds... kinds) {
  return token != nullptr && ((static_cast<int>(token->token) == static_cast<int>(kinds)) || ...);
}

bool is_comment(const ScanToken* token) { return is_any(token, TOKEN(C_COMMENT), TOKEN(SQL_COMMENT)); }

bool is_set_operator(const ScanToken* token) { return is_any(token, TOKEN(UNION), TOKEN(INTERSECT), TOKEN(EXCEPT)); }

bool ends_from_clause(const ScanToken* token) {
  return is_set_operator(token) ||
         is_any(token, TOKEN(WHERE), TOKEN(GROUP_P), TOKEN(HAVING), TOKEN(WINDOW), TOKEN(ORDER), TOKEN(LIMIT),
                TOKEN(OFFSET), TOKEN(FETCH), TOKEN(FOR), TOKEN(RETURNING));
}

bool starts_alias(const ScanToken* token) {
  return is_any(token, TOKEN(AS), TOKEN(IDENT), TOKEN(UIDENT)) ||
         (token != nullptr && (token->keyword_kind == PG_QUERY__KEYWORD_KIND__UNRESERVED_KEYWORD ||
                               token->keyword_kind == PG_QUERY__KEYWORD_KIND__COL_NAME_KEYWORD));
}

// An upper bound on the depth of the parse tree. Operators, joins and set operations nest; lists, AND and OR do not.
class DepthGauge {
 public:
  void see(const ScanToken* token) {
    if (is_any(token, '(', '[', TOKEN(CASE))) {
      levels_.emplace_back();
      if (levels_.size() > kMaxDepth) throw too_deep().at(token->start);
      return;
    }
    if (is_any(token, ')', ']', TOKEN(END_P)) && levels_.size() > 1) {
      const size_t inner = levels_.back().depth() + 1;
      levels_.pop_back();
      levels_.back().deepest_in_run = std::max(levels_.back().deepest_in_run, inner);
    } else if (is_set_operator(token) ||
               is_any(token, TOKEN(JOIN), ',', TOKEN(AND), TOKEN(OR), TOKEN(WHEN), TOKEN(THEN), TOKEN(ELSE))) {
      Level& level = levels_.back();
      level = {level.links + (is_set_operator(token) || is_any(token, TOKEN(JOIN)) ? 1 : 0), level.deepest_run()};
    } else if (!is_any(token, TOKEN(IDENT), TOKEN(ICONST), TOKEN(FCONST), TOKEN(SCONST), TOKEN(PARAM), '.')) {
      ++levels_.back().run;
    }
    deepest_ = std::max(deepest_, levels_.back().depth());
    if (deepest_ > kMaxDepth) throw too_deep().at(token->start);
  }

  [[nodiscard]] size_t deepest() const { return deepest_; }

 private:
  struct Level {
    size_t links = 0;
    size_t deepest_ended_run = 0;
    size_t run = 0;
    size_t deepest_in_run = 0;

    [[nodiscard]] size_t deepest_run() const { return std::max(deepest_ended_run, run + deepest_in_run); }
    [[nodiscard]] size_t depth() const { return links + deepest_run(); }
  };
  std::vector<Level> levels_{1};
  size_t deepest_ = 0;
};

class TokenPass {
 public:
  explicit TokenPass(const std::string& original) : original_(original) {}

  GrammarText run(std::span<ScanToken* const> tokens) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      count_work();
      const ScanToken* token = tokens[i];
      if (is_comment(token)) {
        lift_comment(token);
        continue;
      }
      size_t next = i + 1;
      while (next < tokens.size() && is_comment(tokens[next])) ++next;
      depth_.see(token);
      const ScanToken* following = next < tokens.size() ? tokens[next] : nullptr;
      rewrite_name(token, following);
      follow_tables(token, following);
      previous_ = token;
    }
    copy_to(static_cast<int>(original_.size()));
    result_.depth = depth_.deepest();
    if (!has_hints_) result_.selects.clear();
    return std::move(result_);
  }

 private:
  struct Bracket {
    bool is_table = false;  // it opened in a table's place
    bool is_first = false;  // and straight after another such
    bool is_query = false;
    bool has_verb = false;  // a FROM here starts a FROM clause, unlike that of extract()
    bool in_from = false;
    bool awaits_type = false;  // it is that of try_cast, before its AS
    bool is_merge = false;     // before its USING
  };

  [[nodiscard]] std::string_view text_of(const ScanToken* token) const {
    return std::string_view(original_).substr(token->start, token->end - token->start);
  }
  [[nodiscard]] int offset_of(int original) const { return static_cast<int>(result_.text.size()) + original - copied_; }
  void copy_to(int end) {
    result_.text.append(original_, copied_, end - copied_);
    copied_ = end;
  }
  void replace(int start, int end, std::string_view text) {
    copy_to(start);
    result_.text += text;
    copied_ = end;
    result_.shifts.push_back({static_cast<int>(result_.text.size()), end});
  }

  [[nodiscard]] bool is_try_cast(const ScanToken* token) const {
    return is_any(token, TOKEN(IDENT)) && equal_ignoring_case(text_of(token), "try_cast");
  }

  void lift_comment(const ScanToken* token) {
    const std::string_view text = text_of(token);
    if (text.starts_with("/*+")) {
      if (!is_any(previous_, TOKEN(SELECT)) || result_.selects.back().hints_offset >= 0) {
        throw Error(SqlState::kSyntaxError, "hints belong in one comment straight after SELECT").at(token->start);
      }
      result_.selects.back().hints = text.substr(3, text.size() - 5);
      result_.selects.back().hints_offset = offset_of(token->start) + 3;
      has_hints_ = true;
    }
    replace(token->start, token->end, std::string(text.size(), ' '));
  }

  void rewrite_name(const ScanToken* token, const ScanToken* next) {
    if (is_any(token, TOKEN(Op)) && text_of(token).find('`') != std::string_view::npos) {
      throw Error(SqlState::kSyntaxError, "syntax error at or near \"`\"")
          .hint("Quote a name with double quotes: \"name\".")
          .at(token->start);
    }
    if (token->keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD &&
        is_any(next, TOKEN(EQUALS_GREATER), TOKEN(COLON_EQUALS))) {
      return replace(token->start, token->end, enquote(ascii_lower(text_of(token)), '"'));
    }
    if (!is_any(token, TOKEN(IDENT))) return;
    const std::string_view text = text_of(token);
    if (is_any(previous_, TOKEN(SELECT), TOKEN(DISTINCT)) && equal_ignoring_case(text, "top")) {
      result_.dialect_advice = "Write LIMIT n at the end of the query in place of TOP n.";
    }
    if (is_try_cast(token) && is_any(next, '(')) return replace(token->start, token->end, "CAST(try_cast");
    if (text.size() <= kLongestName) return;
    std::string name = text[0] == '"' ? "" : ascii_lower(text);
    for (size_t i = 1; text[0] == '"' && i + 1 < text.size(); i += text[i] == '"' ? 2 : 1) name += text[i];
    replace(token->start, token->end, fmt::format("\"{}{}\"", kLongNamePrefix, result_.long_names.size()));
    result_.long_names.push_back(std::move(name));
  }

  void follow_tables(const ScanToken* token, const ScanToken* next) {
    Bracket& bracket = brackets_.back();
    const bool at_table = std::exchange(at_table_, false);
    if (is_any(token, '(', '[')) {
      brackets_.push_back({at_table, at_table && is_any(previous_, '('), false, false, at_table,
                           is_any(token, '(') && is_try_cast(previous_)});
      at_table_ = at_table;
    } else if (is_any(token, ')', ']')) {
      close_bracket(token, next);
    } else if (is_any(token, TOKEN(SCONST)) && at_table) {
      replace(token->start, token->start, fmt::format(" \"{}\"(", kPathFunction));
      replace(token->end, token->end, ")");
    } else if (is_any(token, TOKEN(SELECT), TOKEN(VALUES), TOKEN(WITH), TOKEN(TABLE), TOKEN(UPDATE), TOKEN(DELETE_P))) {
      if (is_any(token, TOKEN(SELECT))) result_.selects.push_back({offset_of(token->start)});
      if (!at_table && bracket.in_from) return;
      bracket = {bracket.is_table, bracket.is_first, bracket.is_query || at_table, true, false};
    } else if (is_any(token, TOKEN(FROM))) {
      if (bracket.has_verb && !is_any(previous_, TOKEN(DISTINCT))) at_table_ = bracket.in_from = true;
    } else if (is_any(token, TOKEN(INTO)) && is_any(previous_, TOKEN(MERGE))) {
      bracket.is_merge = true;
    } else if (is_any(token, TOKEN(USING)) && std::exchange(bracket.is_merge, false)) {
      at_table_ = bracket.in_from = true;
    } else if (ends_from_clause(token) ||
               (is_any(token, TOKEN(MATCHED)) && is_any(previous_, TOKEN(WHEN), TOKEN(NOT))) ||
               (is_any(token, TOKEN(CONFLICT)) && is_any(previous_, TOKEN(ON)))) {
      bracket.in_from = false;
    } else if (is_any(token, TOKEN(AS))) {
      if (std::exchange(bracket.awaits_type, false)) replace(token->start, token->start, ") ");
      if (brackets_.size() == 1 && result_.query_start == 0) result_.query_start = token->end;
    } else {
      at_table_ = (bracket.in_from && is_any(token, ',', TOKEN(JOIN))) ||
                  (at_table && is_any(token, TOKEN(LATERAL_P))) ||
                  (is_any(token, TOKEN(USING)) && bracket.in_from && !is_any(next, '('));
    }
  }

  void close_bracket(const ScanToken* token, const ScanToken* next) {
    if (brackets_.size() == 1) return;
    const Bracket closed = brackets_.back();
    brackets_.pop_back();
    if (!closed.is_table || !closed.is_query) return;
    if (closed.is_first && (is_any(next, ')') || ends_from_clause(next))) {
      brackets_.back().is_query = true;
    } else if (!starts_alias(next)) {
      replace(token->end, token->end, fmt::format(" \"{}\" ", kNoAlias));
    }
  }

  const std::string& original_;
  GrammarText result_;
  int copied_ = 0;
  const ScanToken* previous_ = nullptr;
  DepthGauge depth_;
  std::vector<Bracket> brackets_{1};
  bool at_table_ = false;
  bool has_hints_ = false;
};

}  // namespace

int GrammarText::original_offset(int offset) const {
  const auto after = std::upper_bound(shifts.begin(), shifts.end(), offset,
                                      [](int wanted, const Shift& shift) { return wanted < shift.offset; });
  const int original =
      after == shifts.begin() ? offset : std::prev(after)->original + offset - std::prev(after)->offset;
  return after == shifts.end() ? original : std::min(original, after->original);
}

std::string GrammarText::name(std::string_view parsed) const {
  if (!parsed.starts_with(kLongNamePrefix)) return std::string(parsed);
  const size_t number = std::strtoul(parsed.substr(kLongNamePrefix.size()).data(), nullptr, 10);
  return number < long_names.size() ? long_names[number] : std::string(parsed);
}

const GrammarText::Select* GrammarText::hints_before(int offset) const {
  const auto after = std::upper_bound(selects.begin(), selects.end(), offset,
                                      [](int wanted, const Select& select) { return wanted < select.offset; });
  return after == selects.begin() || std::prev(after)->hints_offset < 0 ? nullptr : &*std::prev(after);
}

GrammarText prepare_for_grammar(const std::string& original) {
  const OwnedResult scanned(pg_query_scan(original.c_str()), pg_query_free_scan_result);
  if (scanned.error != nullptr) {
    throw Error(SqlState::kSyntaxError, "{}", scanned.error->message).at(byte_offset(*scanned.error, original));
  }
  MessageArena arena;
  const PgQuery__ScanResult& result = arena.unpack(pg_query__scan_result__unpack, scanned.pbuf);
  return TokenPass(original).run({result.tokens, result.n_tokens});
}

Error too_deep() {
  return Error(SqlState::kStatementTooComplex, "the statement is nested more than {} levels deep", kMaxDepth)
      .hint("Split it with views or WITH, or shorten its chains of operators.");
}

}  // namespace tenon::sql

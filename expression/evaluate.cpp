#include "expression/evaluate.h"

#include <numeric>
#include <unordered_map>

#include "core/error.h"
#include "core/interrupts.h"
#include "core/memory.h"
#include "core/vectorised.h"
#include "expression/json/field_chain.h"
#include "vector/selection.h"

namespace tenon::expression {
namespace {

constexpr size_t kWorkOfNode = 64;

// Some rows of a batch. Branches of CASE, COALESCE, AND and OR see only the rows that reach them, so that one which
// would fail on the others does not.
struct Frame {
  const Batch& batch;
  const Selection* rows;  // null for all
  Memos* memos;

  [[nodiscard]] size_t size() const { return rows != nullptr ? rows->size() : batch.size; }
};

Vector evaluate(const Expr& expr, const Frame& frame);

Selection every_row(size_t size) {
  Selection rows(size);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

// `expr` for the rows at `positions` within the frame.
Vector evaluate_at(const Expr& expr, const Frame& frame, const Selection& positions) {
  if (positions.size() == frame.size()) return evaluate(expr, frame);
  if (frame.rows == nullptr) return evaluate(expr, Frame{frame.batch, &positions, frame.memos});
  Selection rows(positions.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = (*frame.rows)[positions[i]];
  return evaluate(expr, Frame{frame.batch, &rows, frame.memos});
}

template <typename Test>
void keep_if(Selection& positions, Test test) {
  size_t kept = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    positions[kept] = positions[i];
    kept += test(i) ? 1 : 0;
  }
  positions.resize(kept);
}

// A row is decided once some part is `decisive`.
void add_part(const uint8_t* values, const uint8_t* nulls, uint8_t decisive, size_t size, uint8_t* __restrict decided) {
  if (nulls != nullptr) {
    for (size_t i = 0; i < size; ++i) decided[i] |= (values[i] ^ decisive ^ 1) & (nulls[i] ^ 1);
  } else {
    for (size_t i = 0; i < size; ++i) decided[i] |= values[i] ^ decisive ^ 1;
  }
}

Selection true_rows(const Vector& flags, size_t size) {
  const auto* values = flags.data<uint8_t>();
  const uint8_t* nulls = flags.nulls();
  if (nulls == nullptr) return rows_flagged({values, size});
  std::vector<uint8_t> known(size);
  vectorised<add_part>(values, nulls, 1, size, known.data());
  return rows_flagged(known);
}

void keep_true(Selection& positions, const Vector& flags) {
  Selection kept = true_rows(flags, positions.size());
  for (uint32_t& row : kept) row = positions[row];
  positions = std::move(kept);
}

// Whether it takes less to compute it for every row than to list those that reach it.
bool is_quick(const Expr& expr) {
  constexpr size_t kMostParts = 64;
  if (expr.can_fail || expr.is_volatile || expr.node_count > kMostParts || expr.kind == Kind::kParameter) return false;
  const FunctionId id = expr.function_id();
  const bool is_test = id >= FunctionId::kEqual && id <= FunctionId::kNot && !expr.args[0]->type.has_key();
  const bool is_widening = id == FunctionId::kCast && expr.type.is_number() && expr.args[0]->type.is_number();
  return (expr.kind != Kind::kCall || is_test || is_widening) &&
         std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return is_quick(*arg); });
}

void settle_parts(uint8_t decisive, size_t size, uint8_t* __restrict decided, uint8_t* __restrict nulls) {
  if (nulls != nullptr) {
    for (size_t i = 0; i < size; ++i) nulls[i] &= decided[i] ^ 1;
  }
  for (size_t i = 0; i < size; ++i) decided[i] ^= decisive ^ 1;
}

Vector evaluate_all_parts(const Expr& expr, const Frame& frame) {
  const uint8_t decisive = expr.kind == Kind::kOr ? 1 : 0;
  Vector result(TypeId::kBoolean, frame.size());
  auto* decided = result.mutable_data<uint8_t>();
  std::fill_n(decided, frame.size(), 0);
  for (const ExprPtr& arg : expr.args) {
    const Vector flags = evaluate(*arg, frame);
    vectorised<add_part>(flags.data<uint8_t>(), flags.nulls(), decisive, frame.size(), decided);
    result.add_nulls_of(flags);
  }
  vectorised<settle_parts>(decisive, frame.size(), decided,
                           result.nulls() != nullptr ? result.mutable_nulls() : nullptr);
  return result;
}

template <typename T>
void copy_where(const uint8_t* flags, const T* values, size_t size, T* __restrict results) {
  for (size_t i = 0; i < size; ++i) {
    const T value = values[i];
    const T before = results[i];
    results[i] = flags[i] != 0 ? value : before;
  }
}

// Each earlier branch overwrites the later ones.
Vector evaluate_all_branches(const Expr& expr, const Frame& frame) {
  const size_t size = frame.size();
  const size_t step = expr.kind == Kind::kCase ? 2 : 1;
  Vector result = evaluate(*expr.args.back(), frame).compacted();
  std::vector<uint8_t> chosen(size);
  const std::vector<uint8_t> no_nulls(size);
  for (size_t i = expr.args.size() - 1; i > 0; i -= step) {
    const Vector values = evaluate(*expr.args[i - 1], frame);
    std::ranges::fill(chosen, 0);
    if (expr.kind == Kind::kCase) {
      const Vector flags = evaluate(*expr.args[i - 2], frame);
      vectorised<add_part>(flags.data<uint8_t>(), flags.nulls(), 1, size, chosen.data());
    } else {
      vectorised<add_part>(no_nulls.data(), values.nulls(), 0, size, chosen.data());
    }
    visit_width(expr.type.width(), [&]<typename T>() {
      vectorised<copy_where<T>>(chosen.data(), values.data<T>(), size, result.mutable_data<T>());
    });
    if (values.nulls() != nullptr || result.nulls() != nullptr)
      vectorised<copy_where<uint8_t>>(chosen.data(), values.nulls() != nullptr ? values.nulls() : no_nulls.data(), size,
                                      result.mutable_nulls());
  }
  return result;
}

bool is_quick_choice(const Expr& expr) {
  constexpr size_t kMostArguments = 7;
  return expr.type.storage() != Storage::kText && !expr.type.is_float() && expr.type.width() <= sizeof(int64_t) &&
         expr.args.size() <= kMostArguments && is_quick(expr);
}

Vector evaluate_connective(const Expr& expr, const Frame& frame) {
  if (is_quick(expr)) return evaluate_all_parts(expr, frame);
  const uint8_t decisive = expr.kind == Kind::kOr ? 1 : 0;
  Vector result(TypeId::kBoolean, frame.size());
  auto* values = result.mutable_data<uint8_t>();
  std::fill_n(values, frame.size(), 1 - decisive);
  uint8_t* nulls = result.mutable_nulls();
  Selection open = every_row(frame.size());
  for (const ExprPtr& arg : expr.args) {
    if (open.empty()) break;
    const Vector flags = evaluate_at(*arg, frame, open);
    keep_if(open, [&](size_t i) {
      const uint32_t row = open[i];
      const bool null = flags.is_null(i);
      const bool decided = !null && flags.data<uint8_t>()[i] == decisive;
      values[row] = decided ? decisive : 1 - decisive;
      nulls[row] = !decided && (null || nulls[row] != 0);
      return !decided;
    });
  }
  return result;
}

Vector evaluate_case(const Expr& expr, const Frame& frame) {
  if (is_quick_choice(expr)) return evaluate_all_branches(expr, frame);
  Vector result(expr.type, frame.size());
  Selection open = every_row(frame.size());
  for (size_t i = 0; i + 1 < expr.args.size() && !open.empty(); i += 2) {
    const Vector flags = evaluate_at(*expr.args[i], frame, open);
    Selection chosen = open;
    keep_true(chosen, flags);
    if (chosen.empty()) continue;
    result.scatter(evaluate_at(*expr.args[i + 1], frame, chosen), chosen);
    keep_if(open, [&](size_t row) { return flags.is_null(row) || flags.data<uint8_t>()[row] == 0; });
  }
  if (!open.empty()) result.scatter(evaluate_at(*expr.args.back(), frame, open), open);
  return result;
}

Vector evaluate_coalesce(const Expr& expr, const Frame& frame) {
  if (is_quick_choice(expr)) return evaluate_all_branches(expr, frame);
  Vector result(expr.type, frame.size());
  Selection open = every_row(frame.size());
  for (const ExprPtr& arg : expr.args) {
    if (open.empty()) break;
    Vector values = evaluate_at(*arg, frame, open);
    if (values.nulls() == nullptr && open.size() == frame.size()) return values;
    result.scatter(values, open);
    keep_if(open, [&](size_t i) { return values.is_null(i); });
  }
  return result;
}

Vector column_in(const Frame& frame, ColumnId position) {
  const Vector& column = frame.batch.columns[position];
  if (frame.rows == nullptr) return column;
  return column.encoding() == Encoding::kFlat ? column.take(*frame.rows) : column.pick(*frame.rows);
}

bool is_of_dictionary(const Expr& expr, const Frame& frame) {
  if (expr.sole_column >= Expr::kSeveralColumns || expr.is_column() || expr.is_volatile) return false;
  const Vector& column = frame.batch.columns[expr.sole_column];
  // Comparing a number or a time with a constant takes less than looking the answer up.
  const bool is_trivial = expr.type.id == TypeId::kBoolean && expr.node_count <= 7 &&
                          column.type().storage() != Storage::kText && is_quick(expr);
  return column.encoding() == Encoding::kDictionary && !is_trivial;
}

Vector evaluate_by_entries(const Expr& expr, const Frame& frame) {
  const Frame plain{frame.batch, frame.rows, nullptr};
  const Vector dictionary = column_in(frame, expr.sole_column);
  DictionaryMemo& memo = (*frame.memos)[&expr];
  std::optional<Vector> results =
      memo.results_for({&dictionary, 1}, expr.type, MemoryBudget::batch_bytes() / frame.memos->size(),
                       [&](const Selection& rows) { return evaluate_at(expr, plain, rows); });
  return results ? *std::move(results) : evaluate(expr, plain);
}

Vector evaluate_call(const Expr& expr, const Frame& frame) {
  std::vector<Vector> args;
  args.reserve(expr.args.size());
  for (const ExprPtr& arg : expr.args) args.push_back(evaluate(*arg, frame));
  const Function& function = *expr.function;
  if (frame.size() <= 1 || expr.is_volatile || !std::ranges::all_of(args, &Vector::is_constant))
    return function.kernel({args, frame.size(), expr.type, *function.context});
  for (Vector& arg : args) arg = arg.slice(0, 1);
  return function.kernel({args, 1, expr.type, *function.context}).repeated(frame.size());
}

Vector evaluate(const Expr& expr, const Frame& frame) {
  count_work(frame.size() + kWorkOfNode);
  if (frame.memos != nullptr && is_of_dictionary(expr, frame)) return evaluate_by_entries(expr, frame);
  switch (expr.kind) {
    case Kind::kColumn: return column_in(frame, expr.column);
    case Kind::kConstant: return Vector::constant(expr.value, frame.size());
    case Kind::kParameter: throw Error(SqlState::kUndefinedParameter, "parameter ${} has no value", expr.column);
    case Kind::kAnd:
    case Kind::kOr: return evaluate_connective(expr, frame);
    case Kind::kCase: return evaluate_case(expr, frame);
    case Kind::kCoalesce: return evaluate_coalesce(expr, frame);
    case Kind::kCall: break;
  }
  return evaluate_call(expr, frame);
}

// Calls `compute` on the frame of some rows from `first`. `most_rows` is lowered until their texts fit.
template <typename Compute>
auto compute_some(const Batch& batch, size_t first, size_t& most_rows, Memos* memos, Compute compute) {
  constexpr size_t kBatchesOfText = 2;  // parts of an expression take their share too
  for (;;) {
    const size_t count = std::min(most_rows, batch.size - first);
    Selection rows(count < batch.size ? count : 0);
    std::iota(rows.begin(), rows.end(), first);
    try {
      const TextQuota quota(count > 1 ? kBatchesOfText * MemoryBudget::batch_bytes() : TextQuota::kNone);
      return compute(Frame{batch, count < batch.size ? &rows : nullptr, memos});
    } catch (const TextQuota::Exceeded&) {
      most_rows = count / 2;
    }
  }
}

Selection select_in(const Expr& condition, const Frame& frame) {
  if (condition.kind != Kind::kAnd || (condition.sole_column < Expr::kSeveralColumns && is_quick(condition)))
    return true_rows(evaluate(condition, frame), frame.size());
  Selection rows = every_row(frame.size());
  for (const ExprPtr& part : condition.args) {
    if (!rows.empty()) keep_true(rows, evaluate_at(*part, frame, rows));
  }
  return rows;
}

}  // namespace

Batch Evaluation::next_rows(std::span<const ExprPtr> exprs, const Batch& batch, size_t first) {
  // Wide rows may have been the exception.
  if (first == 0 && most_rows_ < batch.size) most_rows_ *= 2;
  return compute_some(batch, first, most_rows_, &memos_, [&](const Frame& frame) {
    Batch result{.size = frame.size()};
    result.columns.reserve(exprs.size());
    for (const ExprPtr& expr : exprs) result.columns.push_back(evaluate(*expr, frame));
    return result;
  });
}

Vector evaluate(const Expr& expr, const Batch& batch, Memos* memos) {
  std::vector<Vector> parts;
  for (size_t done = 0, most_rows = batch.size; done < batch.size; done += parts.back().size()) {
    Vector part =
        compute_some(batch, done, most_rows, memos, [&](const Frame& frame) { return evaluate(expr, frame); });
    if (part.size() == batch.size) return part;
    parts.push_back(std::move(part));
  }
  return Vector::concatenate(expr.type, parts);
}

Batch evaluate_all(const Exprs& exprs, const Batch& batch, Memos* memos) {
  Batch result{.size = batch.size};
  result.columns.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) result.columns.push_back(evaluate(*expr, batch, memos));
  return result;
}

Value evaluate_constant(const Expr& expr) {
  return expr.is_constant() ? expr.value : evaluate(expr, Batch{.size = 1}).value(0);
}

Selection select(const Expr& condition, const Batch& batch, Memos* memos) {
  Selection all;
  for (size_t done = 0, most_rows = batch.size; done < batch.size; done += most_rows) {
    Selection some =
        compute_some(batch, done, most_rows, memos, [&](const Frame& frame) { return select_in(condition, frame); });
    if (most_rows == batch.size) return some;
    for (const uint32_t row : some) all.push_back(done + row);
  }
  return all;
}

Exprs with_positions(const Exprs& exprs, std::span<const ColumnId> layout) {
  std::unordered_map<ColumnId, ColumnId> positions;
  for (size_t i = 0; i < layout.size(); ++i) positions.emplace(layout[i], i);
  const std::function<ExprPtr(const ExprPtr&)> place = [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is_column()) return nullptr;
    const auto found = positions.find(part->column);
    TENON_CHECK(found != positions.end());
    return make_column(found->second, part->type);
  };
  Exprs result;
  result.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) result.push_back(expr ? with_fused_fields(rewrite(expr, place)) : nullptr);
  return result;
}

ExprPtr with_positions(const ExprPtr& expr, std::span<const ColumnId> layout) {
  return with_positions(Exprs{expr}, layout)[0];
}

}  // namespace tenon::expression

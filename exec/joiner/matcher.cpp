#include "exec/joiner/matcher.h"

#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

bool is_wanted(Emit emit, uint8_t state) {
  return emit == Emit::kAll || ((state & kMatched) != 0) == (emit == Emit::kMatched);
}

bool is_identity(Rows rows) {
  uint32_t differences = 0;
  for (uint32_t i = 0; i < rows.size(); ++i) differences |= rows[i] ^ i;
  return differences == 0;
}

}  // namespace

Vector MasterBatch::gather(size_t column, std::span<const MasterRef> rows) const {
  std::array<uint32_t, kBatchRows> numbers;
  for (size_t i = 0; i < rows.size(); ++i) numbers[i] = static_cast<uint32_t>(rows[i] - states_);
  return batch_.columns[column].take({numbers.data(), rows.size()});
}

void Pairs::assign(Rows detail_rows, const MasterRef* masters) {
  size_ = detail_rows.size();
  std::ranges::copy(detail_rows, detail_.begin());
  std::ranges::transform(detail_rows, master_.begin(), [masters](uint32_t row) { return masters[row]; });
}

void Pairs::keep(Rows positions) {
  for (size_t i = 0; i < positions.size(); ++i) {
    detail_[i] = detail_[positions[i]];
    master_[i] = master_[positions[i]];
  }
  size_ = positions.size();
}

Batch Matcher::gather(std::span<const JoinColumn> columns, const Pairs& pairs, const Batch& detail,
                      const MasterRows& master) const {
  Batch repeated{.size = detail.size};
  for (const JoinColumn& column : columns) {
    if (column.side != master_side_) repeated.columns.push_back(detail.columns[column.position]);
  }
  repeated = is_identity(pairs.detail()) ? repeated.slice(0, pairs.size()) : repeated.pick(pairs.detail());
  Batch batch{.size = pairs.size()};
  batch.columns.reserve(columns.size());
  auto next = repeated.columns.begin();
  for (const JoinColumn& column : columns)
    batch.columns.push_back(column.side == master_side_ ? master.gather(column.position, pairs.master())
                                                        : std::move(*next++));
  return batch;
}

void Matcher::record(const Pairs& pairs, Rows positions, uint8_t state, uint8_t* detail_states) const {
  if (detail().emit != Emit::kNone) {
    for (const uint32_t i : positions) detail_states[pairs.detail()[i]] |= state;
  }
  if (master().emit == Emit::kNone) return;
  for (const uint32_t i : positions) {
    MasterRef row = pairs.master()[i];
    // A match is final, so a plain store cannot lose anything that matters.
    if (state == kMatched) {
      if (load_state(row) != kMatched) std::atomic_ref(*row).store(kMatched, std::memory_order_relaxed);
    } else if (load_state(row) == 0) {
      std::atomic_ref(*row).fetch_or(state, std::memory_order_relaxed);
    }
  }
}

Batch Matcher::accept(Pairs& pairs, const Batch& detail, uint8_t* detail_states, const MasterRows& master) const {
  filter(pairs, detail, master);
  return take(pairs, detail, detail_states, master);
}

void Matcher::filter(Pairs& pairs, const Batch& detail, const MasterRows& master) const {
  if (pairs.size() > 0 && spec_.condition) {
    pairs.keep(expression::select(*spec_.condition, gather(spec_.condition_columns, pairs, detail, master)));
  }
}

Batch Matcher::take(Pairs& pairs, const Batch& detail, uint8_t* detail_states, const MasterRows& master) const {
  if (pairs.size() == 0) return {};
  Batch output;
  if (spec_.mark_condition) {
    const Vector flags =
        expression::evaluate(*spec_.mark_condition, gather(spec_.condition_columns, pairs, detail, master));
    Selection matched;
    Selection unknown;
    for (uint32_t i = 0; i < pairs.size(); ++i) {
      if (flags.is_null(i) || flags.data<uint8_t>()[i] != 0) (flags.is_null(i) ? unknown : matched).push_back(i);
    }
    record(pairs, matched, kMatched, detail_states);
    record(pairs, unknown, kMaybeMatched, detail_states);
  } else {
    record(pairs, all_rows(pairs.size()), kMatched, detail_states);
    if (spec_.emits_pairs) output = gather(spec_.output, pairs, detail, master);
  }
  pairs.clear();
  return output;
}

template <typename ReadColumn>
Batch Matcher::alone(size_t side, std::span<const uint8_t> states, ReadColumn read_column) const {
  Batch batch{.size = states.size()};
  if (states.empty()) return batch;
  for (const JoinColumn& column : spec_.output) {
    if (column.side == side) {
      batch.columns.push_back(read_column(column.position));
    } else if (column.side != JoinColumn::kMark) {
      batch.columns.push_back(Vector::all_null(spec_.sides[column.side].types[column.position], batch.size));
    } else {
      const bool compared = spec_.null_aware && right_keys_->any;
      const Vector keys = compared ? read_column(0) : Vector();
      Vector& marks = batch.columns.emplace_back(TypeId::kBoolean, batch.size);
      for (size_t i = 0; i < batch.size; ++i) {
        const bool matched = (states[i] & kMatched) != 0;
        marks.mutable_data<uint8_t>()[i] = matched;
        if (!matched && (states[i] != 0 || (compared && (right_keys_->any_null || keys.is_null(i))))) marks.set_null(i);
      }
    }
  }
  return batch;
}

Batch Matcher::settle_detail(const Batch& detail, Rows rows, const uint8_t* states) const {
  const Emit emit = this->detail().emit;
  if (emit == Emit::kNone) return {};
  Selection wanted(rows.size());
  std::vector<uint8_t> their_states(rows.size());
  size_t count = 0;
  for (const uint32_t row : rows) {
    wanted[count] = row;
    their_states[count] = states[row];
    count += is_wanted(emit, states[row]) ? 1 : 0;
  }
  wanted.resize(count);
  their_states.resize(count);
  return alone(1 - master_side_, their_states, [&](size_t column) { return detail.columns[column].take(wanted); });
}

Batch Matcher::settle_master(std::span<const MasterRef> rows, const MasterRows& master) const {
  const Emit emit = this->master().emit;
  if (emit == Emit::kNone) return {};
  std::vector<MasterRef> wanted(rows.size());
  std::vector<uint8_t> states(rows.size());
  size_t count = 0;
  for (MasterRef row : rows) {
    const uint8_t state = states[count] = load_state(row);
    wanted[count] = row;
    count += is_wanted(emit, state) ? 1 : 0;
  }
  wanted.resize(count);
  states.resize(count);
  return alone(master_side_, states, [&](size_t column) { return master.gather(column, wanted); });
}

Batch Matcher::settle_master(const Batch& batch, uint8_t* states) const {
  if (master().emit == Emit::kNone) return {};
  std::vector<MasterRef> rows(batch.size);
  for (size_t i = 0; i < batch.size; ++i) rows[i] = states + i;
  return settle_master(rows, MasterBatch(batch, states));
}

}  // namespace tenon::exec

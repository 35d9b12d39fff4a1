#include "exec/window/ranking.h"

#include "core/error.h"

namespace tenon::exec::window {
namespace {

using plan::WindowFunction;

// The first buckets take one row more than the rest.
int32_t bucket_of(uint32_t position, uint32_t row_count, int32_t buckets) {
  if (buckets <= 0) throw Error(SqlState::kInvalidArgumentForNtile, "argument of ntile must be greater than zero");
  const uint32_t small_size = row_count / buckets;
  const uint32_t large_count = row_count % buckets;
  const bool in_large = position < large_count * (small_size + 1);
  return static_cast<int32_t>(in_large ? position / (small_size + 1) : (position - large_count) / small_size) + 1;
}

class Distribution final : public Evaluator {
 public:
  explicit Distribution(const CallOnRun& target) : target_(target) {}

  std::optional<Vector> compute(RowRange rows, const Batch& /*batch*/) override {
    return target_.call.kind == WindowFunction::kNtile ? buckets(rows) : fractions(rows);
  }

 private:
  [[nodiscard]] Vector buckets(RowRange rows) const {
    const PagedColumn& counts = *target_.inputs.args[0];
    Vector result(TypeId::kInteger, rows.size());
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      const RowRange partition = target_.run.partitions.around(row);
      if (counts.is_null(partition.begin)) {
        result.set_null(row - rows.begin);
      } else {
        result.mutable_data<int32_t>()[row - rows.begin] =
            bucket_of(row - partition.begin, partition.size(), counts.at<int32_t>(partition.begin));
      }
    }
    return result;
  }

  [[nodiscard]] Vector fractions(RowRange rows) const {
    Vector result(TypeId::kDouble, rows.size());
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      const RowRange partition = target_.run.partitions.around(row);
      const RowRange peers = target_.run.peers.around(row);
      const double size = partition.size();
      result.mutable_data<double>()[row - rows.begin] = target_.call.kind == WindowFunction::kCumeDist
                                                            ? (peers.end - partition.begin) / size
                                                            : (peers.begin - partition.begin) / std::max(size - 1, 1.0);
    }
    return result;
  }

  CallOnRun target_;
};

}  // namespace

bool RankCounter::handles(WindowFunction kind) {
  return kind == WindowFunction::kRowNumber || kind == WindowFunction::kRank || kind == WindowFunction::kDenseRank;
}

Vector RankCounter::count(std::span<const Boundary> boundaries) {
  Vector result(TypeId::kBigint, boundaries.size());
  auto* values = result.mutable_data<int64_t>();
  int64_t row_number = row_number_;
  int64_t rank = rank_;
  for (const Boundary boundary : boundaries) {
    if (boundary == Boundary::kPartition) row_number = rank = 0;
    ++row_number;
    if (boundary != Boundary::kNone) rank = kind_ == WindowFunction::kDenseRank ? rank + 1 : row_number;
    *values++ = kind_ == WindowFunction::kRowNumber ? row_number : rank;
  }
  row_number_ = row_number;
  rank_ = rank;
  return result;
}

std::unique_ptr<Evaluator> make_distribution(const CallOnRun& target) { return std::make_unique<Distribution>(target); }

}  // namespace tenon::exec::window

#include "tools/suite/diff.h"

#include <algorithm>
#include <dtl/dtl.hpp>
#include <utility>
#include <vector>

namespace tenon::tools {
namespace {

constexpr size_t kContext = 3;
constexpr size_t kMostCompared = 1000;
constexpr size_t kMostShown = 60;

}  // namespace

std::string diff(std::span<const std::string> expected, std::span<const std::string> actual, std::string_view heading) {
  const size_t alike =
      std::mismatch(expected.begin(), expected.end(), actual.begin(), actual.end()).first - expected.begin();
  const size_t start = alike - std::min(alike, kContext);
  const auto window = [&](std::span<const std::string> lines) {
    return std::vector<std::string_view>(lines.begin() + start,
                                         lines.begin() + std::min(lines.size(), start + kMostCompared));
  };
  dtl::Diff<std::string_view> edits(window(expected), window(actual));
  edits.compose();
  const auto steps = edits.getSes().getSequence();
  const auto is_change = [](const auto& step) { return step.second.type != dtl::SES_COMMON; };

  std::string text(heading);
  bool skipping = start > 0;
  for (size_t i = 0, shown = 0; i < steps.size(); ++i) {
    const auto from = steps.begin() + (i - std::min(i, kContext));
    if (shown == kMostShown ||
        std::none_of(from, steps.begin() + std::min(steps.size(), i + kContext + 1), is_change)) {
      skipping = true;
      continue;
    }
    if (std::exchange(skipping, false)) text += "\n  ...";
    text += !is_change(steps[i]) ? "\n  " : steps[i].second.type == dtl::SES_ADD ? "\n+ " : "\n- ";
    text += steps[i].first;
    ++shown;
  }
  return skipping ? text + "\n  ..." : text;
}

}  // namespace tenon::tools

#include "formats/json/shapes.h"

#include <utility>

namespace tenon::connectors::json {
namespace {

constexpr size_t kMostStates = 2048;
constexpr size_t kMostSteps = 4;
constexpr int64_t kCostOfMiss = 4;

constexpr auto kStartsScalar = [] {
  std::array<bool, 256> starts{};
  for (const char c : std::string_view("\"-0123456789tfnNI")) starts[static_cast<uint8_t>(c)] = true;
  return starts;
}();

bool starts_scalar(char c) { return kStartsScalar[static_cast<uint8_t>(c)]; }

}  // namespace

uint32_t Shapes::add_start() {
  steps_.emplace_back();
  return static_cast<uint32_t>(steps_.size() - 1);
}

inline const char* Shapes::follow(Walker& walker, const char* at, uint32_t state) const {
  while (true) {
    const Step* step = steps_[state].data();
    const Step* const end = step + steps_[state].size();
    while (step < end && !(step->lead.is_at(at) && (step->next == kEnd || starts_scalar(at[step->lead.size()]))))
      ++step;
    if (step == end) return nullptr;
    walker.has_loose_nesting |= step->is_loose;
    at += step->lead.size();
    if ((state = step->next) == kEnd) return at;
    ValueClass ignored{};
    if ((at = walker.skip_value(at, 2, ignored)) == nullptr) return nullptr;
  }
}

const char* Shapes::skip(Walker& walker, const char* at, uint32_t start) {
  ValueClass ignored{};
  if (credit_ < 0) return walker.skip_value(at, 1, ignored);
  if (const char* end = follow(walker, at, start)) return ++credit_, end;
  credit_ -= kCostOfMiss;
  const bool was_loose = std::exchange(walker.has_loose_nesting, false);
  const char* end = walker.skip_value(at, 1, ignored);
  if (end != nullptr) learn({at, end}, start, walker.has_loose_nesting);
  walker.has_loose_nesting |= was_loose;
  return end;
}

void Shapes::learn(std::string_view value, uint32_t state, bool is_loose) {
  const char* const end = value.data() + value.size();
  Walker walker(end, false);
  std::string open;
  const auto add_step = [&](std::string_view lead, uint32_t next) {
    const auto is_known = [&](const Step& step) { return step.lead.bytes() == lead; };
    std::vector<Step>& steps = steps_[std::exchange(state, next)];
    if (steps.size() < kMostSteps && std::ranges::none_of(steps, is_known))
      steps.push_back({Lead(lead), next, is_loose});
  };
  const char* lead = value.data();
  for (const char* at = lead; (at = walker.skip_gap(at)) < end;) {
    if (!starts_scalar(*at)) {
      if (*at == '{' || *at == '[') open += *at;
      if (*at == '}' || *at == ']') open.pop_back();
      ++at;
      continue;
    }
    ValueClass ignored{};
    const char* scalar = std::exchange(at, walker.skip_value(at, 2, ignored));
    if (*walker.skip_gap(at) == ':') continue;
    if (steps_.size() >= kMostStates || std::cmp_greater(scalar - lead, Lead::kLongest)) return;
    const auto [known, is_new] = states_.try_emplace({open, std::string(lead, scalar)}, steps_.size());
    if (is_new) steps_.emplace_back();
    add_step({std::exchange(lead, at), scalar}, known->second);
  }
  add_step({lead, end}, kEnd);
}

}  // namespace tenon::connectors::json

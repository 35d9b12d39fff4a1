#include "types/patterns/compile.h"

#include "core/charge.h"
#include "core/deferred_refusal.h"
#include "core/error.h"
#include "core/memory.h"

namespace tenon {

// RE2 leaks if an allocation fails inside it, so none is refused there, and it has a limit of its own.
std::unique_ptr<const RE2> compile_regex(const std::string& text, bool finds_longest) {
  constexpr size_t kForEachByte = 100;  // of a pattern, while it is parsed
  if (text.size() > kKilobyte) Charge("a regular expression").resize(kForEachByte * text.size());
  const DeferredRefusal deferred;
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(static_cast<int64_t>(std::clamp(MemoryBudget::limit() / 16, 2 * kMegabyte, 8 * kMegabyte)));
  options.set_longest_match(finds_longest);
  auto compiled = std::make_unique<const RE2>(text, options);
  if (compiled->ok()) return compiled;
  throw Error(SqlState::kInvalidRegularExpression, "invalid regular expression: {}",
              compiled->error().substr(0, compiled->error().find(": ")));
}

}  // namespace tenon

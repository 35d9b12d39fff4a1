// The operator ||.
#include "expression/families.h"
#include "expression/kernels.h"

namespace tenon::expression {

void add_concatenation(Registry& registry) {
  using enum TypeId;
  const Kernel kernel = [](const Call& call) {
    std::string joined;
    return map_rows<std::string_view, std::string_view, std::string_view>(
        call, [&](std::string_view a, std::string_view b) -> std::string_view { return joined.assign(a).append(b); });
  };
  const auto as_texts = [](Binding& binding) { binding.types = {kText, kText}; };
  const Traits traits{.can_fail = false};
  registry.add("||", "joins two texts, or a text and any other value",
               {{{kText, kText}, kText, kernel, nullptr, nullptr, traits},
                {{kBytea, kBytea}, kBytea, kernel, nullptr, nullptr, traits},
                {{kText, kAny}, kText, kernel, nullptr, as_texts, traits},
                {{kAny, kText}, kText, kernel, nullptr, as_texts, traits}});
}

}  // namespace tenon::expression

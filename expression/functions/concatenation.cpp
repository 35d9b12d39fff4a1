// The operator ||.
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/kernels.h"

namespace tenon::expression {

void add_concatenation(Registry& registry) {
  using enum TypeId;
  const Kernel kernel = [](const Call& call) {
    Vector result(call.result, call.size);
    for (const Vector& arg : call.args) result.add_nulls_of(arg);
    for (size_t row = 0; row < call.size; ++row) {
      const std::string_view a = result.is_null(row) ? "" : call.args[0].data<Text>()[row].view();
      const std::string_view b = result.is_null(row) ? "" : call.args[1].data<Text>()[row].view();
      const size_t size = a.size() + b.size();
      check_text_size(size);
      std::array<char, Text::kInlineSize> inline_bytes;
      char* bytes = size > Text::kInlineSize ? result.allocate_text(size) : inline_bytes.data();
      std::ranges::copy(b, std::ranges::copy(a, bytes).out);
      result.mutable_data<Text>()[row] = Text({bytes, size});
    }
    return result;
  };
  const auto as_texts = [](Binding& binding) { binding.types = {kText, kText}; };
  const Traits traits{.can_fail = false};
  const auto of_text = [](Overload overload) { return with_id(FunctionId::kConcatenate, std::move(overload)); };
  registry.add("||", "joins two texts, or a text and any other value",
               {of_text({{kText, kText}, kText, kernel, nullptr, nullptr, traits}),
                {{kBytea, kBytea}, kBytea, kernel, nullptr, nullptr, traits},
                of_text({{kText, kAny}, kText, kernel, nullptr, as_texts, traits}),
                of_text({{kAny, kText}, kText, kernel, nullptr, as_texts, traits})});
}

}  // namespace tenon::expression

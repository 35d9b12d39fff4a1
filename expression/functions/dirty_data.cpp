// Functions that find and match misspelt values.
#include <numeric>

#include "core/names.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/functions/trigrams.h"
#include "expression/try_cast.h"
#include "types/collations/collation.h"

namespace tenon::expression {
namespace {

using enum TypeId;

int32_t edit_distance(const Arguments& args) {
  const std::u32string from = edited_characters(args.text(0));
  const std::u32string to = edited_characters(args.text(1));
  const int64_t insertion = args.integer(2, 1);
  const int64_t deletion = args.integer(3, 1);
  const int64_t change = args.integer(4, 1);
  count_work(from.size() * to.size());
  std::vector<int64_t> costs(to.size() + 1);
  for (size_t j = 0; j <= to.size(); ++j) costs[j] = static_cast<int64_t>(j) * insertion;
  for (const char32_t own : from) {
    int64_t diagonal = std::exchange(costs[0], costs[0] + deletion);
    for (size_t j = 1; j <= to.size(); ++j) {
      diagonal = std::exchange(costs[j], std::min({costs[j] + deletion, costs[j - 1] + insertion,
                                                   diagonal + (own == to[j - 1] ? 0 : change)}));
    }
  }
  return static_cast<int32_t>(costs.back());
}

float trigram_similarity(std::string_view a, std::string_view b) {
  const std::array trigrams{word_trigrams(a), word_trigrams(b)};
  std::vector<uint64_t> shared;
  std::ranges::set_intersection(trigrams[0], trigrams[1], std::back_inserter(shared));
  const size_t all = trigrams[0].size() + trigrams[1].size() - shared.size();
  return all == 0 ? 0 : static_cast<float>(shared.size()) / static_cast<float>(all);
}

// As 'numeric(9,2)' or 'integer[]'.
Type type_written_as(std::string_view written) {
  std::string name = ascii_lower(trim_blanks(written));
  if (name.ends_with("[]")) return Type::array_of(type_written_as(name.substr(0, name.find('['))));
  std::vector<int> modifiers;
  if (const size_t open = name.find('('); open != std::string::npos) {
    std::string_view rest = std::string_view(name).substr(open + 1);
    for (int64_t number = 0; !rest.empty() && rest[0] != ')'; take_char(rest, ',')) {
      if (parse_integer(take_while(rest, [](char c) { return c != ',' && c != ')'; }), number) != Parsed::kOk)
        throw Error(SqlState::kSyntaxError, "type modifiers must be whole numbers");
      modifiers.push_back(static_cast<int>(std::clamp<int64_t>(number, INT32_MIN, INT32_MAX)));
    }
    take_char(rest, ')');
    name = std::string(trim_blanks(name.substr(0, open))).append(rest);
  }
  if (const std::optional<Type> type = type_from_name(name == "float" ? "float8" : name, modifiers)) return *type;
  throw Error(SqlState::kUndefinedObject, "type \"{}\" does not exist", shown_text(written));
}

void refine_input_test(Binding& binding) {
  const std::optional<std::string> name = constant_text(binding, 1);
  if (!name) throw not_supported("pg_input_is_valid with a type that is not a constant");
  binding.kernel = [type = type_written_as(*name)](const Call& call) {
    const Vector values = try_cast(call.args[0], type, {call.context.zone, false});
    return map_row_numbers(call, [&](size_t row) { return !values.is_null(row); });
  };
}

}  // namespace

void add_dirty_data(Registry& registry) {
  registry.add(
      "levenshtein",
      "the fewest insertions, deletions and changes that make the first into the second; each kind may be given a cost",
      {overload({kText, kText}, kInteger, edit_distance),
       overload({kText, kText, kInteger, kInteger, kInteger}, kInteger, edit_distance)});
  registry.add("similarity", "from 0 to 1: the share of their trigrams that two texts have in common",
               {overload({kText, kText}, kReal, trigram_similarity)});
  registry.add("unaccent", "without accents: `Straße à Łódź` gives `Strasse a Lodz`",
               {overload({kText}, kText, without_accents)});
  registry.add("pg_input_is_valid", "whether a text is a value of the named type",
               {refined({kText, kText}, kBoolean, refine_input_test)});
}

}  // namespace tenon::expression

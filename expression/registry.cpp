#include "expression/registry.h"

#include <algorithm>
#include <cctype>
#include <tuple>

#include "core/error.h"
#include "core/names.h"
#include "expression/arrays/variadic.h"
#include "expression/collations.h"
#include "expression/families.h"
#include "expression/predicates.h"

namespace tenon::expression {
namespace {

bool is_operator(std::string_view name) { return std::ispunct(static_cast<unsigned char>(name[0])) != 0; }

TypeId parameter_of(const Overload& overload, size_t position) {
  return overload.parameters[std::min(position, overload.parameters.size() - 1)];
}

bool is_preferred(TypeId id) {
  return id == TypeId::kDouble || id == TypeId::kText || id == TypeId::kTimestampTz || id == TypeId::kInterval;
}

// Higher is better, field by field, as in "Type Conversion" in PostgreSQL's manual.
struct Fit {
  int same_as_other_operand = 0;
  int exact = 0;
  int preferred = 0;
  int literal_as_basic = 0;  // so that two literals are not taken for a jsonb and its key
  int literal_as_text = 0;
  int literal_as_preferred = 0;
  int specific = 0;

  auto operator<=>(const Fit&) const = default;
};

std::optional<Fit> fit_of(const Overload& overload, const Exprs& args, bool binary_operator) {
  const size_t wanted = overload.parameters.size();
  if (overload.variadic ? args.size() < wanted : args.size() != wanted) return std::nullopt;
  Fit fit;
  for (size_t i = 0; i < args.size(); ++i) {
    const TypeId parameter = parameter_of(overload, i);
    if (parameter == TypeId::kCollatedText) {
      if (args[i]->type.detail().collation.locale.empty()) return std::nullopt;
      fit.exact += 2;
      continue;
    }
    const TypeId given = args[i]->type.uncollated().id;
    if (parameter == kAny) continue;
    ++fit.specific;
    if (given == TypeId::kUnknown) {
      if (parameter == TypeId::kNumeric && numeric_type_of(*args[i]).id != parameter) return std::nullopt;
      fit.literal_as_basic += Type(parameter).is_basic() ? 1 : 0;
      fit.literal_as_text += parameter == TypeId::kText ? 1 : 0;
      fit.literal_as_preferred += is_preferred(parameter) ? 1 : 0;
      if (binary_operator && parameter == args[1 - i]->type.id && parameter == parameter_of(overload, 1 - i)) {
        fit.same_as_other_operand = 1;
      }
    } else if (given == parameter || (given == TypeId::kVector && parameter == TypeId::kArray) ||
               (given == TypeId::kNumeric && parameter == TypeId::kPlainNumeric)) {
      ++fit.exact;
    } else if (cast_context(given, parameter) == CastContext::kImplicit) {
      fit.preferred += is_preferred(parameter) ? 1 : 0;
    } else {
      return std::nullopt;
    }
  }
  return fit;
}

// PostgreSQL has these, on types that Tenon has. Each lies between two spaces.
constexpr std::string_view kMissingFunctions =
    " convert current_query parse_ident set_config setseed"
    " timeofday to_ascii txid_current unistr ";

Error no_such_function(std::string_view name, const Exprs& args) {
  if ((name == "~~" || name == "!~~") && args[0]->type.id == TypeId::kBytea) return not_supported("LIKE on bytea");
  if (is_operator(name)) return no_such_operator(name, args);
  if (kMissingFunctions.find(fmt::format(" {} ", name)) != std::string_view::npos) {
    return not_supported(fmt::format("function {}", name));
  }
  std::string types;
  for (const ExprPtr& arg : args) types.append(types.empty() ? "" : ", ").append(arg->type.base_name());
  Error error(SqlState::kUndefinedFunction, "function {}({}) does not exist", name, types);
  if (Registry::instance().find(name) != nullptr) {
    return std::move(error).hint("No function of that name takes these types. You might need to add a cast.");
  }
  std::vector<std::string> names;
  for (const auto& [known, entry] : Registry::instance().entries()) {
    if (!entry.summary.empty()) names.push_back(known);
  }
  const std::optional<std::string> nearest = nearest_name(name, names);
  return nearest ? std::move(error).hint("Perhaps you meant {}.", *nearest) : error;
}

std::span<const Overload> registered(std::string_view name) {
  const Entry* entry = Registry::instance().find(name);
  return entry != nullptr ? std::span(entry->overloads) : std::span<const Overload>();
}

// The arguments in the order of the parameters, with defaults for those left out. Nothing if they do not fit.
std::optional<Exprs> arranged(const Overload& overload, const Exprs& args, std::span<const std::string> names) {
  const size_t wanted = overload.parameters.size();
  if (args.size() > wanted) return std::nullopt;
  const size_t unnamed = args.size() - names.size();
  Exprs placed(wanted);
  std::copy_n(args.begin(), unnamed, placed.begin());
  for (size_t i = 0; i < names.size(); ++i) {
    const std::vector<std::string>& known = overload.parameter_names;
    const auto position = static_cast<size_t>(std::ranges::find(known, names[i]) - known.begin());
    if (position >= std::min(known.size(), wanted) || placed[position]) return std::nullopt;
    placed[position] = args[unnamed + i];
  }
  const size_t required = wanted - overload.defaults.size();
  for (size_t i = 0; i < wanted; ++i) {
    if (!placed[i] && i < required) return std::nullopt;
    if (!placed[i]) placed[i] = make_constant(overload.defaults[i - required]);
  }
  return placed;
}

// Leaves `args` as the overload takes them.
const Overload& choose(std::string_view name, std::span<const Overload> overloads, Exprs& args,
                       const CallForm& form = {}) {
  const Overload* best = nullptr;
  Fit best_fit;
  std::optional<Exprs> best_args;
  for (const Overload& overload : overloads) {
    if (form.is_variadic && (!overload.variadic || args.size() != overload.parameters.size())) continue;
    std::optional<Exprs> placed;
    if (!form.names.empty() || !overload.defaults.empty()) {
      placed = arranged(overload, args, form.names);
      if (!placed) continue;
    }
    const std::optional<Fit> fit = fit_of(overload, placed ? *placed : args, is_operator(name) && args.size() == 2);
    if (fit && (best == nullptr || *fit > best_fit))
      std::tie(best, best_fit, best_args) = std::tuple(&overload, *fit, placed);
  }
  if (best == nullptr) throw no_such_function(name, args);
  if (best_args) args = *std::move(best_args);
  return *best;
}

Binding bind_overload(const Overload& overload, const Exprs& args, const ContextPtr& context,
                      const std::optional<Type>& columns = {}) {
  Binding binding{args, {}, overload.result, overload.kernel, overload.accumulator, context, columns};
  for (size_t i = 0; i < args.size(); ++i) {
    const TypeId given = args[i]->type.id;
    const TypeId parameter = parameter_of(overload, i);
    const TypeId any = given == TypeId::kUnknown ? TypeId::kText : given;
    binding.types.push_back(parameter == kAny && any == given ? args[i]->type
                            : parameter == TypeId::kPlainNumeric
                                ? parameter
                                : type_as(*args[i], parameter == kAny ? any : parameter));
  }
  if (overload.refine) overload.refine(binding);
  return binding;
}

Exprs cast_arguments(const Binding& binding) {
  Exprs args;
  for (size_t i = 0; i < binding.args.size(); ++i) {
    args.push_back(make_cast(binding.args[i], binding.types[i], binding.context));
  }
  return args;
}

ExprPtr call_chosen(std::string_view name, const Overload& overload, const Exprs& args, const ContextPtr& context,
                    const std::optional<Type>& columns = {}) {
  const Binding binding = bind_overload(overload, args, context, columns);
  TENON_CHECK(binding.kernel != nullptr);
  auto function = std::make_shared<Function>(
      Function{std::string(name), binding.kernel, overload.traits, context, {}, overload.id});
  return inherit_collation(make_call(std::move(function), binding.result, cast_arguments(binding)), args);
}

}  // namespace

Overload with_names(std::vector<std::string> names, Overload overload, std::vector<Value> defaults) {
  overload.parameter_names = std::move(names);
  overload.defaults = std::move(defaults);
  return overload;
}

Overload with_id(FunctionId id, Overload overload) {
  overload.id = id;
  return overload;
}

std::vector<Overload> with_id(FunctionId id, std::vector<Overload> overloads) {
  for (Overload& overload : overloads) overload.id = id;
  return overloads;
}

Registry::Registry() {
  const auto add_family = [this](std::string family, void (*add_functions)(Registry&)) {
    family_ = std::move(family);
    add_functions(*this);
  };
  add_family("Comparison", add_comparisons);
  add_family("Mathematics", add_arithmetic);
  add_family("Mathematics", add_rounding);
  add_family("Text", add_concatenation);
  add_family("Patterns", add_like);
  add_family("Aggregates", add_basic_aggregates);
  add_family("Dates and times", add_time_arithmetic);
  add_family("Dates and times", add_time_fields);
  add_family("Dates and times", add_time_truncation);
  add_family("Dates and times", add_time_construction);
  add_family("Dates and times", add_zoned_times);
  add_family("Text", add_substrings);
  add_family("Text", add_text_changes);
  add_family("Text", add_text_formatting);
  add_family("Text", add_encodings);
  add_family("Text", add_unicode);
  add_family("Text", add_bytes);
  add_family("Text", add_digests);
  add_family("Text", add_collated_cases);
  add_family("Dirty data", add_dirty_data);
  add_family("Patterns", add_regexes);
  add_family("Mathematics", add_powers);
  add_family("Mathematics", add_trigonometry);
  add_family("Mathematics", add_divisions);
  add_family("Mathematics", add_bits);
  add_family("Mathematics", add_random);
  add_family("Formatting", add_time_printing);
  add_family("Formatting", add_time_from_text);
  add_family("Formatting", add_number_printing);
  add_family("Formatting", add_number_reading);
  add_family("Arrays", add_arrays);
  add_family("Arrays", add_array_searches);
  add_family("Arrays", add_array_sets);
  add_family("Comparison", add_row_images);
  add_family("Enums", add_enum_functions);
  add_family("Aggregates", add_array_agg);
  add_family("Information", add_information);
  add_family("Aggregates", add_folds);
  add_family("Aggregates", add_string_agg);
  add_family("Aggregates", add_variance);
  add_family("Aggregates", add_regression);
  add_family("Aggregates", add_ordered_sets);
  add_family("JSON", add_json_access);
  add_family("JSON", add_json_making);
  add_family("JSON", add_json_records);
  add_family("JSON", add_jsonb_searches);
  add_family("JSON", add_jsonb_changes);
  add_family("JSON", add_json_paths);
  add_family("Aggregates", add_json_aggregates);
  add_family("Networks", add_networks);
  add_family("Formatting", add_money);
}

const Registry& Registry::instance() {
  static const Registry* const kRegistry = new Registry;  // never destroyed: workers may outlive main
  return *kRegistry;
}

const Entry* Registry::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

void Registry::add(std::string name, std::string summary, std::vector<Overload> overloads, FunctionKind kind) {
  Entry& entry = entries_.try_emplace(std::move(name), Entry{kind, family_, std::move(summary)}).first->second;
  std::move(overloads.begin(), overloads.end(), std::back_inserter(entry.overloads));
}

ExprPtr call_function(std::string_view name, const Exprs& args, const ContextPtr& context, const CallForm& form) {
  if (is_comparison(name) && args.size() == 2) return make_comparison(name, args[0], args[1], context);
  if (name == "||" && args.size() == 2 && (args[0]->type.is_array() || args[1]->type.is_array())) {
    const auto is_element = [](const ExprPtr& arg) {
      return !arg->type.is_array() && arg->type.id != TypeId::kUnknown;
    };
    name = is_element(args[0]) ? "array_prepend" : (is_element(args[1]) ? "array_append" : "array_cat");
  }
  return call_overloaded(name, registered(name), args, context, form);
}

ExprPtr call_overloaded(std::string_view name, std::span<const Overload> overloads, const Exprs& given,
                        const ContextPtr& context, const CallForm& form) {
  Exprs args = given;
  if (form.is_variadic) args.back() = make_column(0, variadic_element(*given.back()));
  const Overload& overload = choose(name, overloads, args, form);
  if (!form.is_variadic) return call_chosen(name, overload, args, context, form.columns);
  const auto bind = [name = std::string(name), overload, context](const Exprs& spread) {
    return call_chosen(name, overload, spread, context);
  };
  return make_variadic_call(name, bind, given, context);
}

BoundAggregate call_aggregate(std::string_view name, const Exprs& given, const ContextPtr& context) {
  Exprs args = given;
  const Overload& overload = choose(name, registered(name), args);
  const Binding binding = bind_overload(overload, args, context);
  TENON_CHECK(binding.accumulator != nullptr);
  return {std::string(name), cast_arguments(binding), binding.result, binding.accumulator, overload.id};
}

}  // namespace tenon::expression

// The operators and functions that apply a jsonpath to a jsonb.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/json_path/evaluator.h"
#include "types/arrays/array.h"

namespace tenon::expression {
namespace {

using PathInput = PathEvaluator::Input;

std::optional<bool> path_exists(PathEvaluator& path, const PathInput& input) {
  const PathEvaluator::Outcome outcome = path.run(input, nullptr);
  return outcome == PathEvaluator::Outcome::kFailed ? std::nullopt
                                                    : std::optional(outcome == PathEvaluator::Outcome::kFound);
}

PathItems items_of(PathEvaluator& path, const PathInput& input) {
  PathItems items;
  path.run(input, &items);
  return items;
}

std::optional<bool> path_match(PathEvaluator& path, const PathInput& input) {
  const PathItems items = items_of(path, input);
  if (items.size() == 1 && items[0].is(JsonKind::kBoolean)) return items[0].value.text() == "true";
  if (input.is_silent || (items.size() == 1 && items[0].is(JsonKind::kNull))) return std::nullopt;
  throw Error(SqlState::kSingletonJsonItemRequired, "single boolean result is expected");
}

std::string path_rows(PathEvaluator& path, const PathInput& input) {
  Packer rows;
  for (const PathItem& item : items_of(path, input)) rows.add(item.value.stored());
  std::string array;
  append_array(array, TypeId::kJsonb, rows);
  return array;
}

std::string path_array(PathEvaluator& path, const PathInput& input) {
  std::string array;
  JsonbBuilder builder(array);
  builder.open();
  for (const PathItem& item : items_of(path, input)) builder.add(item.value);
  builder.close(JsonKind::kArray);
  return array;
}

Item path_first(PathEvaluator& path, const PathInput& input) {
  const PathItems items = items_of(path, input);
  return items.empty() ? Item() : items[0].value.stored();
}

// The operators, which have two arguments, are silent.
template <typename Out>
Kernel path_kernel(Out (*answer)(PathEvaluator&, const PathInput&), bool uses_zone) {
  return [=](const Call& call) {
    std::optional<PathEvaluator> evaluator;
    Stored parsed;
    return map_row_numbers(call, [&](size_t row) {
      const Stored path = call.args[1].stored(row);
      count_work(path.size());
      if (!evaluator || path != parsed) evaluator.emplace(parsed = path, call.context, uses_zone);
      const Jsonb document(call.args[0].stored(row));
      if (call.args.size() == 2) return answer(*evaluator, {document, std::nullopt, true});
      return answer(*evaluator, {document, Jsonb(call.args[2].stored(row)), call.args[3].data<uint8_t>()[row] != 0});
    });
  };
}

}  // namespace

void add_json_paths(Registry& registry) {
  constexpr TypeId kJsonb = TypeId::kJsonb;
  constexpr TypeId kPath = TypeId::kJsonPath;
  constexpr TypeId kBoolean = TypeId::kBoolean;
  registry.add("@?", "whether a [jsonpath](json.md#paths) finds anything in a `jsonb`",
               {overload({kJsonb, kPath}, kBoolean, path_kernel(path_exists, false))});
  registry.add("@@", "the result of a jsonpath that is a predicate",
               {overload({kJsonb, kPath}, kBoolean, path_kernel(path_match, false))});
  std::string no_variables;
  JsonbBuilder builder(no_variables);
  builder.open();
  builder.close(JsonKind::kObject);
  const std::vector<Value> defaults{Value::text(no_variables, kJsonb), Value::boolean(false)};
  const auto add = [&](const std::string& name, const char* summary, const Type& result, auto answer) {
    for (const bool uses_zone : {false, true}) {
      const Overload full{{kJsonb, kPath, kJsonb, kBoolean}, result, path_kernel(answer, uses_zone)};
      registry.add(uses_zone ? name + "_tz" : name,
                   uses_zone ? fmt::format("as `{}`, and may compare times with and without a zone", name) : summary,
                   {with_names({"target", "path", "vars", "silent"}, full, defaults)},
                   result.is_array() ? FunctionKind::kSet : FunctionKind::kScalar);
    }
  };
  add("jsonb_path_exists", "`(target, path [, vars [, silent]])`: whether the path finds anything", kBoolean,
      path_exists);
  add("jsonb_path_match", "`(target, path [, vars [, silent]])`: the result of a predicate", kBoolean, path_match);
  add("jsonb_path_query", "`(target, path [, vars [, silent]])`: a row for each item found", Type::array_of(kJsonb),
      path_rows);
  add("jsonb_path_query_array", "those items as a JSON array", kJsonb, path_array);
  add("jsonb_path_query_first", "the first of those items", kJsonb, path_first);
}

}  // namespace tenon::expression

// json_agg and json_object_agg, and the same of jsonb. They keep NULLs.
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/json/helpers.h"
#include "types/json/to_json.h"

namespace tenon::expression {
namespace {

class JsonAggregate final : public Accumulator {
 public:
  JsonAggregate(TypeId result, bool is_object, TimeZone zone)
      : result_(result), is_object_(is_object), zone_(std::move(zone)) {}

  void resize(size_t groups) override { texts_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    const Vector& values = args.back();
    const bool breaks_lines = !is_object_ && (values.type().is_array() || values.type().id == TypeId::kRow);
    std::string member;
    for (size_t row = 0; row < groups.size(); ++row) {
      member = breaks_lines && !values.is_null(row) ? ", \n " : ", ";
      if (is_object_) append_key_of(member, args[0], row);
      append_json(member, values.type(), values.item(row), zone_);
      append(groups[row], member);
    }
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    for (size_t i = 0; i < from.size(); ++i) append(to[i], static_cast<const JsonAggregate&>(other).texts_[from[i]]);
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(result_, count);
    JsonReader reader;
    for (size_t row = 0; row < count; ++row) {
      std::string_view members = texts_[first + row];
      take_while(members, [](char c) { return c == ',' || is_blank(c); });
      std::string text = is_object_ ? fmt::format("{{ {} }}", members) : fmt::format("[{}]", members);
      members.empty() ? result.set_null(row) : result.set_item(row, json_value(result_, std::move(text), reader));
    }
    return result;
  }

  [[nodiscard]] size_t byte_size() const override { return texts_.capacity() * sizeof(std::string) + text_bytes_; }

 private:
  void append_key_of(std::string& member, const Vector& keys, size_t row) const {
    if (keys.is_null(row)) throw Error(SqlState::kInvalidParameterValue, "field name must not be null");
    append_json_key(member, keys.type(), keys.stored(row), zone_);
    member += " : ";
  }

  void append(size_t group, std::string_view members) {
    count_work(members.size());
    check_json_size(texts_[group].size() + members.size());
    text_bytes_ -= heap_bytes(texts_[group]);
    text_bytes_ += heap_bytes(texts_[group].append(members));
  }

  TypeId result_;
  bool is_object_;
  TimeZone zone_;
  std::vector<std::string> texts_;  // each member follows its separator, so that merging is appending
  size_t text_bytes_ = 0;
};

void refine_json_aggregate(Binding& binding) {
  binding.accumulator = [type = binding.result.id, is_object = binding.args.size() == 2, zone = binding.context->zone] {
    return std::make_unique<JsonAggregate>(type, is_object, zone);
  };
}

}  // namespace

void add_json_aggregates(Registry& registry) {
  for (const TypeId type : kJsonTypes) {
    registry.add(json_function_name(type, "agg"), "the values as a JSON array, NULLs too",
                 {refined({kAny}, type, refine_json_aggregate)}, FunctionKind::kAggregate);
    registry.add(json_function_name(type, "object_agg"), "`(key, value)`: the pairs as a JSON object",
                 {refined({kAny, kAny}, type, refine_json_aggregate)}, FunctionKind::kAggregate);
  }
}

}  // namespace tenon::expression

#include "types/json/form.h"

#include "types/json/strings.h"

namespace tenon {
namespace {

std::optional<size_t> position_of_index(int64_t index, size_t size) {
  const auto position = static_cast<size_t>(index < 0 ? index + static_cast<int64_t>(size) : index);
  return position < size ? std::optional(position) : std::nullopt;
}

class TextForm final : public JsonForm {
 public:
  Stored checked(Stored whole) override {
    reader_.check_characters(whole);
    return trim_json(whole);
  }
  [[nodiscard]] JsonKind kind(Stored value) const override { return kind_of_json(value); }
  size_t size(Stored container) override { return reader_.members(container).size(); }
  std::vector<Member> members(Stored container) override {
    std::vector<Member> all;
    for (const auto& [key, value] : reader_.members(container)) {
      count_work(key.size() + 16);
      all.push_back({std::string(key.empty() ? key : unquoted_json(key, scratch_)), value});
    }
    return all;
  }
  Item element(Stored container, int64_t index) override {
    const std::span<const JsonReader::Member> all = reader_.members(container);
    const std::optional<size_t> position = position_of_index(index, all.size());
    return position ? Item(all[*position].value) : std::nullopt;
  }
  // Of two equal keys the later one counts.
  Item field(Stored value, std::string_view key) override {
    if (kind(value) != JsonKind::kObject) return std::nullopt;
    const std::span<const JsonReader::Member> all = reader_.members(value);
    for (size_t i = all.size(); i-- > 0; count_turn(i)) {
      if (all[i].key_token.size() >= key.size() + 2 && unquoted_json(all[i].key_token, scratch_) == key)
        return all[i].value;
    }
    return std::nullopt;
  }
  std::string_view json(Stored value) override { return value; }
  Item text(Stored value) override {
    if (kind(value) == JsonKind::kNull) return std::nullopt;
    return value.starts_with('"') ? unquoted_json(value, scratch_) : value;
  }

 private:
  JsonReader reader_;
  std::string scratch_;
};

class BinaryForm final : public JsonForm {
 public:
  Stored checked(Stored whole) override { return whole; }
  [[nodiscard]] JsonKind kind(Stored value) const override { return Jsonb(value).kind(); }
  size_t size(Stored container) override { return Jsonb(container).size(); }
  std::vector<Member> members(Stored container) override {
    const Jsonb whole(container);
    std::vector<Member> all;
    for (size_t i = 0; i < whole.size(); ++i) {
      count_work(16);
      all.push_back({std::string(whole.is_object() ? whole.key(i) : ""), whole[i].stored()});
    }
    return all;
  }
  Item element(Stored container, int64_t index) override {
    const std::optional<size_t> position = position_of_index(index, size(container));
    return position ? Item(Jsonb(container)[*position].stored()) : std::nullopt;
  }
  Item field(Stored value, std::string_view key) override {
    const std::optional<Jsonb> found = Jsonb(value).find(key);
    return found ? Item(found->stored()) : std::nullopt;
  }
  std::string_view json(Stored value) override {
    scratch_.clear();
    Jsonb(value).print(scratch_);
    return scratch_;
  }
  Item text(Stored value) override {
    if (kind(value) == JsonKind::kNull) return std::nullopt;
    return Jsonb(value).is_scalar() ? Jsonb(value).text() : json(value);
  }

 private:
  std::string scratch_;
};

}  // namespace

std::unique_ptr<JsonForm> JsonForm::of(TypeId type) {
  if (type == TypeId::kJsonb) return std::make_unique<BinaryForm>();
  return std::make_unique<TextForm>();
}

void require_kind(JsonKind found, JsonKind wanted, std::string_view function) {
  if (found == wanted) return;
  throw Error(SqlState::kInvalidParameterValue, "cannot call {} on {}", function,
              is_container(found) ? fmt::format("an {}", name_of(found)) : "a scalar");
}

}  // namespace tenon

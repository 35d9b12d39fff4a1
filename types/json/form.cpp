#include "types/json/form.h"

#include "types/json/members.h"
#include "types/json/strings.h"

namespace tenon {
namespace {

class TextForm final : public JsonForm {
 public:
  Stored checked(Stored whole) override {
    reader_.check_characters(whole);
    return trim_json(whole);
  }
  [[nodiscard]] JsonKind kind(Stored value) const override { return kind_of_json(value); }
  size_t size(Stored container) override {
    size_t count = 0;
    for (JsonMembers member(container); member.next();) count_turn(++count);
    return count;
  }
  std::vector<Member> members(Stored container) override {
    std::vector<Member> all;
    for (JsonMembers member(container); member.next();) {
      const std::string_view key = member.key_token;
      count_work(key.size() + 16);
      all.push_back({std::string(key.empty() ? key : unquoted_json(key, scratch_)), member.value});
    }
    return all;
  }
  Item element(Stored container, int64_t index) override {
    if (index < 0) index += static_cast<int64_t>(size(container));
    for (JsonMembers member(container); index >= 0 && member.next(); count_turn(--index)) {
      if (index == 0) return member.value;
    }
    return std::nullopt;
  }
  // Of two equal keys the later one counts.
  Item field(Stored value, std::string_view key) override {
    if (!value.starts_with('{')) return std::nullopt;
    Item found;
    size_t turn = 0;
    for (JsonMembers member(value); member.next(); count_turn(++turn)) {
      const std::string_view token = member.key_token;
      const bool may_match = token.size() >= key.size() + 2 && (key.empty() || token[1] == key[0] || token[1] == '\\');
      if (may_match && unquoted_json(token, scratch_) == key) found = member.value;
    }
    return found;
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
    const auto position = static_cast<size_t>(index < 0 ? index + static_cast<int64_t>(size(container)) : index);
    return position < size(container) ? Item(Jsonb(container)[position].stored()) : std::nullopt;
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

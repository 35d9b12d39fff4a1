#include "types/type.h"

#include <unordered_map>
#include <unordered_set>

#include "types/operations.h"

namespace tenon {
namespace {

constexpr size_t kMaxTypeDepth = 100;
constexpr size_t kMaxTypeParts = 100'000;

}  // namespace

Type::Type(TypeId type_id, TypeDetail detail) : id(type_id) {
  detail.depth = detail.part_count = 1;
  for (const Type& child : detail.children) {
    detail.depth = std::max(detail.depth, child.detail().depth + 1);
    detail.part_count += std::max<size_t>(child.detail().part_count, 1);
  }
  if (detail.depth > kMaxTypeDepth || detail.part_count > kMaxTypeParts) {
    throw Error(SqlState::kStatementTooComplex, "a type is nested more than {} deep, or has more than {} parts",
                kMaxTypeDepth, kMaxTypeParts);
  }
  detail_ = std::make_shared<const TypeDetail>(std::move(detail));
}

Type Type::array_of(const Type& element, TypeId kind) {
  if (element.id == TypeId::kArray) return element;
  if (element.id == TypeId::kUnknown || (element.id == TypeId::kText && element.detail_))
    return array_of(TypeId::kText, kind);
  if (kind == TypeId::kVector) {
    const bool of_oids = element.id == TypeId::kOid;
    const char* name = of_oids ? "oidvector" : "int2vector";
    return {kind, {{element}, {}, name, name, of_oids ? 30 : 22, of_oids ? 1013 : 1006}};
  }
  const int32_t own_oid = element.detail().array_oid;
  return {kind,
          {{element},
           {},
           fmt::format("{}[]", element.base_name()),
           fmt::format("_{}", element.internal_name()),
           own_oid != 0 ? own_oid : element.operations().array_oid}};
}

Type Type::row_of(std::vector<Type> fields, std::vector<std::string> names) {
  while (names.size() < fields.size()) names.push_back(fmt::format("f{}", names.size() + 1));
  return {TypeId::kRow, {std::move(fields), std::move(names)}};
}

const TypeDetail& Type::detail() const {
  [[clang::no_destroy]] static const TypeDetail kNone;
  return detail_ ? *detail_ : kNone;
}

std::span<const Type> Type::children() const {
  return id == TypeId::kCollatedText ? std::span<const Type>() : detail().children;
}

const Type& Type::uncollated() const { return id == TypeId::kCollatedText && detail_ ? detail_->children[0] : *this; }

const Type& Type::element_type() const {
  [[clang::no_destroy]] static const Type kNone;
  return is_array() && detail_ ? detail_->children[0] : kNone;
}

bool Type::has_key() const { return operations().key != nullptr; }

bool Type::is_comparable() const {
  return operations().is_comparable && std::ranges::all_of(children(), &Type::is_comparable);
}

Storage Type::storage() const {
  return id == TypeId::kNumeric && precision <= kMaxInt64Precision ? Storage::kInt64 : operations().storage;
}

size_t Type::width() const {
  return visit_storage(*this, []<typename T>() { return sizeof(T); });
}

std::string_view Type::base_name() const { return detail().name.empty() ? operations().name : detail_->name; }

std::string_view Type::internal_name() const {
  return detail().internal_name.empty() ? operations().internal_name : detail_->internal_name;
}

int32_t Type::oid() const { return detail().oid == 0 ? operations().oid : detail_->oid; }

std::string Type::name() const {
  if (id == TypeId::kCollatedText && detail_) return uncollated().name();
  if (length > 0 && operations().spelled != nullptr) return operations().spelled(*this);
  if (id == TypeId::kArray && detail_) return element_type().name() + "[]";
  if (const auto [digits, decimals] = numeric_bounds(*this); digits > 0)
    return fmt::format("numeric({},{})", digits, decimals);
  return length > 0 ? fmt::format("{}({})", base_name(), length) : std::string(base_name());
}

bool Type::operator==(const Type& other) const {
  return id == other.id && precision == other.precision && scale == other.scale && length == other.length &&
         (detail_ == other.detail_ || detail() == other.detail());
}

std::optional<Type> type_from_name(std::string_view name, const std::vector<int>& modifiers) {
  if (name == "int2vector") return Type::array_of(TypeId::kSmallint, TypeId::kVector);
  if (name == "oidvector") return Type::array_of(TypeId::kOid, TypeId::kVector);
  for (size_t i = 1; i < kTypeTable.size() && !name.empty(); ++i) {
    const TypeOperations& known = *kTypeTable[i];
    // A pseudo-type's name does not say what it holds.
    if (known.category == 'P' || (name != known.name && name != known.internal_name && name != known.other_name))
      continue;
    const auto id = static_cast<TypeId>(i);
    if (known.modified != nullptr) return known.modified(id, modifiers);
    if (modifiers.empty()) return id;
    throw Error(SqlState::kSyntaxError, "type modifier is not allowed for type \"{}\"", known.name);
  }
  return std::nullopt;
}

void make_names_unique(std::vector<std::string>& names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> last_suffix;
  for (std::string& name : names) {
    const auto [entry, first] = last_suffix.try_emplace(name, 0);
    if (first) continue;
    do {
      name = fmt::format("{}_{}", entry->first, ++entry->second);
    } while (!taken.insert(name).second);
  }
}

}  // namespace tenon

#include "connectors/iceberg/avro.h"

#include "connectors/iceberg/unpack.h"
#include "connectors/lake/faults.h"
#include "connectors/lake/json.h"
#include "core/interrupts.h"
#include "source/source_names.h"

namespace tenon::connectors::iceberg::avro {
namespace {

using lake::damaged;
using lake::Json;

void expect(bool holds, const char* fault) {
  if (!holds) throw damaged("{}", fault);
}

std::string_view take_bytes(std::string_view& rest, uint64_t count) {
  expect(count <= rest.size(), "it ends early");
  rest.remove_prefix(count);
  return {rest.data() - count, count};
}

int64_t take_long(std::string_view& rest) {
  uint64_t bits = 0;
  for (int shift = 0;; shift += 7) {
    expect(shift < 64, "a number is too long");
    const auto byte = static_cast<uint8_t>(take_bytes(rest, 1)[0]);
    bits |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
  }
}

std::string_view take_string(std::string_view& rest) { return take_bytes(rest, take_long(rest)); }

// The items of an array or a map come in runs, and a run with a negative count also states its bytes.
template <typename TakeItem>
void take_items(std::string_view& rest, TakeItem take_item) {
  while (const int64_t stated = take_long(rest)) {
    if (stated < 0) take_long(rest);
    const uint64_t count = stated < 0 ? -static_cast<uint64_t>(stated) : stated;
    expect(count <= rest.size(), "a list is longer than its file");
    count_work(count);
    for (uint64_t i = 0; i < count; ++i) take_item();
  }
}

const Schema& take_branch(const Schema& schema, std::string_view& rest) {
  const auto branch = static_cast<uint64_t>(take_long(rest));
  expect(branch < schema.parts.size(), "a union has no such branch");
  return *schema.parts[branch].schema;
}

void skip(const Schema& schema, std::string_view& rest) {
  switch (schema.kind) {
    case Kind::kNull: break;
    case Kind::kLong: take_long(rest); break;
    case Kind::kBytes: take_string(rest); break;
    case Kind::kUnion: skip(take_branch(schema, rest), rest); break;
    case Kind::kRecord:
      count_work(schema.parts.size());
      for (const Schema::Part& field : schema.parts) skip(*field.schema, rest);
      break;
    case Kind::kArray:
    case Kind::kMap:
      take_items(rest, [&] {
        if (schema.kind == Kind::kMap) take_string(rest);
        skip(*schema.parts[0].schema, rest);
      });
      break;
    default: take_bytes(rest, schema.bytes);
  }
}

// A type can be named only after its end, so none holds itself.
class SchemaReader {
 public:
  [[nodiscard]] std::shared_ptr<const Schema> read(Json json, size_t depth = 0) {
    expect(depth <= kMostDepth, "its schema is nested too deeply");
    if (json.is_string()) return find(json.string());
    Schema schema{Kind::kUnion};
    if (json.is_array()) {
      for (const Json branch : json.elements()) schema.parts.push_back({read(branch, depth + 1)});
      return finished(std::move(schema));
    }
    const Json type = json.required("type");
    const std::string name = type.is_string() ? type.string() : "";
    if (name == "array" || name == "map") {
      schema.kind = name == "array" ? Kind::kArray : Kind::kMap;
      schema.parts = {{read(json.required(name == "array" ? "items" : "values"), depth + 1)}};
      return finished(std::move(schema));
    }
    if (name != "record" && name != "fixed" && name != "enum") return read(type, depth + 1);
    schema.kind = name == "record" ? Kind::kRecord : name == "fixed" ? Kind::kFixed : Kind::kLong;
    if (name == "fixed") schema.bytes = json.required("size").count();
    for (const Json field : json["fields"].elements()) {
      schema.parts.push_back({read(field.required("type"), depth + 1), field.required("name").string()});
      if (const Json id = field["field-id"]) schema.parts.back().id = id.integer();
    }
    return named_[last_part(json.required("name").string())] = finished(std::move(schema));
  }

 private:
  static constexpr size_t kMostDepth = 32;

  static std::string last_part(const std::string& name) { return name.substr(name.rfind('.') + 1); }

  // Named types can make a vast schema of a short text.
  static std::shared_ptr<const Schema> finished(Schema schema) {
    constexpr size_t kMostParts = 10'000;
    for (const Schema::Part& part : schema.parts) {
      schema.depth = std::max(schema.depth, part.schema->depth + 1);
      schema.part_count += part.schema->part_count + 1;
    }
    expect(schema.depth <= kMostDepth && schema.part_count <= kMostParts, "its schema is too large for a manifest's");
    return std::make_shared<const Schema>(std::move(schema));
  }

  [[nodiscard]] std::shared_ptr<const Schema> find(const std::string& name) const {
    if (name == "null") return finished({Kind::kNull});
    if (name == "boolean") return finished({Kind::kBoolean, 1});
    if (name == "int" || name == "long") return finished({Kind::kLong});
    if (name == "float") return finished({Kind::kFloat, sizeof(float)});
    if (name == "double") return finished({Kind::kDouble, sizeof(double)});
    if (name == "string" || name == "bytes") return finished({Kind::kBytes});
    const auto found = named_.find(last_part(name));
    if (found == named_.end()) throw damaged("its schema names the unknown type \"{}\"", excerpt(name));
    return found->second;
  }

  std::map<std::string, std::shared_ptr<const Schema>> named_;
};

constexpr const char* kOtherKind = "a field has another type than the format gives it";

}  // namespace

Datum Datum::take(const Schema& schema, std::string_view& bytes) {
  if (schema.kind == Kind::kUnion) return take(take_branch(schema, bytes), bytes);
  Datum datum;
  datum.schema_ = &schema;
  datum.bytes_ = bytes;
  skip(schema, bytes);
  datum.bytes_.remove_suffix(bytes.size());
  return datum;
}

int64_t Datum::integer() const {
  expect(kind() == Kind::kLong, kOtherKind);
  std::string_view rest = bytes_;
  return take_long(rest);
}

uint64_t Datum::count() const {
  const int64_t number = integer();
  expect(number >= 0, "a count is negative");
  return number;
}

std::string_view Datum::bytes() const {
  expect(kind() >= Kind::kBoolean && kind() <= Kind::kFixed && kind() != Kind::kLong, kOtherKind);
  std::string_view rest = bytes_;
  return kind() == Kind::kBytes ? take_string(rest) : rest;
}

void Datum::for_each(const std::function<void(Datum)>& visit) const {
  if (!*this) return;
  expect(kind() == Kind::kArray, kOtherKind);
  std::string_view rest = bytes_;
  take_items(rest, [&] { visit(take(*schema_->parts[0].schema, rest)); });
}

void Datum::for_each_pair(const std::function<void(int64_t, Datum)>& visit) const {
  if (!*this) return;
  expect(kind() == Kind::kArray, kOtherKind);
  const Schema& item = *schema_->parts[0].schema;
  std::string_view rest = bytes_;
  take_items(rest, [&] {
    const Schema& pair = item.kind == Kind::kUnion ? take_branch(item, rest) : item;
    expect(pair.kind == Kind::kRecord && pair.parts.size() == 2, kOtherKind);
    const int64_t key = take(*pair.parts[0].schema, rest).integer();
    if (const Datum value = take(*pair.parts[1].schema, rest)) visit(key, value);
  });
}

Record::Record(Datum datum) : schema_(datum.schema_) {
  expect(datum.kind() == Kind::kRecord, kOtherKind);
  fields_.reserve(schema_->parts.size());
  for (const Schema::Part& field : schema_->parts) fields_.push_back(Datum::take(*field.schema, datum.bytes_));
}

Datum Record::find(int64_t id, std::string_view name) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (const Schema::Part& field = schema_->parts[i]; field.id == id || field.name == name) return fields_[i];
  }
  return {};
}

Datum Record::required(int64_t id, std::string_view name) const {
  const Datum datum = find(id, name);
  if (!datum) throw damaged("an entry has no {}", name);
  return datum;
}

Container::Container(std::string_view bytes) {
  constexpr std::string_view kMagic = "Obj\1";
  constexpr size_t kMarkerBytes = 16;
  expect(bytes.starts_with(kMagic), "it is not an Avro file");
  bytes.remove_prefix(kMagic.size());
  take_items(bytes, [&] {
    const std::string_view name = take_string(bytes);
    properties_[name] = take_string(bytes);
  });
  marker_ = take_bytes(bytes, kMarkerBytes);
  blocks_ = bytes;
  schema_ = SchemaReader().read(Json::parse(property("avro.schema")));
}

std::string_view Container::property(std::string_view name) const {
  const auto found = properties_.find(name);
  return found == properties_.end() ? std::string_view() : found->second;
}

void Container::for_each(const std::function<void(const Record&)>& visit) const {
  const std::string_view codec = property("avro.codec");
  for (std::string_view rest = blocks_; !rest.empty();) {
    const auto count = static_cast<uint64_t>(take_long(rest));
    const std::string block = unpack(codec.empty() ? "null" : codec, take_string(rest));
    expect(take_bytes(rest, marker_.size()) == marker_, "a block does not end with the file's marker");
    expect(count <= block.size(), "a block has fewer entries than it says");
    std::string_view entries = block;
    for (uint64_t i = 0; i < count; ++i) visit(Record(Datum::take(*schema_, entries)));
    expect(entries.empty(), "a block has more entries than it says");
  }
}

}  // namespace tenon::connectors::iceberg::avro

// Reads the Avro files that manifests and their lists are. A value is decoded only when it is asked for.
//
// Avro C is not used: it lacks the codec zstandard, which Iceberg allows.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tenon::connectors::iceberg::avro {

enum class Kind : uint8_t { kNull, kBoolean, kLong, kFloat, kDouble, kBytes, kFixed, kRecord, kArray, kMap, kUnion };

struct Schema {
  struct Part {
    std::shared_ptr<const Schema> schema;
    std::string name;
    std::optional<int64_t> id;
  };

  Kind kind = Kind::kNull;
  uint64_t bytes = 0;       // of kFixed
  std::vector<Part> parts;  // a record's fields, a union's branches, or the one of an array or a map
  size_t depth = 0;
  size_t part_count = 0;
};

// It points into its block. Each function throws XX001 for a value of another kind than it reads.
class Datum {
 public:
  Datum() = default;
  // Removes a value from the front of `bytes`.
  [[nodiscard]] static Datum take(const Schema& schema, std::string_view& bytes);

  // False for null, and for a field that is not there.
  [[nodiscard]] explicit operator bool() const { return kind() != Kind::kNull; }
  [[nodiscard]] Kind kind() const { return schema_ != nullptr ? schema_->kind : Kind::kNull; }
  [[nodiscard]] int64_t integer() const;
  [[nodiscard]] uint64_t count() const;
  // Of a string, bytes or a fixed; or a boolean or a float, as Avro and Iceberg both store it.
  [[nodiscard]] std::string_view bytes() const;
  // Of an array. A null has none.
  void for_each(const std::function<void(Datum)>& visit) const;
  // Of Iceberg's map with integers for keys, which is an array of pairs.
  void for_each_pair(const std::function<void(int64_t key, Datum value)>& visit) const;

 private:
  friend class Record;

  const Schema* schema_ = nullptr;
  std::string_view bytes_;
};

class Record {
 public:
  Record() = default;
  explicit Record(Datum datum);

  [[nodiscard]] size_t size() const { return fields_.size(); }
  [[nodiscard]] Datum at(size_t position) const { return fields_[position]; }
  [[nodiscard]] std::optional<int64_t> id_at(size_t position) const { return schema_->parts[position].id; }
  // Iceberg has renamed some fields, and older writers gave them no ids.
  [[nodiscard]] Datum find(int64_t id, std::string_view name) const;
  [[nodiscard]] Datum required(int64_t id, std::string_view name) const;

 private:
  const Schema* schema_ = nullptr;
  std::vector<Datum> fields_;
};

class Container {
 public:
  // The bytes outlive it.
  explicit Container(std::string_view bytes);

  // Empty if the header lacks it.
  [[nodiscard]] std::string_view property(std::string_view name) const;
  void for_each(const std::function<void(const Record&)>& visit) const;

 private:
  std::map<std::string_view, std::string_view> properties_;
  std::shared_ptr<const Schema> schema_;
  std::string_view marker_;
  std::string_view blocks_;
};

}  // namespace tenon::connectors::iceberg::avro

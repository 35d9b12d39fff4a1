#include "formats/parquet/variant.h"

#include "formats/parquet/metadata.h"
#include "types/binary.h"
#include "types/json/jsonb.h"
#include "types/json/to_json.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"
#include "types/value.h"

namespace tenon::connectors::parquet {
namespace {

std::string_view take_variant_bytes(std::string_view& bytes, size_t size) {
  require(size <= bytes.size(), "a variant ends early");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

// Numbers of one to four bytes each, the lowest byte first.
class VariantNumbers {
 public:
  VariantNumbers(std::string_view& bytes, size_t count, size_t width)
      : bytes_(take_variant_bytes(bytes, count * width)), width_(width) {}

  [[nodiscard]] size_t operator[](size_t i) const {
    require(i < bytes_.size() / width_, "a variant has a key that its metadata lacks");
    uint32_t number = 0;
    std::memcpy(&number, bytes_.data() + i * width_, width_);
    return number;
  }

 private:
  std::string_view bytes_;
  size_t width_;
};

size_t take_variant_count(std::string_view& bytes, size_t width) { return VariantNumbers(bytes, 1, width)[0]; }

class VariantWriter {
 public:
  VariantWriter(std::string& json, VariantNumbers key_starts, std::string_view keys)
      : json_(json), key_starts_(key_starts), keys_(keys) {}

  void write(std::string_view bytes, size_t depth) {
    enum : uint8_t { kPrimitive, kShortString, kObject };
    count_work(16);
    // Two members may share their bytes.
    check_json_size(json_.size());
    const size_t head = take_variant_count(bytes, 1);
    const size_t detail = head >> 2;
    if (head % 4 == kPrimitive) return write_primitive(detail, bytes);
    if (head % 4 == kShortString) return write_string(take_variant_bytes(bytes, detail));
    check_json_depth(depth + 1);
    const bool is_object = head % 4 == kObject;
    const size_t count = take_variant_count(bytes, (detail & (is_object ? 16 : 4)) != 0 ? 4 : 1);
    const VariantNumbers keys(bytes, is_object ? count : 0, (detail >> 2) % 4 + 1);
    const VariantNumbers starts(bytes, count + 1, detail % 4 + 1);
    json_ += is_object ? '{' : '[';
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) json_ += ',';
      if (is_object) write_key(keys[i]);
      std::string_view member = bytes;
      take_variant_bytes(member, starts[i]);
      write(member, depth + 1);
    }
    json_ += is_object ? '}' : ']';
  }

 private:
  using enum TypeId;

  template <typename T>
  static T take(std::string_view& bytes) {
    return load_stored<T>(take_variant_bytes(bytes, sizeof(T)));
  }

  template <typename T>
  void write_as(const Type& type, T value) {
    append_json(json_, type, Value::of(type, value).stored(), {});
  }

  void write_string(std::string_view text) {
    require_utf8(text);
    append_json(json_, kText, text, {});
  }

  void write_key(size_t number) {
    std::string_view key = keys_;
    take_variant_bytes(key, key_starts_[number]);
    write_string(take_variant_bytes(key, key_starts_[number + 1] - key_starts_[number]));
    json_ += ':';
  }

  template <typename T>
  void write_decimal(std::string_view bytes) {
    const int scale = take<uint8_t>(bytes);
    const Int128 scaled = take<T>(bytes);
    require(scale <= Type::kMaxPrecision && fits_precision(scaled, Type::kMaxPrecision),
            "a variant's decimal is too long");
    append_numeric(json_, scaled, scale);
  }

  void write_time(int64_t micros) {
    require(micros >= 0 && micros <= kMicrosPerDay, "a variant's time is out of range");
    write_as(kTime, micros);
  }

  // The numbers are those of the format.
  void write_primitive(size_t kind, std::string_view bytes) {
    switch (kind) {
      case 0: json_ += "null"; return;
      case 1: json_ += "true"; return;
      case 2: json_ += "false"; return;
      case 3: return write_as<int64_t>(kBigint, take<int8_t>(bytes));
      case 4: return write_as(kSmallint, take<int16_t>(bytes));
      case 5: return write_as(kInteger, take<int32_t>(bytes));
      case 6: return write_as(kBigint, take<int64_t>(bytes));
      case 7: return write_as(kDouble, take<double>(bytes));
      case 8: return write_decimal<int32_t>(bytes);
      case 9: return write_decimal<int64_t>(bytes);
      case 10: return write_decimal<Int128>(bytes);
      case 11: return write_as(kDate, checked_date(take<int32_t>(bytes)));
      case 12:
      case 13: return write_as(kind == 12 ? kTimestampTz : kTimestamp, checked_timestamp(take<int64_t>(bytes)));
      case 14: return write_as(kReal, take<float>(bytes));
      case 15: return append_json(json_, kBytea, take_variant_bytes(bytes, take_variant_count(bytes, 4)), {});
      case 16: return write_string(take_variant_bytes(bytes, take_variant_count(bytes, 4)));
      case 17: return write_time(take<int64_t>(bytes));
      case 18:
      case 19: return write_as(kind == 18 ? kTimestampTz : kTimestamp, floor_divide(take<int64_t>(bytes), 1000));
      case 20: {
        std::string uuid;
        read_binary(kUuid, take_variant_bytes(bytes, sizeof(UInt128)), uuid);
        return append_json(json_, kUuid, uuid, {});
      }
      default: throw not_supported(fmt::format("a variant's value of type number {}", kind));
    }
  }

  std::string& json_;
  VariantNumbers key_starts_;
  std::string_view keys_;
};

}  // namespace

void append_variant(std::string& json, std::string_view metadata, std::string_view value) {
  const size_t head = take_variant_count(metadata, 1);
  if (head % 16 != 1) throw not_supported(fmt::format("version {} of VARIANT", head % 16));
  const size_t width = (head >> 6) + 1;
  const VariantNumbers key_starts(metadata, take_variant_count(metadata, width) + 1, width);
  VariantWriter(json, key_starts, metadata).write(value, 0);
}

}  // namespace tenon::connectors::parquet

#include "types/json/to_json.h"

#include "types/arrays/array.h"
#include "types/json/reader.h"
#include "types/json/strings.h"

namespace tenon {
namespace {

bool is_json_scalar(const Type& type) { return !type.is_array() && type.id != TypeId::kRow && !type.is_json(); }

std::string scalar_text(const Type& type, Stored value, const TimeZone& zone) {
  if (type.id == TypeId::kBoolean) return value[0] != 0 ? "true" : "false";
  std::string text;
  type.operations().print(type, value, zone, text);
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) make_iso_timestamp(text);
  return text;
}

class JsonWriter {
 public:
  JsonWriter(std::string& out, const TimeZone& zone) : out_(out), origin_(out.size()), zone_(zone) {}

  void write(const Type& type, Item value, std::string_view separator = ",") {
    count_work(value.value_or("").size() + 8);
    if (!value) {
      out_ += "null";
    } else if (type.is_string()) {
      append_json_string(out_, *value);
    } else if (is_json_scalar(type)) {
      const std::string text = scalar_text(type, *value, zone_);
      const bool is_bare =
          type.id == TypeId::kBoolean || ((type.is_number() || type.is_numeric()) && is_json_number(text));
      is_bare ? void(out_ += text) : append_json_string(out_, text);
    } else if (type.is_array()) {
      size_t next = 0;
      write_dimension(type.element_type(), ArrayView(*value), 0, next, separator);
    } else if (type.id == TypeId::kRow) {
      write_row(type, *value, separator);
    } else {
      type.operations().print(type, *value, zone_, out_);
    }
    check_value_size(out_.size() - origin_);
  }

 private:
  void write_dimension(const Type& element, const ArrayView& array, size_t level, size_t& next,
                       std::string_view separator) {
    out_ += '[';
    for (int32_t i = 0; array.size() > 0 && i < array.dimensions()[level].length; ++i) {
      if (i > 0) out_ += separator;
      level + 1 < array.dimensions().size() ? write_dimension(element, array, level + 1, next, ",")
                                            : write(element, array[next++]);
    }
    out_ += ']';
  }

  void write_row(const Type& type, Stored row, std::string_view separator) {
    const std::span<const Type> types = type.children();
    const PackedItems fields(row, types.size());
    out_ += '{';
    for (size_t i = 0; i < types.size(); ++i) {
      if (i > 0) out_ += separator;
      append_json_string(out_, type.detail().names[i]);
      out_ += ':';
      write(types[i], fields[i]);
    }
    out_ += '}';
  }

  std::string& out_;
  size_t origin_;
  const TimeZone& zone_;
};

}  // namespace

void append_json(std::string& out, const Type& type, Item value, const TimeZone& zone, std::string_view separator) {
  JsonWriter(out, zone).write(type, value, separator);
}

void append_json_key(std::string& out, const Type& type, Stored value, const TimeZone& zone) {
  if (!is_json_scalar(type))
    throw Error(SqlState::kInvalidParameterValue, "key value must be scalar, not array, composite, or json");
  append_json_string(out, scalar_text(type, value, zone));
}

void make_iso_timestamp(std::string& text) {
  const size_t blank = text.find(' ');
  if (blank == std::string::npos) return;
  text[blank] = 'T';
  const size_t sign = text.find_first_of("+-", blank);
  if (sign != std::string::npos && text[sign + 3] != ':') text.insert(sign + 3, ":00");
}

}  // namespace tenon

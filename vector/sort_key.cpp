#include "vector/sort_key.h"

#include "types/decimal/small.h"
#include "types/key.h"

namespace tenon {
namespace {

void add_sizes(const Vector& column, std::span<size_t> sizes) {
  if (column.type().storage() != Storage::kText) {
    const size_t width = 1 + column.type().width();
    for (size_t& size : sizes) size += width;
    return;
  }
  for (size_t row = 0; row < sizes.size(); ++row) {
    const std::string_view text = column.data<Text>()[row].view();
    sizes[row] += 2 + text.size() + count_escapes(text);
  }
}

}  // namespace

Vector keys_of(const Vector& values) {
  const Type& type = values.type();
  if (!type.has_key()) return values;
  if (values.is_constant() && values.size() > 1) return keys_of(values.slice(0, 1)).repeated(values.size());
  Vector keys(TypeId::kBytea, values.size());
  const bool are_decimals = type.id == TypeId::kPlainNumeric;
  std::string key;
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      keys.set_null(row);
    } else if (are_decimals && SmallDecimal::is_in(values.data<Text>()[row])) {
      keys.mutable_data<Text>()[row] = SmallDecimal::of(values.data<Text>()[row]).key();
    } else if (row > 0 && !values.is_null(row - 1) && values.data<Text>()[row] == values.data<Text>()[row - 1]) {
      // A join repeats the values of its master.
      keys.mutable_data<Text>()[row] = keys.data<Text>()[row - 1];
    } else {
      key.clear();
      append_key(key, type, values.stored(row));
      keys.set_item(row, key);
    }
  }
  return keys;
}

Vector make_sort_keys(std::span<const Vector> given, std::span<const Direction> directions, size_t size) {
  std::vector<Vector> columns;
  for (const Vector& column : given) columns.push_back(keys_of(column));
  std::vector<size_t> sizes(size);
  for (const Vector& column : columns) add_sizes(column, sizes);
  size_t total = Text::kInlineSize;
  for (const size_t bytes : sizes) total += bytes;

  Vector keys(TypeId::kBytea, size);
  char* const start = keys.allocate_text(total);
  std::vector<char*> ends(size);
  for (size_t row = 0, offset = 0; row < size; offset += sizes[row++]) ends[row] = start + offset;

  for (size_t i = 0; i < columns.size(); ++i) {
    const Vector& column = columns[i];
    const Direction direction = directions[i];
    visit_storage(column.type(), [&]<typename T>() {
      for (size_t row = 0; row < size; ++row) {
        const bool null = column.is_null(row);
        *ends[row]++ = null == direction.nulls_first ? 0 : 1;
        if (null) continue;
        char* value = ends[row];
        ends[row] = write_key(value, column.data<T>()[row]);
        for (; direction.descending && value != ends[row]; ++value) *value = static_cast<char>(~*value);
      }
    });
  }
  for (size_t row = 0, offset = 0; row < size; offset += sizes[row++]) {
    keys.mutable_data<Text>()[row] =
        Text::from_padded(start + offset, static_cast<uint32_t>(ends[row] - start - offset));
  }
  return keys;
}

int compare_values(const Vector& a, size_t i, const Vector& b, size_t j) {
  if (a.type().has_key()) return compare_stored(a.type(), a.stored(i), b.stored(j));
  return visit_storage(a.type(), [&]<typename T>() {
    const T& first = a.data<T>()[i];
    const T& second = b.data<T>()[j];
    return sql_equal(first, second) ? 0 : (sql_less(first, second) ? -1 : 1);
  });
}

}  // namespace tenon

#include "types/key.h"

namespace tenon {

// Few texts have any, and that is found eight bytes at a time.
size_t count_escapes(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (text.size() >= sizeof(uint64_t)) {
    const auto low_bytes = [&](size_t offset) {
      const auto word = load_stored<uint64_t>({text.data() + offset, sizeof(uint64_t)});
      return (word - 2 * kOnes) & ~word;
    };
    uint64_t found = low_bytes(text.size() - sizeof(uint64_t));
    for (size_t offset = 0; offset + sizeof(uint64_t) < text.size(); offset += sizeof(uint64_t))
      found |= low_bytes(offset);
    if ((found & 0x80 * kOnes) == 0) return 0;
  }
  return std::ranges::count_if(text, [](unsigned char c) { return c <= 1; });
}

void append_key(std::string& out, const Type& type, Stored value) {
  count_work(value.size() + 1);
  if (type.has_key()) return type.operations().key(type, value, out);
  if (type.id == TypeId::kChar) value = value.substr(0, value.find_last_not_of(' ') + 1);
  visit_storage(type, [&]<typename T>() {
    const size_t start = out.size();
    out.resize(start + value.size() + (std::is_same_v<T, Text> ? count_escapes(value) + 1 : 0));
    write_key(&out[start], load_stored<T>(value));
  });
}

void append_item_key(std::string& out, const Type& type, Item value) {
  out += value ? '\1' : '\2';
  value ? append_key(out, type, *value) : count_work();
}

int compare_stored(const Type& type, Stored a, Stored b) {
  if (a == b) return 0;
  std::string first;
  std::string second;
  append_key(first, type, a);
  append_key(second, type, b);
  return first.compare(second);
}

}  // namespace tenon

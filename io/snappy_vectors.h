// Snappy's short elements, found 64 bytes at a time with AVX-512's byte permutations.
#pragma once

#include <string_view>

namespace tenon {

struct SnappyOutput {
  char* start;
  char* next;
  char* end;
};

[[nodiscard]] bool has_snappy_vectors();
// Decodes from the front of `packed`, and returns how many of its bytes are done. It stops before a long literal, a far
// copy or a faulty one, and some way before the end of the input or the output.
[[nodiscard]] size_t decode_snappy_in_vectors(std::string_view packed, SnappyOutput& output);

}  // namespace tenon

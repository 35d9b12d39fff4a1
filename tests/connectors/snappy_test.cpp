#include <catch2/catch.hpp>
#include <optional>
#include <random>
#include <vector>

#include "io/compression.h"
#include "io/snappy_decoder.h"

namespace tenon::connectors {
namespace {

// In a buffer of its exact size, so that the sanitizers see any step outside it.
std::optional<std::string> unpack_snappy(std::string_view packed, size_t size) {
  const std::vector<char> input(packed.begin(), packed.end());
  const auto read = [&](size_t offset, std::span<char> piece) {
    std::copy_n(input.data() + offset, piece.size(), piece.data());
  };
  std::array<std::optional<std::string>, 2> results;
  for (const bool in_vectors : {false, true}) {
    std::vector<char> output(size);
    if (decode_snappy(input.size(), read, output, in_vectors))
      results[in_vectors ? 1 : 0].emplace(output.begin(), output.end());
  }
  REQUIRE(results[0] == results[1]);
  return results[0];
}

std::string repetitive_bytes(std::mt19937& random, size_t size) {
  std::string bytes = "x";
  while (bytes.size() < size) {
    const size_t distance = 1 + random() % std::min<size_t>(bytes.size(), 1U << (random() % 17));
    const bool is_new = random() % 3 == 0;
    for (size_t left = random() % (2U << (random() % 9)); left > 0; --left)
      bytes += is_new ? static_cast<char>(random()) : bytes[bytes.size() - distance];
  }
  return bytes.substr(0, size);
}

TEST_CASE("what libsnappy packs is unpacked, and no part of it is taken for the whole") {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const std::string bytes = repetitive_bytes(random, random() % (2U << (round % 18)));
    std::string packed = compress(Codec::kSnappy, bytes);
    REQUIRE(unpack_snappy(packed, bytes.size()) == bytes);
    REQUIRE_FALSE(unpack_snappy(packed, bytes.size() + 1));
    REQUIRE_FALSE(unpack_snappy(packed.substr(0, random() % packed.size()), bytes.size()));
    REQUIRE_FALSE(unpack_snappy(packed + '\0', bytes.size()));
    packed[random() % packed.size()] = static_cast<char>(random());
    REQUIRE(unpack_snappy(packed, bytes.size()).value_or(bytes).size() == bytes.size());
  }
}

TEST_CASE("pages of numbers, which are all short elements") {
  std::mt19937 random(2);
  const uint32_t range = GENERATE(3, 1000, 10'000'000);
  const uint32_t longest_run = GENERATE(1, 4, 20);
  std::vector<uint64_t> numbers;
  while (numbers.size() < 40'000) numbers.resize(numbers.size() + 1 + random() % longest_run, random() % range);
  const std::string bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(uint64_t));
  const std::string packed = compress(Codec::kSnappy, bytes);
  REQUIRE(unpack_snappy(packed, bytes.size()) == bytes);
  for (int round = 0; round < 30; ++round) {
    std::string damaged = packed;
    damaged[random() % packed.size()] = static_cast<char>(random());
    REQUIRE(unpack_snappy(damaged, bytes.size()).value_or(bytes).size() == bytes.size());
  }
}

TEST_CASE("Snappy's rare forms, and copies from before the start") {
  using namespace std::string_literals;
  CHECK(unpack_snappy("\x07\xfc\x01\0\0\0"s + "ab\x13\x02\0\0\0"s, 7) == "abababa");
  CHECK_FALSE(unpack_snappy("\x07\x04"s + "ab\x13\x03\0\0\0"s, 7));
  CHECK_FALSE(unpack_snappy("\x07\x04"s + "ab\x12\0\0"s, 7));
  // The same within the fast loop's reach: 100 bytes, a copy of 4 from 100 or 101 back, and 2,048 more.
  const std::string literal = "\xf0\x63" + std::string(100, 'z');
  const std::string rest = "\xf4\xff\x07" + std::string(2048, 'z');
  CHECK(unpack_snappy("\xe8\x10" + literal + "\x01\x64" + rest, 2152) == std::string(2152, 'z'));
  CHECK_FALSE(unpack_snappy("\xe8\x10" + literal + "\x01\x65" + rest, 2152));
}

}  // namespace
}  // namespace tenon::connectors

// The SHA-2 hashes of FIPS 180-4.
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>

#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

constexpr size_t kMostRounds = 80;

// The first 64 bits after the point of a square or cube root.
uint64_t root_fraction(unsigned number, unsigned degree) {
  using Wide = boost::multiprecision::uint256_t;
  Wide root = 0;
  for (int bit = 68; bit >= 0; --bit) {
    const Wide larger = root | Wide(1) << bit;
    if (boost::multiprecision::pow(larger, degree) <= Wide(number) << (64 * degree)) root = larger;
  }
  return static_cast<uint64_t>(root & UINT64_MAX);
}

// The standard takes its constants from the roots of the first primes.
std::array<uint64_t, kMostRounds> roots_of_primes(unsigned degree) {
  std::array<uint64_t, kMostRounds> roots{};
  for (unsigned number = 2, found = 0; found < kMostRounds; ++number) {
    unsigned divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) roots[found++] = root_fraction(number, degree);
  }
  return roots;
}

// Word is uint32_t for SHA-224 and SHA-256, and uint64_t for SHA-384 and SHA-512.
template <typename Word>
class Sha2 {
 public:
  explicit Sha2(size_t digest_bytes) : digest_bytes_(digest_bytes) {
    static const auto kSquareRoots = roots_of_primes(2);
    const bool shortened = digest_bytes < sizeof(state_);
    for (size_t i = 0; i < state_.size(); ++i) {
      state_[i] = shortened ? static_cast<Word>(kSquareRoots[8 + i]) : leading_bits(kSquareRoots[i]);
    }
  }

  std::string digest(std::string_view bytes) && {
    const uint64_t bits = bytes.size() * 8;
    for (; bytes.size() >= kBlockBytes; bytes.remove_prefix(kBlockBytes)) add_block(bytes.data());
    std::string tail = std::string(bytes) + '\x80';
    tail.resize((tail.size() + 2 * sizeof(Word) > kBlockBytes ? 2 : 1) * kBlockBytes - sizeof(bits));
    append_big_endian(tail, bits);
    for (size_t at = 0; at < tail.size(); at += kBlockBytes) add_block(tail.data() + at);
    std::string result;
    for (const Word word : state_) append_big_endian(result, word);
    return result.substr(0, digest_bytes_);
  }

 private:
  using Turns = std::array<int, 3>;
  static constexpr bool kWide = sizeof(Word) == 8;
  static constexpr size_t kBlockBytes = 16 * sizeof(Word);
  static constexpr size_t kRounds = kWide ? kMostRounds : 64;

  static Word leading_bits(uint64_t bits) { return static_cast<Word>(kWide ? bits : bits >> 32); }
  static Word rotate_rotate_shift(Word x, Turns by) { return std::rotr(x, by[0]) ^ std::rotr(x, by[1]) ^ x >> by[2]; }
  static Word rotate_thrice(Word x, Turns by) {
    return std::rotr(x, by[0]) ^ std::rotr(x, by[1]) ^ std::rotr(x, by[2]);
  }

  template <typename T>
  static void append_big_endian(std::string& out, T value) {
    for (size_t i = sizeof(T); i-- > 0;) out += static_cast<char>(value >> (8 * i));
  }

  void add_block(const char* block) {
    static const auto kCubeRoots = roots_of_primes(3);
    std::array<Word, kRounds> words{};
    for (size_t i = 0; i < kBlockBytes; ++i) {
      words[i / sizeof(Word)] = words[i / sizeof(Word)] << 8 | static_cast<unsigned char>(block[i]);
    }
    for (size_t i = 16; i < kRounds; ++i) {
      words[i] = words[i - 16] + rotate_rotate_shift(words[i - 15], kWide ? Turns{1, 8, 7} : Turns{7, 18, 3}) +
                 words[i - 7] + rotate_rotate_shift(words[i - 2], kWide ? Turns{19, 61, 6} : Turns{17, 19, 10});
    }
    std::array<Word, 8> work = state_;
    for (size_t i = 0; i < kRounds; ++i) {
      const auto [a, b, c, d, e, f, g, h] = work;
      const Word first = h + rotate_thrice(e, kWide ? Turns{14, 18, 41} : Turns{6, 11, 25}) + ((e & f) ^ (~e & g)) +
                         leading_bits(kCubeRoots[i]) + words[i];
      const Word second =
          rotate_thrice(a, kWide ? Turns{28, 34, 39} : Turns{2, 13, 22}) + ((a & b) ^ (a & c) ^ (b & c));
      work = {first + second, a, b, c, d + first, e, f, g};
    }
    for (size_t i = 0; i < state_.size(); ++i) state_[i] += work[i];
  }

  size_t digest_bytes_;
  std::array<Word, 8> state_{};
};

}  // namespace

void add_sha2(Registry& registry) {
  for (const size_t bits : {224, 256, 384, 512}) {
    const Kernel kernel = row_kernel<std::string, std::string_view>([bits](std::string_view bytes) {
      return bits <= 256 ? Sha2<uint32_t>(bits / 8).digest(bytes) : Sha2<uint64_t>(bits / 8).digest(bytes);
    });
    registry.add("sha" + std::to_string(bits), "the SHA-" + std::to_string(bits) + " hash",
                 {overload({TypeId::kBytea}, TypeId::kBytea, kernel, kInfallible)});
  }
}

}  // namespace tenon::expression

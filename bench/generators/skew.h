// Values of which a few are very frequent, and words that can be pronounced.
#pragma once

#include <cmath>

#include <array>
#include "bench/generators/data_files.h"

namespace tenon::bench {

// A rank below `count`. A rank's share falls with that power of it, which is below 1.
inline uint64_t skewed(uint64_t row, uint64_t column, uint64_t count, double power = 0.7) {
  constexpr uint64_t kSteps = uint64_t{1} << 40;
  const double share = static_cast<double>(draw(row, column, kSteps)) / kSteps;
  return std::min(static_cast<uint64_t>(std::pow(share, 1 / (1 - power)) * static_cast<double>(count)), count - 1);
}

// Gives each rank an id of its own from 1, so that the frequent ids lie all over their table.
inline uint64_t id_of_rank(uint64_t rank, uint64_t count) {
  constexpr uint64_t kPrime = 1'000'000'007;
  return rank * kPrime % count + 1;
}

// The same number always gives the same word.
inline std::string word(uint64_t number, size_t syllables) {
  constexpr std::string_view kConsonants = "nrltsmdkbhgvpfcjwz";
  constexpr std::string_view kVowels = "aeiou";
  std::string text;
  for (size_t i = 0; i < syllables; ++i) {
    text += kConsonants[skewed(number, 40 + 3 * i, kConsonants.size(), 0.3)];
    text += kVowels[draw(number, 41 + 3 * i, kVowels.size())];
    if (draw(number, 42 + 3 * i, 3) == 0) text += kConsonants[draw(number + 1, 42 + 3 * i, 6)];
  }
  return text;
}

inline std::string capitalised(std::string text) {
  text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

inline std::string person_name(uint64_t person) {
  const uint64_t family = skewed(person, 61, 200'000, 0.5);
  return capitalised(word(1'000'000 + skewed(person, 60, 5'000, 0.5), 2)) + ' ' +
         capitalised(word(family, 2 + family % 2));
}

inline std::string phrase(uint64_t row, uint64_t column, size_t most_words) {
  std::string text;
  for (size_t i = 0, count = 1 + draw(row, column, most_words); i < count; ++i) {
    const uint64_t number = skewed(row * 8 + i, column, 30'000);
    text += (i > 0 ? " " : "") + word(number, 1 + number % 3);
  }
  return text;
}

}  // namespace tenon::bench

#pragma once

#include <cstdint>
#include <random>

namespace tenon {

// A positive number that no other process will come upon.
[[nodiscard]] inline int64_t random_id() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seeds{device(), device(), device(), device()};
    return std::mt19937_64(seeds);
  }();
  return std::uniform_int_distribution<int64_t>(1)(generator);
}

}  // namespace tenon

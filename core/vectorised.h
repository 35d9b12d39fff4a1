// Runs a loop with the widest vectors that the processor has.
#pragma once

namespace tenon {
namespace internal {

template <auto Loop>
struct Clones;

template <typename Result, typename... Args, Result (*Loop)(Args...)>
struct Clones<Loop> {
#if defined(__x86_64__) && defined(__linux__)
  [[gnu::flatten, gnu::target("arch=x86-64-v4,tune=znver4")]] static Result avx512(Args... args) {
    return Loop(args...);
  }
  [[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] static Result avx2(Args... args) { return Loop(args...); }

  static Result widest(Args... args) {
    if (__builtin_cpu_supports("avx512bw")) return avx512(args...);
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? avx2(args...) : Loop(args...);
  }
#else
  static Result widest(Args... args) { return Loop(args...); }
#endif
};

}  // namespace internal

// `Loop` is compiled for AVX-512, AVX2 and plain x86-64. It must hold the loop itself: what it calls may stay plain.
template <auto Loop>
inline constexpr auto vectorised = internal::Clones<Loop>::widest;  // NOLINT(readability-identifier-naming)

}  // namespace tenon

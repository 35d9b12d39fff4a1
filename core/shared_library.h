#pragma once

namespace tenon {

// Loads the library if need be. Throws 58P01 where it is not installed.
[[nodiscard]] void* library_function(const char* library, const char* name);

}  // namespace tenon

// The name may itself be a macro, as ICU adds its version to each.
#define TENON_SPELLED(name) #name

// A function of a shared library that the program is not linked with, looked up on first use.
#define TENON_LOADED(library, name)                                                                 \
  [] {                                                                                              \
    static const auto function =                                                                    \
        reinterpret_cast<decltype(&name)>(::tenon::library_function(library, TENON_SPELLED(name))); \
    return function;                                                                                \
  }()

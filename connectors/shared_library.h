#pragma once

namespace tenon::connectors {

// Loads the library if need be. Throws 58P01 where it is not installed.
[[nodiscard]] void* library_function(const char* library, const char* name);

}  // namespace tenon::connectors

// A function of a shared library that the program is not linked with, looked up on first use.
#define TENON_LOADED(library, name)                                                               \
  [] {                                                                                            \
    static const auto function =                                                                  \
        reinterpret_cast<decltype(&name)>(::tenon::connectors::library_function(library, #name)); \
    return function;                                                                              \
  }()

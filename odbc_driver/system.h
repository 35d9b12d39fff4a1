// What the driver needs of its operating system. posix/ and windows/ each implement it.
#pragma once

#include <cstdio>
#include <memory>

#include "odbc_driver/endpoint.h"

namespace tenon::odbc {

// Narrow text is UTF-8, except on Windows, where it is in the host's code page.
#ifdef _WIN32
inline constexpr bool kNarrowIsUtf8 = false;
inline constexpr std::string_view kLibraryName = "tenonodbc.dll";
#else
inline constexpr bool kNarrowIsUtf8 = true;
inline constexpr std::string_view kLibraryName = "libtenonodbc.so";
#endif

// Both throw 22018 for a character that the other side lacks.
[[nodiscard]] std::string to_narrow(std::string_view utf8);
[[nodiscard]] std::string from_narrow(std::string_view narrow);

// Days since 1970-01-01, on the host's clock and in its zone.
[[nodiscard]] int64_t today();

using ScratchFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
// In the folder for temporary files. It goes when it is closed, or when the host ends in any way.
[[nodiscard]] ScratchFile open_scratch_file();

[[nodiscard]] wire::NamedValues keys_of_data_source(const std::string& name);

// Starts an engine, or shares one that the host has started, and hands `open` the endpoint, which keeps it alive.
// If `open` finds that engine gone, it is called once more, with another.
void open_private_engine(const EngineOptions& options, wire::Deadline deadline,
                         const std::function<void(Endpoint)>& open);

// Lets the user complete the keys of a connection in a dialog over `window`.
enum class Prompt : uint8_t { kAccepted, kCancelled, kNoDialog };
[[nodiscard]] Prompt prompt_for_keys(void* window, wire::NamedValues& keys);

}  // namespace tenon::odbc

// The settings of SET, --set and connection keys.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/time_zone.h"

namespace tenon {

enum class JoinAlgorithm : uint8_t { kAuto, kHash, kMerge, kNestedLoop, kRange };

enum class Engine : uint8_t { kLocal, kTrino, kAuto };

enum class Isolation : uint8_t { kReadCommitted, kRepeatableRead };

enum class Tracing : uint8_t { kTerse, kNormal, kVerbose };

struct SettingInfo {
  std::string_view name;
  std::string_view meaning;
  bool process_wide;  // memory_limit, threads and max_cache_disk
};

// A default-made Settings holds the defaults.
struct Settings {
  size_t memory_limit = default_memory_limit();
  size_t threads = default_threads();
  std::string cache_directory;             // as typed; empty for the private default
  std::string work_directory;              // as typed; empty for cache_directory
  std::string target_directory;            // as typed; empty for the working directory
  std::string reject_directory;            // the same
  std::optional<size_t> index_cache_size;  // nothing for auto
  std::optional<size_t> data_cache_size;   // nothing for auto
  std::optional<size_t> max_cache_disk;    // nothing for auto
  size_t max_buffer_rows = 2'000'000;
  Tracing tracing = Tracing::kNormal;
  JoinAlgorithm join_algorithm = JoinAlgorithm::kAuto;
  bool case_sensitive_joins = true;
  bool pushdown = true;
  Engine engine = Engine::kLocal;
  size_t offload_rows = 100'000'000;
  std::chrono::milliseconds statement_timeout{0};
  std::chrono::milliseconds lock_timeout{0};
  TimeZone timezone;
  std::vector<std::string> search_path{"public"};
  std::string application_name;
  bool default_transaction_read_only = false;
  bool transaction_read_only = false;
  Isolation default_transaction_isolation = Isolation::kReadCommitted;
  Isolation transaction_isolation = Isolation::kReadCommitted;
  bool shows_notices = true;  // client_min_messages
  std::string role;           // of SET ROLE; empty for the login's own
  bool row_security = true;
  // The caps on a service's user, which no session can set. Each is 0 for none.
  std::chrono::milliseconds max_statement_timeout{0};
  size_t max_memory = 0;
  size_t max_queries = 0;
  // The settings that users make up, whose names have a dot. Null for none.
  std::shared_ptr<const std::map<std::string, std::string>> custom;
  // No setting: the size of the process's pool, where `threads` is only a session's share of it.
  std::optional<size_t> pool_threads;

  // Names match in any letter case. Throws 42704 for an unknown one, naming the nearest, and 22023 for a bad value.
  void set(std::string_view name, std::string_view value);
  [[nodiscard]] std::string get(std::string_view name) const;
  [[nodiscard]] static std::span<const SettingInfo> all();
  [[nodiscard]] static const SettingInfo* find(std::string_view name);

  [[nodiscard]] static bool is_custom(std::string_view name) { return name.find('.') != std::string_view::npos; }
  // Whether get() knows the name. A custom setting is known once it has been set.
  [[nodiscard]] bool has(std::string_view name) const;

  static size_t default_memory_limit();
  static size_t default_threads();
};

// "256MB" in bytes, and back. Throws 22023.
[[nodiscard]] size_t parse_size(std::string_view text);
[[nodiscard]] std::string format_size(size_t bytes);

// The folders of a `;` list, with each ${VAR} expanded. Throws 22023 for a variable that is not set.
[[nodiscard]] std::vector<std::string> expand_directory_list(std::string_view list);

}  // namespace tenon

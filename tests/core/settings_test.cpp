#include "core/settings.h"

#include <catch2/catch.hpp>
#include <cstdlib>

#include "core/error.h"
#include "core/memory.h"

namespace tenon {
namespace {

std::string after_setting(std::string_view name, std::string_view value) {
  Settings settings;
  try {
    settings.set(name, value);
    return settings.get(name);
  } catch (const Error& error) {
    return std::string(error.state().code());
  }
}

TEST_CASE("a size takes any unit, in any letter case", "[settings]") {
  CHECK(parse_size("256MB") == 256 * kMegabyte);
  CHECK(parse_size(" 1.5 gb ") == 1536 * kMegabyte);
  CHECK(parse_size("17") == 17);
  CHECK(format_size(1536 * kMegabyte) == "1536MB");
  CHECK(format_size(1025) == "1025B");
  for (const char* bad : {"", "MB", "-1MB", "1XB", "1MB2", "nan", "inf", "1e30TB", "1é"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(parse_size(bad), Error);
  }
}

TEST_CASE("a setting shows its value in normal form, or refuses it", "[settings]") {
  const auto [name, value, shown] = GENERATE(table<std::string, std::string, std::string>({
      {"MEMORY_LIMIT", "1024kB", "1MB"},
      {"memory_limit", "1023kB", "22023"},
      {"data_cache_size", "1", "1B"},
      {"index_cache_size", "AUTO", "auto"},
      {"index_cache_size", "0", "22023"},
      {"threads", "0", "22023"},
      {"threads", "4x", "22023"},
      {"join_algorithm", "Nested_Loop", "nested_loop"},
      {"join_algorithm", "range", "22023"},
      {"pushdown", "false", "off"},
      {"pushdown", "perhaps", "22023"},
      {"statement_timeout", "1500", "1500ms"},
      {"statement_timeout", "120 s", "2min"},
      {"search_path", "HR, \"My \"\"Own\"\"\"", "hr, \"My \"\"Own\"\"\""},
      {"search_path", "a,,b", "22023"},
      {"timezone", "europe/berlin", "Europe/Berlin"},
      {"client_encoding", "utf-8", "UTF8"},
      {"client_encoding", "LATIN1", "0A000"},
      {"DateStyle", "ISO", "ISO, MDY"},
      {"DateStyle", "ISO, DMY", "0A000"},
      {"extra_float_digits", "0", "0A000"},
      {"standard_conforming_strings", "off", "0A000"},
      {"server_version", "9", "55P02"},
      {"tracing", "loud", "22023"},
      {"max_buffer_rows", "0", "22023"},
      {"no_such_thing", "1", "42704"},
  }));
  CAPTURE(name, value);
  CHECK(after_setting(name, value) == shown);
}

TEST_CASE("every setting accepts the text of its own default", "[settings]") {
  for (const SettingInfo& setting : Settings::all()) {
    CAPTURE(setting.name);
    const std::string shown = Settings().get(setting.name);
    CHECK(after_setting(setting.name, shown) == shown);
  }
}

TEST_CASE("an unknown setting names the nearest", "[settings]") {
  CHECK_THROWS_MATCHES(Settings().set("memory_limt", "1GB"), Error, Catch::Predicate<Error>([](const Error& error) {
                         return error.hint() == "Perhaps you meant \"memory_limit\".";
                       }));
}

TEST_CASE("a directory list is split before its variables are expanded", "[settings]") {
  setenv("TENON_TEST_FOLDER", "/a;b", 1);
  CHECK(expand_directory_list("${TENON_TEST_FOLDER}/x; /y ;") == std::vector<std::string>{"/a;b/x", "/y"});
  CHECK(after_setting("cache_directory", "${TENON_TEST_UNSET}") == "22023");
  CHECK(after_setting("cache_directory", "${TENON_TEST_FOLDER") == "22023");
}

}  // namespace
}  // namespace tenon

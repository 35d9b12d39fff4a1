#include "sql/text/hints.h"

#include <fmt/format.h>

#include <boost/spirit/home/x3.hpp>

#include "cache/persistent_cache.h"
#include "core/names.h"

namespace tenon::sql {
namespace {

namespace x3 = boost::spirit::x3;

struct Written {
  std::string name;
  std::vector<std::string> aliases;
  std::vector<std::pair<std::string, std::string>> properties;
};

std::vector<Written> read(std::string_view text, int offset) {
  std::vector<Written> hints;
  const auto between = [](char quote) {
    return x3::lexeme[quote >> *(~x3::char_(quote) | quote >> x3::char_(quote)) >> quote];
  };
  const auto word = x3::rule<class WordTag, std::string>() =
      between('\'') | between('"') | x3::lexeme[+~x3::char_(" \t\r\n(),='\"")];
  const auto on_name = [&](auto& context) { hints.push_back({x3::_attr(context)}); };
  const auto on_alias = [&](auto& context) { hints.back().aliases.push_back(x3::_attr(context)); };
  const auto on_key = [&](auto& context) { hints.back().properties.emplace_back(x3::_attr(context), ""); };
  const auto on_value = [&](auto& context) { hints.back().properties.back().second = x3::_attr(context); };
  const auto argument = (&(word >> '=') >> word[on_key] >> '=' >> word[on_value]) | word[on_alias];
  const auto hint = word[on_name] >> '(' >> *(argument >> -x3::lit(',')) >> ')' >> -x3::lit(',');

  const auto* next = text.begin();
  x3::phrase_parse(next, text.end(), *hint, x3::char_(" \t\r\n"));
  if (next == text.end()) return hints;
  throw Error(SqlState::kSyntaxError, "syntax error in a hint")
      .hint("Write NAME(alias …, property=value), as in MASTER(d) or JOINER(e d, data_cache_size='64MB').")
      .at(offset + static_cast<int>(next - text.begin()));
}

Error unknown(std::string_view kind, const std::string& name, const std::vector<std::string>& known) {
  Error error(SqlState::kSyntaxError, "unknown {} \"{}\"", kind, name);
  const std::optional<std::string> nearest = nearest_name(name, known);
  return nearest ? std::move(error).hint("Perhaps you meant {}.", *nearest) : error;
}

void set_property(Hint& hint, const std::string& name, const std::string& value) {
  plan::JoinerProperties& properties = hint.join.properties;
  Settings parsed;
  if (name == "index_cache_size" || name == "data_cache_size") {
    parsed.set("data_cache_size", value);
    (name == "index_cache_size" ? properties.index_cache_size : properties.data_cache_size) =
        parsed.data_cache_size.value_or(SIZE_MAX);
  } else if (name == "cache_directory") {
    properties.cache_directory = value;
  } else if (name == "case_sensitive") {
    parsed.set("case_sensitive_joins", value);
    properties.case_sensitive = parsed.case_sensitive_joins;
  } else {
    std::vector<std::string> known{"index_cache_size", "data_cache_size", "cache_directory", "case_sensitive"};
    if (!hint.lookup) throw unknown("Joiner property", name, known);
    known.insert(known.end(), {"persistent", "store_on_disk", "max_buffer_rows", "on_multiple_match", "refresh"});
    throw unknown("Lookup property", name, known)
        .detail("The properties are {}. on_multiple_match is all, first, last or error.", fmt::join(known, ", "));
  }
}

// False for a property that Joiners have too.
bool set_lookup_property(plan::LookupProperties& lookup, const std::string& name, const std::string& value) {
  const auto refusal = [&](std::string_view choices) {
    return Error(SqlState::kInvalidParameterValue, "invalid value for Lookup property \"{}\": \"{}\"", name, value)
        .hint("Give {}.", choices);
  };
  const std::string word = ascii_lower(value);
  if (name == "persistent") {
    cache::PersistentCache::check_name(value);
    lookup.persistent = value;
  } else if (name == "store_on_disk" || name == "refresh") {
    if (word != "on" && word != "true" && word != "off" && word != "false") throw refusal("on or off");
    (name == "refresh" ? lookup.refresh : lookup.store_on_disk) = word == "on" || word == "true";
  } else if (name == "max_buffer_rows") {
    Settings parsed;
    parsed.set(name, value);
    lookup.max_buffer_rows = parsed.max_buffer_rows;
  } else if (name == "on_multiple_match") {
    constexpr std::array<std::string_view, 4> kPolicies{"all", "first", "last", "error"};  // as in MultipleMatch
    const auto* found = std::find(kPolicies.begin(), kPolicies.end(), word);
    if (found == kPolicies.end()) throw refusal("all, first, last or error");
    lookup.on_multiple_match = static_cast<plan::MultipleMatch>(found - kPolicies.begin());
  } else {
    return false;
  }
  return true;
}

Hint interpret(Written written) {
  const std::string name = ascii_lower(written.name);
  Hint hint{{.text = fmt::format("{}({})", written.name, fmt::join(written.aliases, " "))}, std::move(written.aliases)};
  if (name == "master") {
    hint.join.master = true;
  } else if (name == "hash" || name == "merge" || name == "nested_loop") {
    Settings parsed;
    parsed.set("join_algorithm", name);
    hint.join.algorithm = parsed.join_algorithm;
  } else if (name == "lookup") {
    if (hint.aliases.size() > 1) throw Error(SqlState::kSyntaxError, "hint {} must name one table", hint.join.text);
    hint.lookup = {.hint = hint.join.text};
  } else if (name != "joiner") {
    throw unknown("hint", written.name, {"MASTER", "HASH", "MERGE", "NESTED_LOOP", "JOINER", "LOOKUP"});
  }
  if (hint.aliases.empty()) throw Error(SqlState::kSyntaxError, "hint {} names no table", written.name);
  for (const auto& [property, value] : written.properties) {
    if (!hint.lookup || !set_lookup_property(*hint.lookup, ascii_lower(property), value))
      set_property(hint, ascii_lower(property), value);
  }
  return hint;
}

}  // namespace

std::vector<Hint> parse_hints(std::string_view text, int offset) {
  std::vector<Hint> hints;
  for (Written& written : read(text, offset)) {
    try {
      hints.push_back(interpret(std::move(written)));
    } catch (Error& error) {
      error.set_offset(offset);
      throw;
    }
  }
  return hints;
}

}  // namespace tenon::sql

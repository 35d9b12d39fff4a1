#include "connectors/delta/actions.h"

#include "connectors/lake/faults.h"
#include "connectors/lake/paths.h"
#include "formats/json/text.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/table.h"
#include "source/read_rows.h"
#include "vector/nested.h"

namespace tenon::connectors::delta {
namespace {

constexpr std::string_view kLogFile = "Delta log file";

bool is_needed(const parquet::Field& action, const parquet::Field& member) {
  constexpr std::array<std::string_view, 11> kNeeded{
      "path",           "partitionValues",  "size",          "stats",
      "deletionVector", "schemaString",     "format",        "partitionColumns",
      "configuration",  "minReaderVersion", "readerFeatures"};
  if (member.name == "stats_parsed") return std::ranges::count(action.fields, "stats", &parquet::Field::name) == 0;
  return std::ranges::count(kNeeded, member.name) > 0;
}

// The columns of one kind of action.
struct ActionColumns {
  std::string kind;
  size_t first = 0;
  std::vector<std::string> names;
};

// Makes a column of each member that is needed, so that the others are not decoded.
std::vector<ActionColumns> split_actions(std::vector<parquet::Field>& fields, std::span<const std::string_view> kinds) {
  std::vector<ActionColumns> actions;
  std::vector<parquet::Field> split;
  for (const parquet::Field& action : fields) {
    if (std::ranges::count(kinds, action.name) == 0) continue;
    ActionColumns columns{action.name, split.size()};
    for (const parquet::Field& member : action.fields) {
      if (!is_needed(action, member)) continue;
      parquet::Field& own = split.emplace_back(action);
      own.fields = {member};
      std::tie(own.first_leaf, own.end_leaf) = std::pair(member.first_leaf, member.end_leaf);
      parquet::settle_group(own);
      parquet::require(own.whole_type().id == TypeId::kRow, "an action is not a struct");
      columns.names.push_back(member.name);
    }
    // Some writers give a kind that does not occur the type of NULL.
    parquet::require(!columns.names.empty() || action.annotation.kind == parquet::Logical::kAlwaysNull,
                     "an action lacks its fields");
    if (!columns.names.empty()) actions.push_back(std::move(columns));
  }
  fields = std::move(split);
  return actions;
}

void take_rows(const Batch& rows, const ActionColumns& action, const TakeAction& take) {
  std::vector<Vector> members;
  for (size_t i = 0; i < action.names.size(); ++i) members.push_back(field_of(rows.columns[action.first + i], 0));
  std::string text;
  for (size_t row = 0; row < rows.size; ++row) {
    if (rows.columns[action.first].is_null(row)) continue;
    text.clear();
    for (size_t i = 0; i < members.size(); ++i) {
      text.append(i == 0 ? "{\"" : ",\"").append(action.names[i]).append("\":");
      json::append_value(text, members[i], row);
    }
    take(action.kind, lake::Json::trusted(text += '}'));
  }
}

}  // namespace

void read_json_actions(const FileName& name, std::string_view text, const TakeAction& take) {
  JsonReader reader;
  lake::naming(kLogFile, name.shown, [&] {
    if (trim_json(text).empty()) throw lake::damaged("it is empty");
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (trim_json(line).empty()) continue;
      lake::Json::parse(line, reader).for_each_member([&](std::string_view kind, lake::Json action) {
        if (action) take(kind, action);
      });
    }
  });
}

void read_checkpoint_actions(const FileName& name, std::span<const std::string_view> kinds, const TakeAction& take) {
  if (name.shown.ends_with(".json")) {
    return read_json_actions(name, lake::read_whole_file(name), [&](std::string_view kind, lake::Json action) {
      if (std::ranges::count(kinds, kind) > 0) take(kind, action);
    });
  }
  std::vector<ActionColumns> actions;
  const std::shared_ptr<const Table> table = parquet::open_adapted_file(
      name.readable({}), {[&](std::vector<parquet::Field>& fields) { actions = split_actions(fields, kinds); }});
  if (actions.empty()) return;
  const RowSource next = read_rows(table, all_columns(*table));
  while (const std::optional<Batch> rows = next()) {
    for (const ActionColumns& action : actions)
      lake::naming(kLogFile, name.shown, [&] { take_rows(*rows, action, take); });
  }
}

}  // namespace tenon::connectors::delta

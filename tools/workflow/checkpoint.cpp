// A checkpoint is a list of records: its receipt's place, and then each relation's definition, file and last value.
// A file of rows is a series of frames, of which an empty one is the last.
#include "tools/workflow/checkpoint.h"

#include <sys/stat.h>

#include <fstream>

#include "cache/record.h"
#include "catalog/relation_record.h"
#include "core/parse.h"
#include "core/random_id.h"
#include "io/output_file.h"
#include "storage/part_writer.h"
#include "storage/row_frames.h"

namespace tenon::tools {
namespace {

using cache::make_record;
using cache::read_record;
using Fields = std::vector<std::string>;

constexpr std::string_view kRowsExtension = ".rows";
constexpr size_t kRelationFields = 4;

Error lost_tables(std::string_view cause) {
  return Error(SqlState::kDataCorrupted, "the step's temporary tables cannot be restored")
      .detail("{}", cause)
      .hint("To run every step again, use --restart.");
}

Fields fields_of(const std::string& record, size_t least_count) {
  Fields fields = read_record(record);
  if (fields.size() < least_count) throw lost_tables("The journal is damaged.");
  return fields;
}

// Its id, and then the table's name, its server and its options.
std::string record_of_receipt(const ReceiptPlace& receipt) {
  Fields fields{receipt.id};
  if (!receipt.table) return make_record(fields);
  fields.insert(fields.end(), {receipt.table->name.name, receipt.table->foreign()->server});
  for (const auto& [name, value] : receipt.table->foreign()->options) fields.insert(fields.end(), {name, value});
  return make_record(fields);
}

std::vector<Fields> relations_in(const std::string& checkpoint) {
  const Fields records = fields_of(checkpoint, 1);
  std::vector<Fields> relations;
  for (const std::string& record : std::span(records).subspan(1))
    relations.push_back(fields_of(record, kRelationFields));
  return relations;
}

}  // namespace

std::string CheckpointFiles::file_of(const catalog::Table& table,
                                     const std::shared_ptr<const catalog::TableState>& state) {
  for (const auto& [name, saved] : saved_) {
    if (saved.lock() == state) return name;
  }
  if (mkdir(folder_.c_str(), S_IRWXU) == 0) sync_folder(folder_.parent_path());
  std::string name = fmt::format("{:016x}{}", random_id(), kRowsExtension);
  OutputFile file(folder_ / name, OutputFile::Own{});
  const auto stored = std::make_shared<storage::StoredTable>(table.shape(), state->rows);
  const connectors::RowSource rows = connectors::read_rows(stored, connectors::all_columns(*stored));
  while (std::optional<Batch> batch = rows()) {
    std::string frames;
    storage::append_frames(frames, *std::move(batch));
    file.append(frames);
  }
  file.append(std::string(sizeof(storage::FrameHead), '\0'));
  file.commit();
  saved_[name] = state;
  return name;
}

std::string CheckpointFiles::save(engine::SessionState& session, const ReceiptPlace& receipt) {
  Fields records{record_of_receipt(receipt)};
  const catalog::Contents& temporary = *session.transaction.temporary();
  for (const auto& [name, relation] : temporary.relations) {
    const catalog::Table* table = relation->table();
    const storage::Counter::State counter =
        relation->sequence() != nullptr ? relation->sequence()->counter->known_state() : storage::Counter::State();
    records.push_back(make_record({catalog::record_of_relation(*relation, {}),
                                   table != nullptr ? file_of(*table, temporary.states.at(table->id)) : "",
                                   std::to_string(counter.last), counter.is_called ? "called" : ""}));
  }
  return make_record(records);
}

catalog::TableState CheckpointFiles::read_rows(const catalog::Relation& relation, const std::string& name,
                                               const engine::SessionState& session) const {
  const catalog::Table& table = *relation.table();
  const std::filesystem::path path = folder_ / name;
  const auto damaged = [&] { return lost_tables(fmt::format("File \"{}\" is missing or damaged.", path.native())); };
  catalog::TableState state = catalog::TableState::empty(table.id, relation.name.name);
  state.shelf->use_settings(session.settings, session.working_directory);
  storage::PartWriter parts(table.shape(), {relation.name.name, state.shelf});
  std::ifstream file(path, std::ios::binary);
  std::error_code ignored;
  for (storage::FrameHead head;;) {
    if (!file.read(reinterpret_cast<char*>(&head), sizeof(head)) || head.size > file_size(path, ignored))
      throw damaged();
    if (head.size == 0) break;
    std::string body(head.size, '\0');
    const std::optional<Batch> rows =
        file.read(body.data(), std::ssize(body)) ? storage::read_frame(head, body, table.columns) : std::nullopt;
    if (!rows) throw damaged();
    parts.add(*rows);
  }
  if (file.peek() != EOF) throw damaged();
  state.rows.append(parts.finish());
  return state;
}

void CheckpointFiles::restore(const std::string& checkpoint, engine::SessionState& session) {
  session.transaction.change_temporary([&](catalog::Contents& contents) {
    for (const Fields& fields : relations_in(checkpoint)) {
      storage::Counter::State counter{.is_called = !fields[3].empty()};
      const bool has_value = parse_integer(fields[2], counter.last) == Parsed::kOk;
      const std::optional<catalog::Relation> relation = catalog::relation_in_record(
          fields[0], {}, [&](int64_t id) { return std::make_shared<storage::Counter>(id, counter, nullptr); });
      if (!relation || !has_value) throw lost_tables("The journal is damaged.");
      contents.put(*relation);
      if (relation->table() == nullptr) continue;
      contents.put(read_rows(*relation, fields[1], session));
      saved_[fields[1]] = contents.states.at(relation->table()->id);
    }
  });
}

ReceiptPlace CheckpointFiles::receipt_in(const std::string& checkpoint) {
  const Fields fields = fields_of(fields_of(checkpoint, 1)[0], 1);
  if (fields.size() < 3) return {fields[0]};
  catalog::ForeignTable table{fields[2]};
  for (size_t i = 3; i + 1 < fields.size(); i += 2) table.options[fields[i]] = fields[i + 1];
  return {fields[0], catalog::Relation{{"", fields[1]}, std::move(table)}};
}

void CheckpointFiles::keep_only(const std::vector<std::string>& checkpoints) {
  std::set<std::string> named;
  for (const std::string& checkpoint : checkpoints) {
    for (const Fields& relation : relations_in(checkpoint)) named.insert(relation[1]);
  }
  std::erase_if(saved_, [&](const auto& entry) { return !named.contains(entry.first); });
  std::error_code ignored;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder_, ignored)) {
    if (path.extension() == kRowsExtension && !named.contains(path.filename())) remove(path, ignored);
  }
  if (named.empty() && is_directory(symlink_status(folder_, ignored))) remove(folder_, ignored);
}

}  // namespace tenon::tools

// A file of rows is a series of frames: a size, a checksum and a column batch. The first holds the columns' defaults,
// and an empty one ends the file.
#include "tools/workflow/checkpoint.h"

#include <sys/stat.h>

#include <fstream>
#include <numeric>
#include <random>

#include "cache/file.h"
#include "cache/record.h"
#include "cache/type_record.h"
#include "core/parse.h"
#include "io/output_file.h"
#include "wire/column_batch.h"

namespace tenon::tools {
namespace {

using cache::make_record;
using cache::read_record;
using Fields = std::vector<std::string>;

constexpr std::string_view kRowsExtension = ".rows";

struct FrameHead {
  uint64_t size = 0;
  uint64_t checksum = 0;
};

Error lost_tables(std::string_view cause) {
  return Error(SqlState::kDataCorrupted, "the step's session tables cannot be restored")
      .detail("{}", cause)
      .hint("To run every step again, use --restart.");
}

Fields fields_of(const std::string& record, size_t count) {
  Fields fields = read_record(record);
  if (fields.size() != count) throw lost_tables("The journal is damaged.");
  return fields;
}

int64_t number_in(const std::string& field) {
  int64_t number = 0;
  if (parse_integer(field, number) != Parsed::kOk) throw lost_tables("The journal is damaged.");
  return number;
}

template <typename... Numbers>
std::string record_of_numbers(Numbers... numbers) {
  return make_record({std::to_string(static_cast<int64_t>(numbers))...});
}

std::string record_of_columns(const std::vector<Column>& columns) {
  Fields records;
  for (const auto& [name, type, nullable] : columns)
    records.push_back(make_record({name, cache::record_of_type(type)}) + record_of_numbers(nullable));
  return make_record(records);
}

std::vector<Column> columns_in(const std::string& record) {
  std::vector<Column> columns;
  for (const std::string& each : read_record(record)) {
    const Fields fields = fields_of(each, 3);
    const std::optional<Type> type = cache::type_in_record(fields[1]);
    if (!type) throw lost_tables("The journal is damaged.");
    columns.push_back({fields[0], *type, number_in(fields[2]) != 0});
  }
  return columns;
}

std::string record_of_indexes(const std::vector<connectors::SessionIndex>& indexes) {
  Fields records;
  for (const connectors::SessionIndex& index : indexes) {
    std::string columns;
    for (const size_t column : index.columns) columns += record_of_numbers(column);
    records.push_back(make_record({index.name, columns}) +
                      record_of_numbers(index.unique, index.primary, index.is_constraint));
  }
  return make_record(records);
}

connectors::SessionIndex index_in(const std::string& record) {
  const Fields fields = fields_of(record, 5);
  connectors::SessionIndex index{fields[0], {}, fields[2] == "1", fields[3] == "1", fields[4] == "1"};
  for (const std::string& column : read_record(fields[1])) index.columns.push_back(number_in(column));
  return index;
}

std::string record_of_pins(const catalog::ColumnPins& pins) {
  Fields records;
  for (const auto& [place, columns] : pins) {
    for (const auto& [name, source] : columns) records.push_back(make_record({place, name, source}));
  }
  return make_record(records);
}

std::string record_of_view(const catalog::View& view) {
  Fields reads;
  for (const catalog::RelationName& read : view.reads) reads.push_back(make_record({read.schema, read.name}));
  return make_record({view.sql, make_record(view.column_names), make_record(reads), make_record(view.search_path),
                      view.base_directory.native(), record_of_pins(view.pins)});
}

catalog::View view_in(const std::string& record) {
  const Fields fields = fields_of(record, 6);
  catalog::View view{.sql = fields[0], .column_names = read_record(fields[1])};
  for (const std::string& read : read_record(fields[2])) {
    const Fields name = fields_of(read, 2);
    view.reads.push_back({name[0], name[1]});
  }
  view.search_path = read_record(fields[3]);
  view.base_directory = fields[4];
  for (const std::string& pin : read_record(fields[5])) {
    const Fields parts = fields_of(pin, 3);
    view.pins[parts[0]].push_back({parts[1], parts[2]});
  }
  return view;
}

void write_frame(OutputFile& file, std::string_view body) {
  const FrameHead head{body.size(), cache::checksum(body)};
  file.append({reinterpret_cast<const char*>(&head), sizeof(head)});
  file.append(body);
}

// The column-batch format has only the basic types, so any other goes as one that has the same storage.
Type carrier_of(const Type& type) {
  for (const TypeId basic : {TypeId::kBytea, TypeId::kInteger, TypeId::kBigint, TypeId::kUuid}) {
    if (!type.is_basic() && Type(basic).storage() == type.storage()) return basic;
  }
  return type;
}

void write_rows(OutputFile& file, Batch rows) {
  if (rows.size > 1 && rows.byte_size() > kMegabyte) {
    write_rows(file, rows.slice(0, rows.size / 2));
    return write_rows(file, rows.slice(rows.size / 2, rows.size - rows.size / 2));
  }
  for (Vector& column : rows.columns) column = column.retyped(carrier_of(column.type()));
  std::string message;
  {
    wire::Writer writer(message, '\0');
    wire::write_column_batch(writer, rows);
  }
  write_frame(file, std::string_view(message).substr(sizeof(uint32_t)));
}

void write_table(OutputFile& file, connectors::SessionTable& table) {
  Batch defaults{.size = 1};
  for (size_t i = 0; i < table.columns().size(); ++i) {
    const bool has_default = i < table.defaults().size() && !table.defaults()[i].is_null();
    defaults.columns.push_back(has_default ? Vector::constant(table.defaults()[i], 1)
                                           : Vector::all_null(table.columns()[i].type, 1));
  }
  write_rows(file, defaults);
  connectors::ScanRequest request{std::vector<size_t>(table.columns().size())};
  std::iota(request.columns.begin(), request.columns.end(), 0);
  const auto memory = std::make_shared<MemoryAccount>("a checkpoint");
  const std::shared_ptr<const connectors::Table> snapshot = table.snapshot();
  const std::unique_ptr<connectors::Scan> scan = snapshot->scan(request, *memory);
  for (const std::unique_ptr<connectors::Reader> reader = scan->make_reader(); reader->next_morsel();) {
    while (const size_t count = reader->next_rows()) {
      Batch rows{.size = count};
      for (const size_t column : request.columns) rows.columns.push_back(reader->column(column, std::nullopt));
      write_rows(file, std::move(rows));
    }
  }
  write_frame(file, "");
}

class SavedRows {
 public:
  SavedRows(const std::filesystem::path& path, const std::vector<Column>& columns)
      : path_(path), columns_(columns), file_(path, std::ios::binary) {}

  std::optional<Batch> next() {
    FrameHead head;
    std::error_code ignored;
    if (!file_.read(reinterpret_cast<char*>(&head), sizeof(head)) || head.size > file_size(path_, ignored))
      throw damaged();
    std::string body(head.size, '\0');
    if (!file_.read(body.data(), std::ssize(body)) || cache::checksum(body) != head.checksum) throw damaged();
    if (body.empty()) return std::nullopt;
    Batch rows = wire::read_column_batch(wire::Reader(body));
    if (rows.columns.size() != columns_.size()) throw damaged();
    for (size_t i = 0; i < columns_.size(); ++i) rows.columns[i] = rows.columns[i].retyped(columns_[i].type);
    return rows;
  }

  std::vector<Value> defaults() {
    const std::optional<Batch> row = next();
    if (!row) throw damaged();
    std::vector<Value> values;
    for (const Vector& column : row->columns) values.push_back(column.value(0));
    return values;
  }

 private:
  [[nodiscard]] Error damaged() const {
    return lost_tables(fmt::format("File \"{}\" is missing or damaged.", path_.native()));
  }

  std::filesystem::path path_;
  const std::vector<Column>& columns_;
  std::ifstream file_;
};

}  // namespace

std::string CheckpointFiles::file_of(connectors::SessionTable& table) {
  const std::shared_ptr<const connectors::Table> snapshot = table.snapshot();
  for (const auto& [name, saved] : saved_) {
    if (saved.lock() == snapshot) return name;
  }
  if (mkdir(folder_.c_str(), S_IRWXU) == 0) sync_folder(folder_.parent_path());
  std::random_device random;
  std::string name = fmt::format("{:08x}{:08x}{}", random(), random(), kRowsExtension);
  OutputFile file(folder_ / name, folder_ / name);
  write_table(file, table);
  file.commit();
  saved_[name] = snapshot;
  return name;
}

// Each relation is its schema, its name, its file, and its definition. A view has no file.
std::string CheckpointFiles::save(engine::SessionState& session) {
  Fields relations;
  for (const auto& [name, relation] : session.relations) {
    const auto& table = relation.table;
    relations.push_back(
        make_record({name.schema, name.name, table ? file_of(*table) : "",
                     table ? make_record({record_of_columns(table->columns()), record_of_indexes(table->indexes())})
                           : record_of_view(*relation.view)}));
  }
  return make_record(relations);
}

void CheckpointFiles::restore(const std::string& checkpoint, engine::SessionState& session) {
  for (const std::string& relation : read_record(checkpoint)) {
    const Fields fields = fields_of(relation, 4);
    const catalog::RelationName name{fields[0], fields[1]};
    if (fields[2].empty()) {
      session.relations.put(name, {nullptr, view_in(fields[3])});
      continue;
    }
    const Fields definition = fields_of(fields[3], 2);
    const std::vector<Column> columns = columns_in(definition[0]);
    SavedRows rows(folder_ / fields[2], columns);
    const auto table = std::make_shared<connectors::SessionTable>(name.name, columns, rows.defaults());
    table->use_settings(session.settings, session.working_directory);
    for (const std::string& index : read_record(definition[1])) table->add_index(index_in(index));
    table->insert([&] { return rows.next(); });
    session.relations.put(name, {table});
    saved_[fields[2]] = table->snapshot();
  }
}

void CheckpointFiles::keep_only(const std::vector<std::string>& checkpoints) {
  std::set<std::string> named;
  for (const std::string& checkpoint : checkpoints) {
    for (const std::string& relation : read_record(checkpoint)) named.insert(fields_of(relation, 4)[2]);
  }
  std::erase_if(saved_, [&](const auto& entry) { return !named.contains(entry.first); });
  std::error_code ignored;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder_, ignored)) {
    if (path.extension() == kRowsExtension && !named.contains(path.filename())) remove(path, ignored);
  }
  if (named.empty() && is_directory(symlink_status(folder_, ignored))) remove(folder_, ignored);
}

}  // namespace tenon::tools

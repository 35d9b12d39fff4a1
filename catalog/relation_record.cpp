#include "catalog/relation_record.h"

#include "cache/file.h"
#include "cache/record.h"
#include "cache/type_record.h"
#include "core/parse.h"

namespace tenon::catalog {
namespace {

// The fields of each kind of record, in their order. One list serves for writing and for reading.
auto fields_of(RelationName& name) { return std::tie(name.schema, name.name); }
auto fields_of(Column& column) { return std::tie(column.name, column.type, column.nullable); }
auto fields_of(PinnedColumn& pin) { return std::tie(pin.name, pin.source); }
auto fields_of(View& view) {
  return std::tie(view.sql, view.column_names, view.reads, view.search_path, view.base_directory, view.owner,
                  view.pins);
}
auto fields_of(StoredExpression& value) { return std::tie(value.sql, value.search_path, value.sequences); }
auto fields_of(ColumnDefault& given) { return std::tie(given.kind, given.value); }
auto fields_of(Index& index) {
  return std::tie(index.name, index.columns, index.is_unique, index.is_primary, index.is_constraint, index.parts,
                  index.predicate);
}
auto fields_of(Check& check) { return std::tie(check.name, check.condition); }
auto fields_of(ForeignKey& key) {
  return std::tie(key.name, key.columns, key.table, key.referenced, key.on_update, key.on_delete, key.matches_fully);
}
auto fields_of(Materialization& view) { return std::tie(view.query, view.refresh_micros, view.watermark); }
auto fields_of(Table& table) {
  return std::tie(table.id, table.columns, table.defaults, table.indexes, table.checks, table.foreign_keys,
                  table.materialization, table.owner, table.on_commit, table.is_compacted);
}
auto fields_of(Sequence::Options& options) {
  return std::tie(options.type, options.start, options.increment, options.least, options.greatest, options.cycles);
}
auto fields_of(Sequence& sequence) {
  return std::tie(sequence.options, sequence.counter, sequence.owner, sequence.table, sequence.column);
}
auto fields_of(std::pair<std::string, std::vector<PinnedColumn>>& place) { return std::tie(place.first, place.second); }

// By CheckOption. It is no field, so that the records of earlier versions keep their form.
constexpr std::array<std::string_view, 3> kViewKinds{"view", "view with local check", "view with cascaded check"};

using PinList = std::vector<std::pair<std::string, std::vector<PinnedColumn>>>;

struct RecordWriter {
  const std::filesystem::path& directory;

  template <typename T>
  std::string operator()(T& value) const {
    if constexpr (std::is_same_v<T, std::string>) {
      return value;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return std::to_string(static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<T, Type>) {
      return cache::record_of_type(value);
    } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
      return directory.empty() ? value : value.lexically_relative(directory);
    } else if constexpr (std::is_same_v<T, std::shared_ptr<storage::Counter>>) {
      return std::to_string(value->id());
    } else if constexpr (std::is_same_v<T, ColumnPins>) {
      PinList places(value.begin(), value.end());
      return (*this)(places);
    } else if constexpr (std::is_same_v<T, std::optional<Materialization>>) {
      return value ? (*this)(*value) : "";
    } else if constexpr (std::ranges::range<T>) {
      std::vector<std::string> items;
      for (auto& item : value) items.push_back((*this)(item));
      return cache::make_record(items);
    } else {
      return std::apply([&](auto&... fields) { return cache::make_record({(*this)(fields)...}); }, fields_of(value));
    }
  }
};

struct RecordReader {
  const std::filesystem::path& directory;
  const MakeCounter& make_counter;

  template <typename T>
  bool operator()(const std::string& text, T& value) const {
    int64_t number = 0;
    if constexpr (std::is_same_v<T, std::string>) {
      value = text;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      if (parse_integer(text, number) != Parsed::kOk) return false;
      value = static_cast<T>(number);
    } else if constexpr (std::is_same_v<T, Type>) {
      const std::optional<Type> type = cache::type_in_record(text);
      if (!type) return false;
      value = *type;
    } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
      value = (directory / text).lexically_normal();
    } else if constexpr (std::is_same_v<T, std::shared_ptr<storage::Counter>>) {
      return (*this)(text, number) && (value = make_counter(number)) != nullptr;
    } else if constexpr (std::is_same_v<T, ColumnPins>) {
      PinList places;
      if (!(*this)(text, places)) return false;
      value = {places.begin(), places.end()};
    } else if constexpr (std::is_same_v<T, std::optional<Materialization>>) {
      return text.empty() || (*this)(text, value.emplace());
    } else if constexpr (std::ranges::range<T>) {
      return std::ranges::all_of(cache::read_record(text),
                                 [&](const std::string& item) { return (*this)(item, value.emplace_back()); });
    } else {
      const std::vector<std::string> texts = cache::read_record(text);
      size_t next = 0;
      return std::apply(
          [&](auto&... fields) { return texts.size() == sizeof...(fields) && ((*this)(texts[next++], fields) && ...); },
          fields_of(value));
    }
    return true;
  }
};

std::string checksum_text(const std::string& kind, const std::string& name, const std::string& definition) {
  return std::to_string(cache::checksum(cache::make_record({kind, name, definition})));
}

}  // namespace

std::string record_of_relation(const Relation& given, const std::filesystem::path& directory) {
  Relation relation = given;
  const RecordWriter write{directory};
  const std::string name = write(relation.name);
  const View* view = relation.view();
  const std::string kind(view != nullptr ? kViewKinds.at(static_cast<size_t>(view->check_option))
                                         : (relation.table() != nullptr ? "table" : "sequence"));
  const std::string definition = view != nullptr   ? write(std::get<View>(relation.definition))
                                 : kind == "table" ? write(std::get<Table>(relation.definition))
                                                   : write(std::get<Sequence>(relation.definition));
  return cache::make_record({kind, name, definition, checksum_text(kind, name, definition)});
}

std::optional<Relation> relation_in_record(std::string_view record, const std::filesystem::path& directory,
                                           const MakeCounter& make_counter) {
  const std::vector<std::string> fields = cache::read_record(record);
  if (fields.size() != 4 || fields[3] != checksum_text(fields[0], fields[1], fields[2])) return std::nullopt;
  const RecordReader read{directory, make_counter};
  Relation relation;
  const size_t view_kind = std::ranges::find(kViewKinds, fields[0]) - kViewKinds.begin();
  const View view{.check_option = static_cast<CheckOption>(view_kind % kViewKinds.size())};
  const bool is_whole = view_kind < kViewKinds.size() ? read(fields[2], relation.definition.emplace<View>(view))
                        : fields[0] == "table"        ? read(fields[2], relation.definition.emplace<Table>())
                                                      : read(fields[2], relation.definition.emplace<Sequence>());
  return is_whole && read(fields[1], relation.name) ? std::optional(std::move(relation)) : std::nullopt;
}

}  // namespace tenon::catalog

#include "connectors/sqlite/queries.h"

#include "connectors/sqlite/values.h"

namespace tenon::connectors::sqlite {
namespace {

bool is_stored_as_number(Type type) { return type.id == TypeId::kBigint || type.id == TypeId::kDouble; }

class QueryDialect final : public remote::Dialect {
 public:
  QueryDialect() : Dialect({.product = remote::Product::kSqlite}) {}

  [[nodiscard]] std::optional<std::string> literal(const Value& value) const override {
    const Type type = value.type();
    return type.is_integer() || type.id == TypeId::kText || type.id == TypeId::kBoolean ? Dialect::literal(value)
                                                                                        : std::nullopt;
  }
  [[nodiscard]] std::string text_key(const std::string& sql) const override {
    return fmt::format("({} COLLATE BINARY)", sql);
  }
};

const std::shared_ptr<const remote::Dialect>& query_dialect() {
  static const std::shared_ptr<const remote::Dialect> kDialect = std::make_shared<QueryDialect>();
  return kDialect;
}

// Opens the file for each query, since it may have been replaced.
class FileConnection final : public remote::QueryConnection {
 public:
  explicit FileConnection(Location location) : location_(std::move(location)) {}

  void interrupt() noexcept override { is_interrupted_ = true; }

  [[nodiscard]] remote::Cursor query(const std::string& sql, const std::vector<Column>& columns) override {
    const auto open = std::make_shared<Open>(*this, sql);
    return [open, columns] { return open->next_rows(columns); };
  }

 private:
  class Open {
   public:
    Open(FileConnection& connection, const std::string& sql)
        : database_(open_snapshot(connection.location_, 1)[0]), rows_(*database_, sql) {
      database_->stop_when([&connection] { return connection.is_interrupted_.load(); });
    }

    Batch next_rows(const std::vector<Column>& columns) {
      Batch batch;
      std::vector<SourceColumn> sources;
      for (const Column& column : columns) {
        batch.columns.emplace_back(column.type, kBatchRows);
        sources.push_back({.column = column, .refuses_text = is_stored_as_number(column.type)});
      }
      for (size_t bytes = 0; !has_ended_ && batch.size < kBatchRows && bytes < remote::kBatchTextBytes; ++batch.size) {
        has_ended_ = !rows_.step();
        if (has_ended_) break;
        for (size_t i = 0; i < columns.size(); ++i) {
          if (!read_value(rows_, static_cast<int>(i), sources[i], batch.columns[i], batch.size)) {
            throw Error(SqlState::kInvalidTextRepresentation, "column \"{}\" has a value that is not of type {}",
                        columns[i].name, columns[i].type.name())
                .hint("With SET pushdown = off, the error names its table and row.");
          }
          if (columns[i].type.storage() == Storage::kText) bytes += batch.columns[i].data<Text>()[batch.size].size();
        }
      }
      for (Vector& vector : batch.columns) vector.truncate(batch.size);
      return batch;
    }

   private:
    std::shared_ptr<Database> database_;
    Statement rows_;
    bool has_ended_ = false;
  };

  Location location_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace

std::shared_ptr<const remote::SqlTable> as_sql_table(const std::string& server_name, const Location& location,
                                                     const Schema& schema, double estimated_rows) {
  remote::Relation relation{.estimated_rows = estimated_rows};
  std::vector<std::string> names;
  for (const SourceColumn& source : schema.columns) {
    const Type type = source.column.type;
    if (!source.column.nullable || is_stored_as_number(type) != source.refuses_text) return nullptr;
    const bool is_exact = source.is_enforced && source.compares_alike;
    relation.columns.push_back({.column = source.column,
                                .sql = is_exact || type.storage() == Storage::kText ? "@" : "nullif(@, '')",
                                .key = !is_exact          ? ""
                                       : type.is_string() ? query_dialect()->text_key("@")
                                                          : "@"});
    names.push_back(source.name);
  }
  for (const Ordering& ordering : schema.orderings) relation.columns[ordering[0].column].leads_index = true;
  const auto server = std::make_shared<remote::Server>(
      TableDefinition{.server_options = {{"path", location.path}}, .server_name = server_name}, location.description,
      [location](const remote::Login& /*login*/) { return std::make_unique<FileConnection>(location); },
      location.key());
  return std::make_shared<remote::SqlTable>(server, query_dialect(), remote::Place{.table = schema.name},
                                            std::move(relation), std::move(names));
}

}  // namespace tenon::connectors::sqlite

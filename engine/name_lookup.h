#pragma once

#include "engine/opened_tables.h"
#include "engine/rights.h"
#include "engine/session_state.h"
#include "sql/bind.h"

namespace tenon::engine {

class CatalogFunctions;

inline constexpr std::string_view kPgCatalog = "pg_catalog";
inline constexpr std::string_view kInformationSchema = "information_schema";
inline constexpr std::string_view kLentSchema = "pg_lent";

// information_schema, pg_catalog or tenon.
[[nodiscard]] bool is_system_schema(std::string_view schema);

// A relation of the session or of the catalog.
struct Located {
  catalog::RelationName name;
  const catalog::Relation* relation = nullptr;
  bool is_temporary = false;

  [[nodiscard]] const catalog::View* view() const { return relation->view(); }
  [[nodiscard]] const catalog::Table* table() const { return relation->table(); }
};

// What one statement can name: the session's relations, the catalog's as they were when first asked, and system views.
// It checks each name against the user's rights, and lists only what has been granted.
class NameLookup final : public sql::Relations {
 public:
  NameLookup(SessionState& session, OpenedTables& opened);
  ~NameLookup() override;
  NameLookup(const NameLookup&) = delete;
  NameLookup& operator=(const NameLookup&) = delete;

  [[nodiscard]] sql::FoundRelation find(const sql::QualifiedName& name, const std::vector<std::string>& search_path,
                                        const catalog::View* within) override;
  [[nodiscard]] sql::FoundRelation find(const sql::QualifiedName& name, const std::vector<std::string>& search_path) {
    return find(name, search_path, nullptr);
  }
  [[nodiscard]] std::optional<Type> find_type(const sql::QualifiedName& name,
                                              const std::vector<std::string>& search_path,
                                              const catalog::View* within) override;
  void require_administrator(std::string_view action, const catalog::View* within) override;
  [[nodiscard]] Error concealed(const Error& error) override;
  [[nodiscard]] std::shared_ptr<const connectors::Table> open_file(const connectors::TableDefinition& definition,
                                                                   bool is_scanned) override;
  [[nodiscard]] sql::WriteTarget find_to_write(const sql::QualifiedName& name,
                                               const std::set<catalog::Privilege>& needed,
                                               const catalog::View* within) override;
  [[nodiscard]] sql::FoundSequence find_sequence(std::string_view function, const sql::QualifiedName& name,
                                                 const std::vector<std::string>& search_path,
                                                 const catalog::View* within,
                                                 const catalog::StoredExpression* expression) override;
  [[nodiscard]] const sql::Prepare& find_prepared(const std::string& name) override;
  [[nodiscard]] FileName receive_copy(size_t column_count, bool is_binary) override;
  [[nodiscard]] sql::FoundRelation find_failing_rows(const std::string& scorecard, const std::string& rule) override;
  [[nodiscard]] std::vector<Column> view_columns(const catalog::RelationName& view,
                                                 const std::function<std::vector<Column>()>& bind) override;
  void pin_view(const catalog::RelationName& view, catalog::ColumnPins pins) override;
  [[nodiscard]] std::filesystem::path lookup_directory(const std::optional<std::string>& named) override;

  [[nodiscard]] std::optional<Located> try_locate(const sql::QualifiedName& name,
                                                  const std::vector<std::string>& search_path);
  // Throws 42P01, naming the nearest match.
  [[nodiscard]] Located locate(const sql::QualifiedName& name, const std::vector<std::string>& search_path);
  // Of a name as it is spelt, whatever the user's rights. A temporary relation comes first.
  [[nodiscard]] std::optional<Located> exactly(const catalog::RelationName& name);
  // The relations, of the session too, whose definitions name it.
  [[nodiscard]] std::vector<Located> readers_of(const catalog::RelationName& name);
  // That of a stored or temporary table. Any session may have changed an enum since a temporary one was made.
  [[nodiscard]] std::shared_ptr<const catalog::Table> definition_of(const Located& table);
  [[nodiscard]] std::vector<Located> all();
  [[nodiscard]] std::set<std::string> schemas();
  // Whether the user may see a view's text, or what is wrong with a table's source.
  [[nodiscard]] bool may_see_behind(const Located& relation);
  // Runs `list`, which only describes tables, and may go by what their servers have lately said of them.
  void with_recent_tables(const std::function<void()>& list);
  // For listings: the statement does not count as reading a view that it only describes.
  [[nodiscard]] std::vector<Column> columns_of(const Located& relation);
  // Tells the user why a listing lacks the relation. Throws `error` if that is a cancellation.
  void note_left_out(const Located& relation, const Error& error);
  // Where a new relation of that name would go.
  [[nodiscard]] catalog::RelationName place_for(const sql::QualifiedName& name, bool temporary);
  [[nodiscard]] bool is_taken(const catalog::RelationName& name);

  [[nodiscard]] SessionState& session() { return session_; }
  [[nodiscard]] OpenedTables& opened() { return opened_; }
  [[nodiscard]] const Caller& caller() const { return opened_.caller(); }
  [[nodiscard]] const catalog::Snapshot& catalog();
  [[nodiscard]] const catalog::Contents& temporary();
  // All that catalog(), temporary() and rights() point into. They are the same objects while nothing has changed.
  [[nodiscard]] std::vector<std::shared_ptr<const void>> snapshots();
  // The one of those two that it is in.
  [[nodiscard]] const catalog::Contents& contents_of(const Located& relation) {
    return relation.is_temporary ? temporary() : catalog().contents();
  }
  // From here on, lookups see what the transaction has done since. What the earlier ones gave stays alive.
  void refresh();
  // The same for rights().
  void refresh_rights();
  // Lets go of all that.
  void release();
  // These refresh. A table that has been made on a server `goes_with_server`, and is no write to a second place.
  void change_catalog(const std::function<void(catalog::Change&)>& edit, bool goes_with_server = false);
  void change(bool is_temporary, const std::function<void(catalog::Contents&)>& edit);

  // For SQL that the engine writes itself. It may then write any table, and read `table` as kLentSchema.`name`.
  void lend(const std::string& name, sql::FoundRelation table) { lent_[name] = std::move(table); }
  void trust() { is_trusted_ = true; }
  // A statement is first bound for servers to do all that they can by themselves.
  [[nodiscard]] bool leaves_writes_to_servers() const { return leaves_writes_to_servers_; }
  void write_row_by_row() { leaves_writes_to_servers_ = false; }
  [[nodiscard]] const Rights& rights();
  // These two are the system's user for the catalog's owner.
  [[nodiscard]] std::string current_user();
  [[nodiscard]] std::string session_user();
  // How the user reaches a foreign table. Once it has been found to be written, it is how that write does.
  [[nodiscard]] connectors::TableDefinition source_of(const catalog::Relation& table);
  // Whatever the user's rights to it.
  [[nodiscard]] std::shared_ptr<const connectors::Table> open(const catalog::Relation& table) {
    return open(table, source_of(table));
  }
  // Whether a policy has chosen the rows of some table that the statement names.
  [[nodiscard]] bool meets_policies() const { return meets_policies_; }
  // Whether the statement has named a view that the user may not see behind, or a table with rows or values that are
  // hidden.
  [[nodiscard]] bool reads_opaque_view() const { return reads_opaque_view_; }
  [[nodiscard]] sql::BindOptions bind_options(std::span<const Value> parameters = {},
                                              const Settings* settings = nullptr);

 private:
  [[nodiscard]] std::optional<Located> find_in(std::string_view schema, std::string_view name);
  [[nodiscard]] std::optional<sql::FoundRelation> find_system(const sql::QualifiedName& name);
  [[nodiscard]] const catalog::Relation* find_read_by(const catalog::View& view, const sql::QualifiedName& name);
  [[nodiscard]] sql::FoundRelation read_stored(const catalog::Relation& relation, const Rights& reader);
  // The user's, or those of the owner of the view that names something.
  [[nodiscard]] Rights rights_within(const catalog::View* within);
  // Call for a relation that `reader` is about to use. Null where no policy binds it.
  [[nodiscard]] std::shared_ptr<const sql::RowPolicies> policies_on(const catalog::Relation& relation,
                                                                    const Rights& reader);
  [[nodiscard]] sql::FoundRelation as_found_view(const catalog::Relation& view);
  void require_unreplaced(const catalog::Relation& relation, const Rights& reader);
  [[nodiscard]] sql::FoundRelation read_own(const Located& relation);
  [[nodiscard]] std::shared_ptr<const connectors::Table> rows_of(const Located& table, bool has_row_ids);
  [[nodiscard]] bool may_use(std::string_view schema);
  [[nodiscard]] CatalogFunctions& functions();
  [[nodiscard]] std::shared_ptr<const connectors::Table> open(const catalog::Relation& table,
                                                              const connectors::TableDefinition& definition);
  [[nodiscard]] std::shared_ptr<const connectors::Table> open(std::string_view wrapper,
                                                              const connectors::TableDefinition& definition,
                                                              bool is_scanned = false);
  void pin_header(const catalog::Relation& relation, const connectors::TableDefinition& definition);

  SessionState& session_;
  OpenedTables& opened_;
  std::shared_ptr<const catalog::Snapshot> catalog_;
  std::shared_ptr<const void> pin_;
  std::shared_ptr<const catalog::Contents> temporary_;
  std::vector<std::shared_ptr<const void>> earlier_;
  std::shared_ptr<const catalog::Snapshot> newest_;  // for the rights, which no old snapshot may keep
  std::shared_ptr<const Rights> rights_;
  std::map<std::string, sql::FoundRelation> lent_;
  // A plan shares work only among scans of one object.
  std::map<std::tuple<std::shared_ptr<const catalog::TableState>, const catalog::Relation*, bool>,
           std::shared_ptr<const connectors::Table>>
      stored_rows_;
  std::optional<FileName> copy_input_;  // which the client sends only once
  int64_t statement_time_ = micros_now();
  bool is_trusted_ = false;
  bool leaves_writes_to_servers_ = true;
  std::unique_ptr<CatalogFunctions> functions_;
  ViewShape* shape_ = nullptr;                                  // of the view that view_columns is binding
  std::map<catalog::RelationName, std::string> writing_roles_;  // of the foreign tables that are to be written
  bool meets_policies_ = false;
  bool reads_opaque_view_ = false;
  bool takes_recent_tables_ = false;
};

}  // namespace tenon::engine

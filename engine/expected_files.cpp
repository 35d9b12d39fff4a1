#include "engine/expected_files.h"

#include "catalog/user_mappings.h"
#include "connectors/files/wrapper.h"
#include "sql/named_sources.h"

namespace tenon::engine {
namespace {

class RemoteFileFinder {
 public:
  explicit RemoteFileFinder(NameLookup& names) : names_(names) {}

  void expect_paths(const sql::NamedSources& named) const {
    for (const std::string& path : named.paths)
      connectors::files::expect({.table_options = {{std::string(connectors::kPathOption), path}}});
  }

  void expect(const Located& relation) {
    constexpr size_t kMostRelations = 100;
    if (seen_.size() >= kMostRelations || !seen_.insert(relation.relation).second) return;
    if (const catalog::View* view = relation.view()) {
      if (view->sql.find("://") != std::string::npos) expect_paths(sql::named_sources(*sql::parse(view->sql)));
      for (const catalog::RelationName& read : view->reads) {
        if (const std::optional<Located> found = names_.exactly(read)) expect(*found);
      }
    } else if (const catalog::ForeignTable* foreign = relation.relation->foreign();
               foreign != nullptr && names_.catalog().server(foreign->server).wrapper == connectors::kFilesWrapper &&
               !catalog::has_mappings(names_.rights().access(), foreign->server)) {
      connectors::files::expect(names_.catalog().definition_of(*relation.relation));
    }
  }

 private:
  NameLookup& names_;
  std::set<const catalog::Relation*> seen_;
};

}  // namespace

void expect_remote_files(NameLookup& names, const sql::Statement& statement) {
  const sql::NamedSources named = sql::named_sources(statement);
  RemoteFileFinder expecter(names);
  try {
    if (names.rights().is_administrator()) expecter.expect_paths(named);
    for (const sql::QualifiedName& name : named.relations) {
      const std::optional<Located> found = names.try_locate(name, names.session().settings.search_path);
      if (found && (found->is_temporary || names.rights().may_read(*found->relation))) expecter.expect(*found);
    }
  } catch (const Error&) {
    // The binder meets the same fault, and knows how much of it may be told.
  }
}

}  // namespace tenon::engine

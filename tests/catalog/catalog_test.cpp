#include "catalog/catalog.h"

#include <catch2/catch.hpp>
#include <thread>

#include "connectors/sqlite/database.h"
#include "tests/support/temp_directory.h"

namespace tenon::catalog {
namespace {

using Catch::Contains;
using connectors::sqlite::Database;

ForeignTable file_table(const std::string& path) { return {"files", {{"path", path}}}; }

TEST_CASE("a folder with its catalog can be moved", "[catalog]") {
  const test::TempDirectory root;
  root.write_file("old/data/emp.csv", "id,pay\n1,2\n");
  const std::vector<Column> columns{{"id", Type::sized(TypeId::kVarchar, 5), false}, {"pay", Type::numeric(9, 2)}};
  {
    Catalog catalog(root.path() / "old/c.tenon");
    catalog.change(root.path(), [&](Change& change) {
      change.add_schema("Hr");
      change.add_server({"box", "files", {{"path", "old/data/"}}});
      for (const auto& table : change.list_remote_tables(change.server("box"), "main")) {
        change.add_table({"hr", table.name}, {"BOX", table.options});
      }
      change.add_table({"public", "typed"}, {"files", {{"path", "old/data/emp.csv"}}, columns});
    });
    catalog.change(root.path() / "old/data", [](Change& change) {
      change.add_view({"public", "v"}, {"SELECT 1", {"b", "a"}, {{"Hr", "emp"}}, {"Hr", "public"}});
    });
  }
  rename(root.path() / "old", root.path() / "new");

  const auto snapshot = Catalog(root.path() / "new/c.tenon").snapshot();
  CHECK(connectors::find_wrapper("files")
            .open(snapshot->definition_of(*snapshot->find_relation("HR", "EMP")), {})
            ->describe()
            .estimated_rows == 1);
  CHECK(connectors::find_wrapper("files")
            .open(snapshot->definition_of(*snapshot->find_relation("public", "typed")), {})
            ->describe()
            .columns == columns);
  const View& view = *snapshot->find_relation("public", "v")->view();
  CHECK(view.sql == "SELECT 1");
  CHECK(view.column_names == std::vector<std::string>{"b", "a"});
  CHECK(view.reads == std::vector<RelationName>{{"Hr", "emp"}});
  CHECK(view.search_path == std::vector<std::string>{"Hr", "public"});
  CHECK(exists(view.base_directory / "emp.csv"));
}

TEST_CASE("a change that fails leaves nothing behind", "[catalog]") {
  const test::TempDirectory folder;
  Catalog catalog(GENERATE(true, false) ? std::optional(folder.path() / "c.tenon") : std::nullopt);
  const auto edit = [](Change& change) {
    change.add_schema("s");
    change.add_table({"s", "t"}, file_table("t.csv"));
    change.add_table({"s", "t"}, file_table("t.csv"));
  };
  CHECK_THROWS_WITH(catalog.change(folder.path(), edit), Contains("already exists"));
  CHECK(catalog.snapshot()->find_schema("s") == nullptr);
}

TEST_CASE("catalogs on one file see each other's changes, and lose none", "[catalog]") {
  const test::TempDirectory folder;
  Catalog first(folder.path() / "c.tenon");
  Catalog second(folder.path() / "c.tenon");
  const auto before = first.snapshot();
  CHECK(first.snapshot() == before);
  const auto add_schemas = [&](Catalog& catalog, const std::string& prefix) {
    for (int i = 0; i < 5; ++i)
      catalog.change(folder.path(), [&](Change& change) { change.add_schema(prefix + std::to_string(i)); });
  };
  {
    const std::jthread a([&] { add_schemas(first, "a"); });
    const std::jthread b([&] { add_schemas(first, "b"); });
    add_schemas(second, "c");
  }
  CHECK(first.snapshot()->contents().schemas.size() == 16);
  CHECK(second.snapshot()->contents().schemas.size() == 16);
  CHECK(before->contents().schemas.size() == 1);
}

TEST_CASE("what others depend on is dropped only with them", "[catalog]") {
  const test::TempDirectory folder;
  Catalog catalog(folder.path() / "c.tenon");
  const auto change = [&](const std::function<void(Change&)>& edit) { catalog.change(folder.path(), edit); };
  change([](Change& c) {
    c.add_server({"s", "sqlite", {{"path", "s.db"}}});
    c.add_table({"public", "t"}, {"s"});
    c.add_table({"public", "kept"}, file_table("t.csv"));
    c.add_view({"public", "v"}, {.sql = "v", .reads = {{"public", "t"}}});
    c.add_view({"public", "w"}, {.sql = "w", .reads = {{"public", "v"}}});
  });
  CHECK_THROWS_WITH(change([](Change& c) {
                      drop_relations(c.edit(), {{"public", "t"}}, Dependents::kRestrict, "table t");
                    }),
                    Contains("depend"));
  CHECK_THROWS_WITH(change([](Change& c) { c.drop_schema("public", Dependents::kCascade); }),
                    Contains("always exists"));
  CHECK_THROWS_WITH(change([](Change& c) {
                      c.add_view({"public", "v"}, {.reads = {{"public", "w"}}}, true);
                    }),
                    Contains("read itself"));
  change([](Change& c) { c.drop_server("s", Dependents::kCascade); });

  const auto reopened = Catalog(folder.path() / "c.tenon").snapshot();
  CHECK(reopened->contents().relations.size() == 1);
  CHECK(reopened->find_server("s") == nullptr);
}

TEST_CASE("an exact name wins, and several inexact ones are ambiguous", "[catalog]") {
  Catalog catalog;
  catalog.change("/", [](Change& change) {
    change.add_table({"public", "Emp"}, file_table("a.csv"));
    change.add_table({"public", "EMP"}, file_table("b.csv"));
  });
  CHECK(catalog.snapshot()->find_relation("public", "EMP")->foreign()->options.at("path") == "/b.csv");
  CHECK_THROWS_WITH(catalog.snapshot()->find_relation("public", "emp"), Contains("ambiguous"));
}

TEST_CASE("a file that is no catalog, or a newer one, is refused", "[catalog]") {
  const test::TempDirectory folder;
  CHECK_THROWS_WITH(Catalog(folder.write_file("emp.csv", "id,name\n1,Ada\n")), Contains("not a database"));
  Database(folder.path() / "other.db", Database::Access::kWrite, "").execute("CREATE TABLE t (a)");
  CHECK_THROWS_WITH(Catalog(folder.path() / "other.db"), Contains("not a Tenon catalog"));
  Catalog catalog(folder.path() / "c.tenon");
  Database(folder.path() / "c.tenon", Database::Access::kWrite, "").execute("PRAGMA user_version = 99");
  CHECK_THROWS_WITH(catalog.snapshot(), Contains("format version 99"));
}

}  // namespace
}  // namespace tenon::catalog

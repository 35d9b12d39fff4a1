// Writes the parts of definitions as SQL.
#pragma once

#include "catalog/snapshot.h"

namespace tenon::engine::as_code {

// With its schema.
[[nodiscard]] std::string name_text(const catalog::RelationName& name);
[[nodiscard]] std::string literal(std::string_view text);
// Also of PUBLIC, and of the catalog's owner.
[[nodiscard]] std::string role_text(std::string_view role);
[[nodiscard]] std::string names_text(const std::vector<std::string>& names);
// " OPTIONS (…)", or nothing.
[[nodiscard]] std::string options_text(const connectors::Options& options);
// With its collation, if it has one.
[[nodiscard]] std::string type_text(const catalog::Contents& contents, const Type& type);
// As SET takes it, with only the schemas that could matter to a text which reads those relations. It is empty where
// the default would do.
[[nodiscard]] std::string path_text(const catalog::Contents& contents, const std::vector<std::string>& search_path,
                                    const std::vector<catalog::RelationName>& reads = {});
// It names each sequence with its schema.
[[nodiscard]] std::string expression_text(const catalog::StoredExpression& expression);
// Without its last semicolon, and so that more can follow it.
[[nodiscard]] std::string query_text(const std::string& sql);
// All of them, or only those that a new sequence would not have anyway. Each has a blank before it.
[[nodiscard]] std::string sequence_text(const catalog::Sequence::Options& options, bool is_whole);

// A column of a stored table.
struct ColumnText {
  std::string name;
  std::string type;
  bool is_nullable = true;
  catalog::ColumnDefault::Kind kind = catalog::ColumnDefault::Kind::kPlain;
  std::string value;                            // its default, or what generates it
  const catalog::Relation* sequence = nullptr;  // of an identity column
  std::string identity;                         // its clause

  ColumnText(const catalog::Contents& contents, const catalog::Relation& table, size_t column);
  [[nodiscard]] std::string definition() const;
};

}  // namespace tenon::engine::as_code

// COMMENT ON.
#include "engine/definitions.h"

namespace tenon::engine {
namespace {

// The relation is left in `found`, where the subject is one or a part of one.
catalog::Subject subject_of(NameLookup& names, const sql::CommentOn& comment, std::optional<Located>& found) {
  using enum catalog::Subject::Kind;
  const std::string& name = comment.name.name;
  if (comment.kind == kSchema) return {{owned_schema(names, name), ""}, kSchema};
  if (comment.kind > kSchema) names.rights().require_administrator("comment on a " + comment.given_kind);
  switch (comment.kind) {
    case kType: return {locate_type(names, comment.name, comment.given_kind), kType};
    case kServer: return {{}, kServer, names.catalog().server(name).name};
    case kRole: return {{}, kRole, names.catalog().contents().access.role(name).name};
    case kDatabase: return {{}, kDatabase};
    case kIndex: return {(found = locate_indexed(names, comment.name, false))->name, kIndex, name};
    default: found = locate_to_alter(names, comment.name, false);
  }
  if (comment.kind == kColumn) return {found->name, kColumn, spelled_column(names, *found, comment.part)};
  // Clients see a foreign table as a table.
  const bool is_like_table = comment.given_kind == "table" && found->relation->foreign() != nullptr;
  if (comment.kind == kRelation && comment.given_kind != found->relation->kind() && !is_like_table)
    throw Error(SqlState::kWrongObjectType, "\"{}\" is not a {}", found->name.name, comment.given_kind);
  catalog::Subject subject{found->name, comment.kind, comment.part};
  if (names.contents_of(*found).has(subject)) return subject;
  throw Error(SqlState::kUndefinedObject, "{} \"{}\" for table \"{}\" does not exist",
              comment.kind == kPolicy ? "policy" : "constraint", comment.part, found->name.name);
}

}  // namespace

std::string define(NameLookup& names, const sql::CommentOn& comment) {
  std::optional<Located> relation;
  const catalog::Subject subject = subject_of(names, comment, relation);
  names.change(relation && relation->is_temporary, [&](catalog::Contents& contents) {
    contents.put(catalog::Comment{subject, comment.text});
  });
  return "COMMENT";
}

}  // namespace tenon::engine

// COMMENT, and the renaming of what is no relation.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using SubjectKind = catalog::Subject::Kind;

std::optional<SubjectKind> subject_kind(PgQuery__ObjectType type) {
  switch (type) {
    case PG_QUERY__OBJECT_TYPE__OBJECT_TABLE:
    case PG_QUERY__OBJECT_TYPE__OBJECT_VIEW:
    case PG_QUERY__OBJECT_TYPE__OBJECT_MATVIEW:
    case PG_QUERY__OBJECT_TYPE__OBJECT_FOREIGN_TABLE:
    case PG_QUERY__OBJECT_TYPE__OBJECT_SEQUENCE: return SubjectKind::kRelation;
    case PG_QUERY__OBJECT_TYPE__OBJECT_COLUMN: return SubjectKind::kColumn;
    case PG_QUERY__OBJECT_TYPE__OBJECT_TABCONSTRAINT: return SubjectKind::kConstraint;
    case PG_QUERY__OBJECT_TYPE__OBJECT_INDEX: return SubjectKind::kIndex;
    case PG_QUERY__OBJECT_TYPE__OBJECT_POLICY: return SubjectKind::kPolicy;
    case PG_QUERY__OBJECT_TYPE__OBJECT_SCHEMA: return SubjectKind::kSchema;
    case PG_QUERY__OBJECT_TYPE__OBJECT_TYPE:
    case PG_QUERY__OBJECT_TYPE__OBJECT_COLLATION: return SubjectKind::kType;
    case PG_QUERY__OBJECT_TYPE__OBJECT_FOREIGN_SERVER: return SubjectKind::kServer;
    case PG_QUERY__OBJECT_TYPE__OBJECT_ROLE: return SubjectKind::kRole;
    case PG_QUERY__OBJECT_TYPE__OBJECT_DATABASE: return SubjectKind::kDatabase;
    default: return std::nullopt;
  }
}

CommentOn bind_comment(Binder& binder, const PgQuery__CommentStmt& statement) {
  const std::string words = enum_words(pg_query__object_type__descriptor, statement.objtype);
  const std::optional<SubjectKind> kind = subject_kind(statement.objtype);
  refuse(!kind, "COMMENT ON " + words);
  const Ast& object = *statement.object;
  NodeList nodes = object.node_case == PG_NODE(LIST) ? PG_LIST(*object.list, items) : NodeList(&statement.object, 1);
  if (object.node_case == PG_NODE(TYPE_NAME)) nodes = PG_LIST(*object.type_name, names);
  std::vector<std::string> parts = binder.names(nodes);
  CommentOn comment{.kind = *kind,
                    .given_kind = words == "MATVIEW" ? "materialized view" : ascii_lower(words),
                    .text = statement.comment};
  if (kind == SubjectKind::kColumn || kind == SubjectKind::kConstraint || kind == SubjectKind::kPolicy) {
    if (parts.size() < 2) throw Error(SqlState::kSyntaxError, "column name must be qualified");
    comment.part = parts.back();
    parts.pop_back();
  }
  comment.name = binder.qualified(std::move(parts));
  return comment;
}

std::optional<Command> bind_rename(Binder& binder, const PgQuery__RenameStmt& statement) {
  const std::optional<SubjectKind> kind = subject_kind(statement.rename_type);
  const std::string new_name = binder.name(statement.newname);
  if (kind == SubjectKind::kSchema || kind == SubjectKind::kRole)
    return Rename{*kind, {"", binder.name(statement.subname)}, new_name};
  if (kind == SubjectKind::kServer) return Rename{*kind, {"", binder.name(statement.object->string->sval)}, new_name};
  if (kind != SubjectKind::kIndex && kind != SubjectKind::kPolicy) return std::nullopt;
  return Rename{*kind, binder.qualified(*statement.relation), new_name, binder.name(statement.subname),
                statement.missing_ok != 0};
}

}  // namespace

std::optional<Command> bind_naming(Binder& binder, const Ast& node) {
  if (node.node_case == PG_NODE(COMMENT_STMT)) return bind_comment(binder, *node.comment_stmt);
  return node.node_case == PG_NODE(RENAME_STMT) ? bind_rename(binder, *node.rename_stmt) : std::nullopt;
}

}  // namespace tenon::sql

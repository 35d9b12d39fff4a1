// The rows that hold the texts of COMMENT ON.
#include "engine/pg_catalog/rows.h"

namespace tenon::engine::pg_rows {
namespace {

using CommentKind = catalog::Subject::Kind;

// The OID of what it is on, which is 0 unless the user may see that, and of the table that lists it.
std::pair<Oid, Oid> subject_oids(const Objects& objects, const catalog::Subject& subject) {
  const Oid relation = objects.listing().oid_of(subject.object);
  const Oid part = relation != 0 ? part_oid(subject.object, subject.part) : 0;
  switch (subject.kind) {
    case CommentKind::kRelation: return {relation, kPgClassOid};
    case CommentKind::kConstraint: return {part, kPgConstraintOid};
    case CommentKind::kPolicy: return {part, kPgPolicyOid};
    case CommentKind::kIndex:
      return {relation != 0 ? objects.listing().oid_of({subject.object.schema, subject.part}) : 0, kPgClassOid};
    case CommentKind::kSchema: return {objects.schemas().oid_of(subject.object.schema), kPgNamespaceOid};
    case CommentKind::kType:
      return {objects.types().contains(subject.object) ? objects.types().at(subject.object).oid() : 0, kPgTypeOid};
    case CommentKind::kServer: return {server_oids(objects).oid_of(subject.part), kPgForeignServerOid};
    case CommentKind::kRole: return {objects.roles().oid_of(subject.part), kPgAuthidOid};
    case CommentKind::kDatabase: return {kDatabaseOid, kPgDatabaseOid};
    case CommentKind::kColumn: break;
  }
  return {0, 0};
}

}  // namespace

std::shared_ptr<const Comments> comments_by_oid(const Objects& objects) {
  return objects.listing().remembered(reinterpret_cast<const void*>(&comments_by_oid), [&] {
    // pg_dump takes the lack of this for a change that it must repeat.
    Comments all{{{kPublicSchemaOid, kPgNamespaceOid}, "standard public schema"}};
    for (const catalog::Contents* contents : {&objects.contents(), &objects.temporary()}) {
      for (const auto& [subject, comment] : contents->comments) {
        if (const std::pair<Oid, Oid> oids = subject_oids(objects, subject); oids.first != 0) all[oids] = comment.text;
      }
    }
    return std::make_shared<const Comments>(std::move(all));
  });
}

bool is_shared_catalog(Oid table) { return table == kPgAuthidOid || table == kPgDatabaseOid; }

Cell comment_on(const Objects& objects, const ClassObject& object, const std::string& column) {
  const std::string* text = objects.contents_of(object).comment_on(
      {object.name, column.empty() ? CommentKind::kRelation : CommentKind::kColumn, column});
  return text != nullptr ? Cell(*text) : Cell(nullptr);
}

bool has_column_comments(const Objects& objects, const ClassObject& object) {
  const auto& comments = objects.contents_of(object).comments;
  const auto first = comments.lower_bound({object.name, CommentKind::kColumn, ""});
  return first != comments.end() && first->first.object == object.name && first->first.kind == CommentKind::kColumn;
}

CellRows descriptions(Objects& objects) {
  CellRows rows;
  for (const auto all = comments_by_oid(objects); const auto& [oids, text] : *all) {
    if (!is_shared_catalog(oids.second)) rows.push_back({oids.first, oids.second, 0, text});
  }
  return rows;
}

CellRows shared_descriptions(Objects& objects) {
  CellRows rows;
  for (const auto all = comments_by_oid(objects); const auto& [oids, text] : *all) {
    if (is_shared_catalog(oids.second)) rows.push_back({oids.first, oids.second, text});
  }
  return rows;
}

CellRows column_descriptions(Objects& objects, std::span<const Oid> wanted) {
  CellRows rows;
  for (const Oid oid : wanted) {
    const ClassObject& object = objects.classes().at(oid);
    if (!has_column_comments(objects, object)) continue;
    const std::vector<Column> columns = objects.columns_of(oid);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (Cell text = comment_on(objects, object, columns[i].name); !text.is_null())
        rows.push_back({oid, kPgClassOid, i + 1, std::move(text)});
    }
  }
  return rows;
}

}  // namespace tenon::engine::pg_rows

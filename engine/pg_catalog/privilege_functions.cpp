// has_table_privilege and its kin. Each may be given a role first, and takes a list of privileges last.
#include "core/names.h"
#include "core/parse.h"
#include "engine/pg_catalog/function_table.h"

namespace tenon::engine {
namespace {

using enum TypeId;

// The arguments of one call.
struct Question {
  const Objects& objects;
  const CatalogArguments& args;
  Rights rights;
  size_t first;  // the position of the object

  // Of an argument that is a name, as it is spelt, or an OID.
  [[nodiscard]] const std::string* name_at(size_t position, const OidTable& known) const {
    return known.name_of(args.is_text(position) ? known.oid_of(args.text(position)) : args.oid(position));
  }

  // Whether `holds` is true of any privilege of the list, which must be among `known`. Only an owner may grant them.
  template <typename Holds>
  [[nodiscard]] bool holds_any(std::string_view known, bool is_owner, Holds holds) const {
    constexpr std::string_view kGrantOption = " with grant option";
    std::string_view list = args.text(args.size() - 1);
    bool is_held = false;
    do {
      std::string name = ascii_lower(trim_blanks(take_while(list, [](char c) { return c != ','; })));
      const bool is_to_grant = name.ends_with(kGrantOption) || name.ends_with(" with admin option");
      if (is_to_grant) name.resize(name.size() - kGrantOption.size());
      if (name.empty() || fmt::format(" {} ", known).find(" " + name + " ") == std::string::npos)
        throw Error(SqlState::kInvalidParameterValue, "unrecognized privilege type: \"{}\"", name);
      is_held |= is_to_grant ? is_owner : holds(name);
    } while (take_char(list, ','));
    return is_held;
  }
};

// Nothing for one that Tenon gives only to owners.
std::optional<catalog::Privilege> privilege_named(const std::string& name) {
  const auto* found = std::ranges::find(catalog::kPrivilegeNames, name, ascii_lower);
  if (found == catalog::kPrivilegeNames.end()) return std::nullopt;
  return static_cast<catalog::Privilege>(found - catalog::kPrivilegeNames.begin());
}

// `may` is asked only of a relation of the catalog.
template <typename May>
Cell on_relation(const Question& asked, std::string_view known, May may) {
  const ClassObject* object = class_argument(asked.objects, asked.args, asked.first);
  if (object == nullptr) return nullptr;
  const bool is_stored = object->relation != nullptr && !object->is_temporary;
  const bool is_owner = is_stored ? asked.rights.owns(*object->relation) : object->is_temporary;
  return asked.holds_any(known, is_owner, [&](const std::string& name) {
    const std::optional<catalog::Privilege> privilege = privilege_named(name);
    if (!is_stored || !privilege) return is_owner || name == "select";
    return may(*object->relation, *privilege);
  });
}

Cell on_whole_relation(const Question& asked, std::string_view known) {
  return on_relation(asked, known, [&](const catalog::Relation& relation, catalog::Privilege privilege) {
    return asked.rights.may(relation, privilege);
  });
}

Cell on_table(const Question& asked) {
  return on_whole_relation(asked, "select insert update delete truncate references trigger rule");
}

Cell on_sequence(const Question& asked) { return on_whole_relation(asked, "usage select update"); }

Cell on_any_column(const Question& asked) {
  return on_relation(asked, "select insert update references",
                     [&](const catalog::Relation& relation, catalog::Privilege privilege) {
                       return asked.rights.may_on_any_column(relation, privilege);
                     });
}

Cell on_column(const Question& asked) {
  const ClassObject* object = class_argument(asked.objects, asked.args, asked.first);
  if (object == nullptr) return nullptr;
  return on_relation(
      asked, "select insert update references", [&](const catalog::Relation& relation, catalog::Privilege privilege) {
        if (asked.rights.may(relation, privilege)) return true;
        const size_t position = asked.first + 1;
        const std::optional<std::string> column =
            asked.args.is_text(position)
                ? asked.args.text(position)
                : asked.objects.column_name(asked.objects.listing().oid_of(object->name), asked.args.integer(position));
        return column && asked.rights.may_on_column(relation, privilege, *column);
      });
}

Cell on_schema(const Question& asked) {
  const std::string* schema = asked.name_at(asked.first, asked.objects.schemas());
  if (schema == nullptr) return false;
  const bool is_owner = asked.rights.owns_schema(*schema);
  return asked.holds_any("usage create", is_owner, [&](const std::string& name) {
    if (is_system_schema(*schema)) return name == "usage";
    return *schema == kTempSchema || asked.rights.has(*schema, *privilege_named(name));
  });
}

Cell on_database(const Question& asked) {
  const CatalogArguments& args = asked.args;
  const bool exists =
      args.is_text(asked.first) ? args.text(asked.first) == sql::kCatalogName : args.oid(asked.first) == kDatabaseOid;
  return asked.holds_any("connect temp temporary create", asked.rights.is_administrator(),
                         [&](const std::string& name) {
                           return name != "create" || asked.rights.has("", catalog::Privilege::kCreate);
                         }) &&
         exists;
}

Cell on_built_in(const Question& asked) {
  return asked.holds_any("usage execute", asked.rights.is_administrator(),
                         [](const std::string& /*name*/) { return true; });
}

Cell on_server(const Question& asked) {
  const bool is_administrator = asked.rights.is_administrator();
  return asked.holds_any("usage", is_administrator, [&](const std::string& /*name*/) { return is_administrator; });
}

Cell on_role(const Question& asked) {
  const std::string* role = asked.name_at(asked.first, asked.objects.roles());
  return asked.holds_any("usage member", asked.rights.is_administrator(), [&](const std::string& name) {
    return role != nullptr && (name == "member" ? asked.rights.may_become(*role) : asked.rights.has_role(*role));
  });
}

// `kObjectParts` is how many arguments name the object.
template <Cell (*kAnswer)(const Question&), size_t kObjectParts = 1>
RowFunction answering(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    Question asked{*objects, args, objects->rights(), args.size() - kObjectParts - 1};
    if (asked.first == 0) return kAnswer(asked);
    const std::string* role = asked.name_at(0, objects->roles());
    // Without roles, the session's user is the catalog's owner under the name of an account.
    if (role != nullptr) {
      if (!objects->rights().may_become(*role))
        throw Error(SqlState::kInsufficientPrivilege, "permission denied to ask about the rights of role \"{}\"",
                    *role);
      asked.rights = Rights::of_role(objects->rights().access(), *role == catalog::kCatalogOwnerName ? "" : *role);
    }
    if (role == nullptr && !args.is_text(0)) return false;
    if (role == nullptr && args.text(0) != objects->user())
      throw Error(SqlState::kUndefinedObject, "role \"{}\" does not exist", args.text(0));
    return kAnswer(asked);
  };
}

// Each object and role is a name or an OID.
std::vector<std::vector<TypeId>> forms_with(const std::vector<std::vector<TypeId>>& objects) {
  std::vector<std::vector<TypeId>> forms;
  for (std::vector<TypeId> form : objects) {
    form.push_back(kText);
    forms.push_back(form);
    for (const TypeId role : {kText, kOid}) {
      forms.push_back(form);
      forms.back().insert(forms.back().begin(), role);
    }
  }
  return forms;
}

}  // namespace

void add_privilege_functions(std::vector<CatalogFunction>& functions) {
  const auto forms = forms_with({{kText}, {kOid}});
  functions.insert(functions.end(), {{"has_table_privilege", forms, kBoolean, answering<on_table>},
                                     {"has_sequence_privilege", forms, kBoolean, answering<on_sequence>},
                                     {"has_any_column_privilege", forms, kBoolean, answering<on_any_column>},
                                     {"has_column_privilege",
                                      forms_with({{kText, kText}, {kOid, kText}, {kText, kInteger}, {kOid, kInteger}}),
                                      kBoolean, answering<on_column, 2>},
                                     {"has_schema_privilege", forms, kBoolean, answering<on_schema>},
                                     {"has_database_privilege", forms, kBoolean, answering<on_database>},
                                     {"has_function_privilege", forms, kBoolean, answering<on_built_in>},
                                     {"has_type_privilege", forms, kBoolean, answering<on_built_in>},
                                     {"has_server_privilege", forms, kBoolean, answering<on_server>},
                                     {"pg_has_role", forms, kBoolean, answering<on_role>}});
}

}  // namespace tenon::engine

// How a database spells names, values and column types. The defaults are the standard's.
#pragma once

#include "connectors/target.h"

namespace tenon::connectors::remote {

// One value in a source's SQL. In a Relation, @ stands for the column's name in each of these forms.
struct SqlColumn {
  Column column;
  std::string sql;  // gives the value that Tenon reads
  // Compares as Tenon does. Empty where no form does: the value can then only be passed on.
  std::string key;
  bool key_sorts = true;  // and also sorts and groups
  // Another form, which an index serves. Beside a constant it passes every row that `key` does, and perhaps more.
  std::string indexed;
  bool indexed_has_order = false;  // or that holds only for equality
  bool leads_index = false;

  std::optional<Type> fetched;  // what `sql` is read as, if column.type is a cast from that
  std::string whole_text;       // where `sql` may not hold the whole value: a form that does, as text
  std::string indexed_type;     // that of `indexed`, where it is not the column's
};

// Whose SQL it is, through whatever driver. The planner knows what each of these evaluates exactly.
enum class Product : uint8_t { kOther, kPostgres, kMysql, kSqlite, kTrino };

// For a plain numeric, in a new table on a server whose numbers have at most 38 digits. It holds most quotients.
[[nodiscard]] inline Type widest_fixed_numeric() { return Type::numeric(38, 20); }

class Dialect {
 public:
  struct Traits {
    Product product = Product::kOther;
    bool sorts_long_text = true;
    bool rolls_back_ddl = true;
    int version = 0;  // Trino's release, such as 477, or MySQL's major number; 0 where it is not known
  };

  explicit Dialect(Traits given) : traits(given) {}
  virtual ~Dialect() = default;

  [[nodiscard]] virtual std::string name(std::string_view name) const;
  [[nodiscard]] virtual std::string quoted(std::string_view text) const;
  // It gives nothing where the source has no form that means the same.
  [[nodiscard]] virtual std::optional<std::string> literal(const Value& value) const;
  // Whether the value can stand beside a column's `indexed` form.
  [[nodiscard]] virtual bool meets_index(const Value& /*value*/) const { return true; }

  // From any text to its key, and back.
  [[nodiscard]] virtual std::string text_key(const std::string& sql) const { return sql; }
  [[nodiscard]] virtual std::string text_of_key(const std::string& key) const { return key; }
  [[nodiscard]] virtual std::string selected(const std::string& sql, Type /*type*/) const { return sql; }

  // For targets. A new table's column gets the type stored_as(type), under type_name of that.
  [[nodiscard]] virtual Type stored_as(Type type) const { return type; }
  // False for a type that would lose its meaning there, as an enum would its order.
  [[nodiscard]] virtual bool takes_column_of(const Type& type) const;
  [[nodiscard]] virtual std::string type_name(Type type) const { return type.name(); }
  // The same for a column of a key that has so many.
  [[nodiscard]] virtual std::string key_type_name(Type type, size_t /*key_columns*/) const { return type_name(type); }
  // What follows the columns in CREATE TABLE, so that the table can roll back.
  [[nodiscard]] virtual std::string transactional_storage() const { return ""; }
  // In ON CONFLICT: a column of the row that is there, or of the new one.
  [[nodiscard]] virtual std::string upsert_reference(std::string_view column, bool is_new) const;

  const Traits traits;
};

}  // namespace tenon::connectors::remote

// How a database spells SQL, and which of Tenon's meanings it can give exactly. The defaults are the standard's.
#pragma once

#include "connectors/target.h"
#include "core/sort_key.h"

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
};

// Whose SQL it is, through whatever driver. The planner knows what each of these evaluates exactly.
enum class Product : uint8_t { kOther, kPostgres, kMysql, kSqlite, kTrino };

class Dialect {
 public:
  struct Traits {
    Product product = Product::kOther;
    bool sorts_long_text = true;
    bool rolls_back_ddl = true;
    int version = 0;  // Trino's release, such as 477; 0 where it is not known
  };

  explicit Dialect(Traits given) : traits(given) {}
  virtual ~Dialect() = default;

  [[nodiscard]] virtual std::string name(std::string_view name) const;
  [[nodiscard]] virtual std::string quoted(std::string_view text) const;
  // Each of these gives nothing where the source has no form that means the same.
  [[nodiscard]] virtual std::optional<std::string> literal(const Value& value) const;
  // For a cast that changes no value, or from an exact number to a double.
  [[nodiscard]] virtual std::optional<std::string> widened(const std::string& sql, Type to) const;
  [[nodiscard]] virtual std::optional<std::string> like(const std::string& /*text*/,
                                                        const std::string& /*pattern*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<std::string> average(const std::string& /*sql*/, Type /*argument*/,
                                                           Type /*result*/) const {
    return std::nullopt;
  }
  // Whether +, - and * with that result give Tenon's values, and fail where they do.
  [[nodiscard]] virtual bool computes(Type /*result*/) const { return false; }
  // Whether the value can stand beside a column's `indexed` form.
  [[nodiscard]] virtual bool meets_index(const Value& /*value*/) const { return true; }

  // From any text to its key, and back.
  [[nodiscard]] virtual std::string text_key(const std::string& sql) const { return sql; }
  [[nodiscard]] virtual std::string text_of_key(const std::string& key) const { return key; }
  [[nodiscard]] virtual std::string selected(const std::string& sql, Type /*type*/) const { return sql; }
  [[nodiscard]] virtual std::string not_distinct(const std::string& a, const std::string& b) const;
  [[nodiscard]] virtual std::string order_item(const std::string& key, Direction direction, bool nullable) const;

  // For targets. A new table's column gets the type stored_as(type), under type_name of that.
  [[nodiscard]] virtual Type stored_as(Type type) const { return type; }
  [[nodiscard]] virtual std::string type_name(Type type) const { return type.name(); }
  // In ON CONFLICT: a column of the row that is there, or of the new one.
  [[nodiscard]] virtual std::string upsert_reference(std::string_view column, bool is_new) const;

  const Traits traits;
};

}  // namespace tenon::connectors::remote

// Keeps a view's columns from taking each other's values when a source changes.
//
// A view is stored as text and bound each time it is read, so its * follows a file that gains or reorders columns.
// But some of that text means a column by its position, or by the absence of another: a list of new names, a branch
// of a UNION, ORDER BY 2, NATURAL JOIN, a name that two tables could give. What each such place stood for is
// recorded when the view is made, and holds whenever it is read. One that an older release stored is pinned when it is
// first read.
#pragma once

#include "catalog/snapshot.h"
#include "sql/bind/scope.h"
#include "sql/text/token_pass.h"

namespace tenon::sql {

class Pins {
 public:
  // A kind of place, and its location in the grammar's text.
  struct Place {
    std::string_view kind;
    int location;
  };

  // For any other statement, where it does nothing.
  Pins() = default;
  // The view's own text lies in `text` from the original offset `start` on.
  static Pins recording(const GrammarText& text, size_t start, catalog::ColumnPins& pins) {
    return {text, start, &pins, nullptr};
  }
  // For reading the view, whose own text is `text`.
  static Pins holding(const GrammarText& text, const catalog::ColumnPins& pins) { return {text, 0, nullptr, &pins}; }

  // The first `count` columns are read by position. Puts the columns that stood there first, and throws 42703 if one is
  // gone. Returns how many columns follow that are new to the place, or that it does not read.
  size_t keep_positions(Place place, std::vector<NamedExpr>& columns, size_t count = SIZE_MAX) const;
  // The view's names for `columns`: first those `given`, and a suffix for one that is repeated. A name stays with its
  // column, whichever others come or go. It is recorded only if `may_repeat`.
  [[nodiscard]] std::vector<std::string> view_names(const std::vector<NamedExpr>& columns,
                                                    const std::vector<std::string>& given, bool may_repeat) const;
  // The names that were recorded for the place, or else `names`.
  [[nodiscard]] std::vector<std::string> keep_names(Place place, std::vector<std::string> names) const;
  // Where an unqualified name was found: how many queries out, and in which FROM item.
  struct Origin {
    size_t depth;
    std::string table;
  };
  [[nodiscard]] std::optional<Origin> origin_of(int location) const;
  void record_origin(int location, const Origin& origin) const;

  [[nodiscard]] bool is_recording() const { return recorded_ != nullptr; }

 private:
  Pins(const GrammarText& text, size_t start, catalog::ColumnPins* recorded, const catalog::ColumnPins* held)
      : text_(&text), start_(start), recorded_(recorded), held_(held) {}

  [[nodiscard]] std::string key_of(Place place) const;
  [[nodiscard]] const std::vector<catalog::PinnedColumn>* find(Place place) const;

  const GrammarText* text_ = nullptr;
  size_t start_ = 0;
  catalog::ColumnPins* recorded_ = nullptr;
  const catalog::ColumnPins* held_ = nullptr;
};

}  // namespace tenon::sql

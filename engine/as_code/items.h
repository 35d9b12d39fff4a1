// A catalog as a list of items, each of which one statement makes. A dump prints them, and tenon apply compares them.
#pragma once

#include "catalog/snapshot.h"

namespace tenon::engine::as_code {

// One statement, without its semicolon.
struct Sql {
  std::string text;
  std::string shown;        // without secrets; empty where `text` has none
  std::string search_path;  // that it needs; empty for the default

  [[nodiscard]] const std::string& safe_text() const { return shown.empty() ? text : shown; }
  bool operator==(const Sql&) const = default;
};

struct Item {
  // In the order in which they are made. Tables come before servers, as CREATE TABLE could else make one on a server.
  // Default privileges come after the objects, and a materialized view is filled once its owner's policies hold.
  enum class Stage : uint8_t {
    kRole,
    kRolePart,
    kSchema,
    kType,
    kSequence,
    kTable,
    kServer,
    kMapping,
    kForeignTable,
    kView,
    kTablePart,
    kForeignKey,
    kPolicy,
    kOwner,
    kGrant,
    kDefaultGrant,
    kComment,
    kRule,
    kRows
  };

  Stage stage;
  std::string key;  // as a message names it: "table public.t"
  Sql create;
  std::string drop;
  Sql alter;           // makes any other form of it into this one; empty where it must be dropped first
  std::string parent;  // the key of the item that it goes with
  // Of one that has options: its definition without them, and how a statement that alters them starts.
  std::string bare;
  std::string alters_options;
  connectors::Options options;
  const catalog::Relation* relation = nullptr;  // of a stored table
  const Type* type = nullptr;                   // of an enum
  bool can_cascade = false;
  bool is_implied = false;  // a role that a login has made and that nothing names, which is neither dumped nor dropped
};

using Stage = Item::Stage;

// In a stable order, with each after what it needs. They point into the catalog.
[[nodiscard]] std::vector<Item> items_of(const catalog::Snapshot& catalog);
// access_items.cpp
void add_access_items(const catalog::Contents& contents, std::vector<Item>& items);

// "table public.t"
[[nodiscard]] std::string key_of(const catalog::Relation& relation);
// "MATERIALIZED VIEW public.v"
[[nodiscard]] std::string kind_and_name(const catalog::Relation& relation);
[[nodiscard]] Item item_with_options(Item item, std::string bare, std::string alters_options,
                                     connectors::Options options);

// Without secrets, and with SET search_path wherever that must change.
[[nodiscard]] std::string script_of(const std::vector<Sql>& statements);

}  // namespace tenon::engine::as_code

#include "sql/bind/pins.h"

#include <fmt/format.h>

namespace tenon::sql {
namespace {

using PinnedColumns = std::vector<catalog::PinnedColumn>;

constexpr Pins::Place kViewNames{"names", -1};

// Columns that have one name in one table are told apart by their order, as long as their number stays.
PinnedColumns pinned_form(const std::vector<NamedExpr>& columns) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<size_t>> alike;
  PinnedColumns pinned;
  for (const NamedExpr& column : columns) {
    alike[{column.name, column.table}].push_back(pinned.size());
    pinned.push_back({column.name, column.table});
  }
  for (const auto& [label, positions] : alike) {
    for (size_t i = 0; i < positions.size() && positions.size() > 1; ++i)
      pinned[positions[i]].source += fmt::format(" {} of {}", i + 1, positions.size());
  }
  return pinned;
}

// For each of `pinned`, its position among `columns`. Names match exactly, else without regard to letter case.
std::vector<std::optional<size_t>> find_pinned(const PinnedColumns& pinned, const std::vector<NamedExpr>& columns) {
  const PinnedColumns present = pinned_form(columns);
  std::vector<std::optional<size_t>> found(pinned.size());
  std::vector<bool> is_taken(present.size());
  for (const bool exact : {true, false}) {
    const auto label = [&](const catalog::PinnedColumn& column) {
      return std::pair(exact ? column.name : fold_case(column.name), column.source);
    };
    std::map<std::pair<std::string, std::string>, size_t> free;
    for (size_t i = 0; i < present.size(); ++i) {
      if (!is_taken[i]) free.emplace(label(present[i]), i);
    }
    for (size_t i = 0; i < pinned.size(); ++i) {
      if (found[i]) continue;
      if (const auto entry = free.extract(label(pinned[i]))) is_taken[found[i].emplace(entry.mapped())] = true;
    }
  }
  return found;
}

template <typename Columns>
std::vector<std::string> unique_names(const Columns& columns, const std::vector<std::string>& given) {
  std::vector<std::string> names;
  for (const auto& column : columns) names.push_back(names.size() < given.size() ? given[names.size()] : column.name);
  make_names_unique(names);
  return names;
}

}  // namespace

std::string Pins::key_of(Place place) const {
  if (place.location < 0) return std::string(place.kind);
  return fmt::format("{} {}", place.kind, text_->original_offset(place.location) - start_);
}

const PinnedColumns* Pins::find(Place place) const {
  if (held_ == nullptr || held_->empty()) return nullptr;
  const auto found = held_->find(key_of(place));
  return found != held_->end() ? &found->second : nullptr;
}

size_t Pins::keep_positions(Place place, std::vector<NamedExpr>& columns, size_t count) const {
  if (is_recording() && count > 0) {
    PinnedColumns& recorded = (*recorded_)[key_of(place)] = pinned_form(columns);
    recorded.resize(std::min(count, recorded.size()));
  }
  const PinnedColumns* pinned = find(place);
  if (pinned == nullptr) return 0;
  std::vector<NamedExpr> ordered;
  for (const std::optional<size_t>& position : find_pinned(*pinned, columns)) {
    if (!position) {
      throw Error(SqlState::kUndefinedColumn, "column \"{}\" does not exist", (*pinned)[ordered.size()].name)
          .hint("The view reads it by its position, and its source has lost it. Restore it, or define the view again.");
    }
    ordered.push_back(std::move(columns[*position]));
  }
  std::ranges::copy_if(columns, std::back_inserter(ordered), [](const NamedExpr& column) { return !!column.expr; });
  columns = std::move(ordered);
  return columns.size() - pinned->size();
}

std::vector<std::string> Pins::view_names(const std::vector<NamedExpr>& columns, const std::vector<std::string>& given,
                                          bool may_repeat) const {
  if (is_recording() && may_repeat) (*recorded_)[key_of(kViewNames)] = pinned_form(columns);
  const PinnedColumns* pinned = find(kViewNames);
  if (pinned == nullptr) return unique_names(columns, given);
  std::vector<std::string> all = unique_names(*pinned, given);
  std::vector<std::optional<size_t>> places(columns.size());  // in `all`
  const std::vector<std::optional<size_t>> found = find_pinned(*pinned, columns);
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i]) places[*found[i]] = i;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (places[i]) continue;
    places[i] = all.size();
    all.push_back(columns[i].name);
  }
  make_names_unique(all);
  std::vector<std::string> names;
  for (const std::optional<size_t>& place : places) names.push_back(all[*place]);
  return names;
}

std::vector<std::string> Pins::keep_names(Place place, std::vector<std::string> names) const {
  if (is_recording() && !names.empty()) {
    PinnedColumns& recorded = (*recorded_)[key_of(place)] = {};
    for (const std::string& name : names) recorded.push_back({name});
  }
  if (const PinnedColumns* pinned = find(place)) {
    names.clear();
    for (const catalog::PinnedColumn& column : *pinned) names.push_back(column.name);
  }
  return names;
}

std::optional<Pins::Origin> Pins::origin_of(int location) const {
  const PinnedColumns* pinned = find({"origin", location});
  if (pinned == nullptr) return std::nullopt;
  return Origin{std::strtoul(pinned->front().source.c_str(), nullptr, 10), pinned->front().name};
}

void Pins::record_origin(int location, const Origin& origin) const {
  (*recorded_)[key_of({"origin", location})] = {{origin.table, std::to_string(origin.depth)}};
}

}  // namespace tenon::sql

#include "source/rejects.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/names.h"

namespace tenon::connectors {

bool rejects_bad_rows(const Options& options) {
  const std::string value = find_option(options, "on_error").value_or("stop");
  if (ascii_lower(value) != "stop" && ascii_lower(value) != "reject")
    throw bad_option("on_error", value, "stop or reject");
  return ascii_lower(value) == "reject";
}

void Rejects::expect(const std::string& /*table*/) const {
  if (!directory_.empty() && access((working_directory_ / directory_ / "").c_str(), W_OK | X_OK) != 0) {
    throw system_error(fmt::format("use reject directory \"{}\"", directory_.native()), errno);
  }
}

bool Rejects::claim(const std::string& file, uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  return claimed_.emplace(file, offset).second;
}

void Rejects::add(const std::string& table, std::string_view reason, std::string_view row) {
  add(table, RejectPile::Repeats::kSkip, reason, row);
}

void Rejects::add_refused(const std::string& table, std::string_view reason, std::string_view row) {
  add(table, RejectPile::Repeats::kKeep, reason, row);
}

void Rejects::add(const std::string& table, RejectPile::Repeats repeats, std::string_view reason,
                  std::string_view row) {
  const std::scoped_lock lock(mutex_);
  auto pile = piles_.find({table, repeats});
  if (pile == piles_.end()) {
    std::string name = table + ".bad";
    std::ranges::replace(name, '/', '_');
    pile = piles_.try_emplace({table, repeats}, working_directory_, directory_ / name).first;
  }
  pile->second.add(reason, row);
}

void Rejects::keep() {
  const std::scoped_lock lock(mutex_);
  for (; !piles_.empty(); piles_.erase(piles_.begin())) {
    const auto& [key, pile] = *piles_.begin();
    kept_rows_[{key.first, pile.append_to_file(key.second, *cancellation_)}] += pile.rows();
  }
}

Rejects::Kept Rejects::finish() {
  keep();
  const std::scoped_lock lock(mutex_);
  Kept kept;
  for (const auto& [key, rows] : std::exchange(kept_rows_, {})) {
    kept.rows += rows;
    kept.notices.push_back(
        fmt::format("{} {} of \"{}\" rejected; see \"{}\"", rows, rows == 1 ? "row" : "rows", key.first, key.second));
  }
  return kept;
}

}  // namespace tenon::connectors

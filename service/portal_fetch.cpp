#include "service/portal_fetch.h"

namespace tenon::service {
namespace {

class PortalFetch final : public engine::Result {
 public:
  PortalFetch(sql::CursorStep step, Portals& portals) : step_(std::move(step)), portals_(portals) {
    if (step_.forward_rows == 0) throw Error(SqlState::kObjectNotInPrerequisiteState, "cursor can only scan forward");
    portal().start();
    if (!step_.only_moves) columns_ = portal().columns();
  }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::string tag() const override {
    return fmt::format("{} {}", step_.only_moves ? "MOVE" : "FETCH", count_);
  }

  std::optional<Batch> next() override {
    while (count_ < step_.forward_rows) {
      std::optional<Batch> batch = portal().take_rows(step_.forward_rows - count_);
      count_ += batch ? batch->size : 0;
      if (!batch || !step_.only_moves) return batch;
    }
    return std::nullopt;
  }

 private:
  // The client may close it between two parts of the result.
  Portal& portal() {
    const auto found = portals_.find(step_.cursor);
    if (found == portals_.end())
      throw Error(SqlState::kInvalidCursorName, "cursor \"{}\" does not exist", step_.cursor);
    return found->second;
  }

  sql::CursorStep step_;
  Portals& portals_;
  std::optional<std::vector<Column>> columns_;
  uint64_t count_ = 0;
};

}  // namespace

std::unique_ptr<engine::Result> fetch_from_portal(const sql::Statement& statement, Portals& portals) {
  std::optional<sql::CursorStep> step = sql::cursor_step(statement);
  const auto found = step ? portals.find(step->cursor) : portals.end();
  if (found == portals.end()) return nullptr;
  // Two portals could fetch from each other for ever.
  const engine::Statement& source = found->second.prepared()->statement;
  if (!source || sql::cursor_step(*source) || found->second.sends_batches())
    throw not_supported("FETCH or MOVE on a portal that holds no query");
  return std::make_unique<PortalFetch>(*std::move(step), portals);
}

}  // namespace tenon::service

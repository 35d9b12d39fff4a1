#pragma once

#include "engine/session.h"
#include "wire/protocol.h"

namespace tenon::service {

// A statement as a Parse message leaves it.
struct Prepared {
  std::string text;             // all that the client sent
  size_t offset = 0;            // of the statement in `text`
  engine::Statement statement;  // null if `text` holds none
  std::vector<Type> parameter_types;
};

// A statement with its parameters, and its rows as far as they have been sent. It starts to run on first need.
class Portal {
 public:
  Portal(engine::Session& session, std::shared_ptr<const Prepared> prepared, const wire::Bind& bind);

  [[nodiscard]] const std::shared_ptr<const Prepared>& prepared() const { return prepared_; }
  [[nodiscard]] Cancellation& cancellation() { return *cancellation_; }
  [[nodiscard]] bool returns_rows() const { return columns_.has_value(); }

  void start();
  // Runs nothing. After start() it costs no second planning.
  void describe(wire::Channel& channel);
  // Sends rows, then a completion, or a suspension once `row_limit` is reached; 0 is no limit.
  void execute(wire::Channel& channel, size_t row_limit);

 private:
  enum class State : uint8_t { kBound, kRunning, kFinished };

  // Each returns true if the rows have ended.
  bool send_text(wire::Channel& channel, size_t row_limit);
  bool send_batches(wire::Channel& channel, size_t row_limit);
  bool has_unsent_rows();

  engine::Session& session_;
  std::shared_ptr<const Prepared> prepared_;
  std::vector<Value> parameters_;
  wire::Format format_;
  State state_ = State::kBound;
  std::shared_ptr<Cancellation> cancellation_ = std::make_shared<Cancellation>();
  std::unique_ptr<engine::Result> result_;
  std::optional<std::vector<Column>> columns_;
  TimeZone zone_;
  Batch batch_;
  size_t next_row_ = 0;
  std::string tag_;
};

// Throws 22021 unless `text` is UTF-8 with no zero byte.
void require_utf8(std::string_view text);

}  // namespace tenon::service

#pragma once

#include <map>

#include "core/memory.h"
#include "engine/session.h"
#include "wire/protocol.h"

namespace tenon::service {

// Replies are sent once this many bytes of them have gathered.
inline constexpr size_t kFlushSize = 32 * kKilobyte;

void describe_rows(wire::Channel& channel, std::span<const Column> columns, std::span<const wire::Format> formats,
                   std::span<const sql::ColumnOrigin> origins);

// A statement as a Parse message leaves it.
struct Prepared {
  std::string text;                   // all that the client sent
  size_t offset = 0;                  // of the statement in `text`
  engine::Statement statement;        // null if `text` holds none
  std::vector<Type> parameter_types;  // as declared

  // What the client was last told. It may go by that for every later run, without asking again.
  std::vector<Type> described_parameters;
  std::optional<std::vector<Type>> described_columns;

  [[nodiscard]] engine::Description describe(engine::Session& session);
  void note_columns(const std::optional<std::vector<Column>>& columns);
};

class Portal;
using Portals = std::map<std::string, Portal, std::less<>>;

// A statement with its parameters, and its rows as far as they have been sent. It starts to run on first need.
class Portal {
 public:
  Portal(engine::Session& session, std::shared_ptr<Prepared> prepared, const wire::Bind& bind, Portals& others);

  [[nodiscard]] const std::shared_ptr<Prepared>& prepared() const { return prepared_; }
  [[nodiscard]] Cancellation& cancellation() { return *cancellation_; }
  [[nodiscard]] bool returns_rows() const { return columns_.has_value(); }
  [[nodiscard]] bool copies_with_client() const {
    return prepared_->statement && sql::copies_with_client(*prepared_->statement);
  }
  // These two are known after start() or describe().
  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const { return columns_; }
  [[nodiscard]] std::span<const sql::ColumnOrigin> origins() const { return origins_; }
  [[nodiscard]] bool sends_batches() const { return format_ == wire::Format::kColumnBatch; }
  [[nodiscard]] bool is_running() const { return state_ == State::kRunning; }
  // A client that asks for column batches keeps its portals as long as it likes.
  [[nodiscard]] bool ends_with_transaction() const { return in_transaction_ && format_ != wire::Format::kColumnBatch; }

  void start();
  // Runs nothing. After start() it costs no second planning.
  void describe(wire::Channel& channel);
  // Sends rows, then a completion, or a suspension once `row_limit` is reached; 0 is no limit.
  void execute(wire::Channel& channel, size_t row_limit);
  // For another's FETCH. Nothing at the end.
  [[nodiscard]] std::optional<Batch> take_rows(size_t most);

 private:
  enum class State : uint8_t { kBound, kRunning, kFinished };

  void settle_formats();
  void require_described_types() const;
  // Each returns true if the rows have ended.
  bool send_rows(wire::Channel& channel, size_t row_limit);
  bool send_binary_rows(wire::Channel& channel, size_t row_limit);
  bool send_batches(wire::Channel& channel, size_t row_limit);
  bool has_unsent_rows();

  engine::Session& session_;
  Portals& others_;
  std::shared_ptr<Prepared> prepared_;
  std::vector<Value> parameters_;
  wire::Format format_;
  std::vector<wire::Format> formats_;  // of each column, once they are known
  bool in_transaction_;
  State state_ = State::kBound;
  bool has_executed_ = false;
  std::shared_ptr<Cancellation> cancellation_;
  std::unique_ptr<engine::Result> result_;
  std::optional<std::vector<Column>> columns_;
  std::vector<sql::ColumnOrigin> origins_;
  TimeZone zone_;
  Batch batch_;
  size_t next_row_ = 0;
  std::string tag_;
};

}  // namespace tenon::service

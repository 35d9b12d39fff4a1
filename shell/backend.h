// Where the shell's statements run: in this process, or on a service.
#pragma once

#include "engine/session.h"

namespace tenon::shell {

class Backend {
 public:
  virtual ~Backend() = default;
  // One statement. Its Result must go before the next is started.
  [[nodiscard]] virtual std::unique_ptr<engine::Result> execute(std::string_view sql,
                                                                std::shared_ptr<Cancellation> cancellation) = 0;
  [[nodiscard]] virtual std::vector<std::string> take_notices() = 0;
  // In which a result's timestamps are to be printed.
  [[nodiscard]] virtual TimeZone zone() const = 0;
  // Of the running statement, for another thread.
  [[nodiscard]] virtual exec::Figures figures() = 0;
  [[nodiscard]] virtual bool sees_local_files() const = 0;
  // Null for none.
  virtual void set_copy_streams(engine::CopyStreams* streams) = 0;
  // Whether the end of the session would roll back a write.
  [[nodiscard]] virtual bool has_uncommitted_writes() const = 0;
};

class LocalBackend final : public Backend {
 public:
  explicit LocalBackend(engine::Session& session) : session_(session) {}

  [[nodiscard]] std::unique_ptr<engine::Result> execute(std::string_view sql,
                                                        std::shared_ptr<Cancellation> cancellation) override {
    return session_.execute(session_.parse(sql, cancellation), {}, cancellation);
  }
  [[nodiscard]] std::vector<std::string> take_notices() override { return session_.take_notices(); }
  [[nodiscard]] TimeZone zone() const override { return session_.settings().timezone; }
  [[nodiscard]] exec::Figures figures() override { return session_.figures(); }
  [[nodiscard]] bool sees_local_files() const override { return true; }
  void set_copy_streams(engine::CopyStreams* streams) override { session_.set_copy_streams(streams); }
  [[nodiscard]] bool has_uncommitted_writes() const override { return session_.has_uncommitted_writes(); }

 private:
  engine::Session& session_;
};

// The whole result of one of the shell's own small queries. NULL is the empty text.
struct TextResult {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};
[[nodiscard]] TextResult read_as_text(engine::Result& result);
// A signal cancels it.
[[nodiscard]] TextResult ask(Backend& backend, std::string_view sql);

}  // namespace tenon::shell

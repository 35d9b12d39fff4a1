#pragma once

#include "engine/copy_streams.h"
#include "shell/output.h"
#include "shell/pending_text.h"

namespace tenon::shell {

// As in psql, the rows of COPY FROM STDIN follow it in its script, up to a line \. They come from standard input where
// it is in no script. Those of COPY TO STDOUT go where results do.
class ShellCopyStreams final : public engine::CopyStreams {
 public:
  explicit ShellCopyStreams(Output& output) : output_(output) {}

  // For the statement that ends at `end` of `script`. Taking rows takes the script's text up to their end.
  void follow(PendingText* script, size_t end) {
    std::tie(script_, end_, has_taken_rows_) = std::tuple(script, end, false);
  }
  [[nodiscard]] bool has_taken_rows() const { return has_taken_rows_; }

  void receive(Shape shape, const std::function<void(std::string_view)>& take) override;
  void begin_sending(Shape /*shape*/) override { unsent_.clear(); }
  void send(std::string_view bytes) override;
  void end_sending() override;

 private:
  Output& output_;
  PendingText* script_ = nullptr;
  size_t end_ = 0;
  bool has_taken_rows_ = false;
  std::string unsent_;
};

}  // namespace tenon::shell

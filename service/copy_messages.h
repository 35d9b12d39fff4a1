#pragma once

#include "engine/copy_streams.h"
#include "wire/channel.h"

namespace tenon::service {

// COPY FROM STDIN and COPY TO STDOUT, in PostgreSQL's protocol.
class CopyMessages final : public engine::CopyStreams {
 public:
  explicit CopyMessages(wire::Channel& channel) : channel_(channel) {}

  void receive(Shape shape, const std::function<void(std::string_view)>& take) override;
  void begin_sending(Shape shape) override { announce(wire::Reply::kCopyOut, shape); }
  void send(std::string_view bytes) override;
  void end_sending() override { channel_.write(wire::Reply::kCopyDone); }

 private:
  void announce(wire::Reply type, Shape shape);

  wire::Channel& channel_;
};

}  // namespace tenon::service

#include "service/copy_messages.h"

#include "core/interrupts.h"
#include "service/portal.h"

namespace tenon::service {

void CopyMessages::announce(wire::Reply type, Shape shape) {
  wire::Writer message = channel_.write(type);
  message.byte(shape.is_binary ? 1 : 0).int16(shape.column_count);
  for (size_t i = 0; i < shape.column_count; ++i) message.int16(shape.is_binary ? 1 : 0);
}

void CopyMessages::receive(Shape shape, const std::function<void(std::string_view)>& take) {
  announce(wire::Reply::kCopyIn, shape);
  channel_.flush();
  // A client that sends nothing can still be cancelled, or time out.
  channel_.watch_silence(std::chrono::milliseconds(100), check_interrupts);
  const auto stop_watching = [](wire::Channel* channel) { channel->watch_silence({}, nullptr); };
  const std::unique_ptr<wire::Channel, decltype(stop_watching)> watcher(&channel_, stop_watching);
  while (true) {
    wire::Message message = channel_.read();
    switch (static_cast<wire::Request>(message.type)) {
      case wire::Request::kCopyData: take(message.body.rest()); break;
      case wire::Request::kCopyDone: return;
      case wire::Request::kCopyFail:
        throw Error(SqlState::kQueryCanceled, "COPY from stdin failed: {}", message.body.string());
      // A client may have sent these before it knew that the statement is a COPY.
      case wire::Request::kFlush:
      case wire::Request::kSync: break;
      default:
        throw Error(SqlState::kProtocolViolation, "unexpected message type {} during COPY from stdin",
                    static_cast<uint8_t>(message.type));
    }
  }
}

void CopyMessages::send(std::string_view bytes) {
  channel_.write(wire::Reply::kCopyData).bytes(bytes);
  if (channel_.unsent() >= kFlushSize) channel_.flush();
}

}  // namespace tenon::service

#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "wire/message.h"
#include "wire/tls.h"

namespace tenon::wire {

// Buffered messages, both ways, over a connected socket that it borrows. One thread at a time.
class Channel {
 public:
  Channel(int socket, size_t max_message_size) : socket_(socket), max_message_size_(max_message_size) {}

  // Calls `on_silence` each time a read has waited for `interval`; zero waits for ever. If the call throws, so does
  // the read, and a later read carries on where that one stopped.
  void watch_silence(std::chrono::milliseconds interval, std::function<void()> on_silence);
  // Past the deadline a read throws TimedOut, however steadily the bytes come.
  void set_deadline(Deadline deadline) { socket_.set_deadline(deadline); }
  void set_max_message_size(size_t size) { max_message_size_ = size; }

  // Each does the handshake, once the answer `S` to an SSLRequest has been written or read.
  void start_tls(const TlsIdentity& identity);
  void start_tls(const TlsTrust& trust);
  // For a client that has opened with the handshake. It must name the protocol, or it could be meant for another.
  void start_direct_tls(const TlsIdentity& identity);
  [[nodiscard]] bool is_encrypted() const { return tls_ != nullptr; }

  // A body is valid until the next of these calls.
  [[nodiscard]] Message read();
  [[nodiscard]] Message peek();
  // Passes over the next message without holding it, and returns its type. For one that read() had no memory for.
  char skip();
  [[nodiscard]] Reader read_startup();
  [[nodiscard]] char read_unframed();

  Writer write(Request type) { return {output_, static_cast<char>(type)}; }
  Writer write(Reply type) { return {output_, static_cast<char>(type)}; }
  void write_unframed(char byte) { output_ += byte; }
  [[nodiscard]] size_t unsent() const { return output_.size(); }
  void flush();
  // Gives back large buffers that are empty, before a long silence.
  void shrink();

 private:
  // The body of the message whose length lies `offset` bytes ahead.
  std::string_view frame(size_t offset, size_t max_size);
  void fill(size_t size);
  void prepare_for_tls();

  SocketStream socket_;
  std::unique_ptr<TlsStream> tls_;
  size_t max_message_size_;
  std::vector<char> input_;
  size_t begin_ = 0;  // input_[begin_, end_) is unread
  size_t end_ = 0;
  std::string output_;
};

}  // namespace tenon::wire

// One HTTP request and its response. A connection carries no more.
#pragma once

#include <map>

#include "wire/protocol.h"

namespace tenon::service::web {

// An error with a status of its own.
class Refusal : public Error {
 public:
  Refusal(unsigned status, Error error) : Error(std::move(error)), status_(status) {}
  [[nodiscard]] unsigned status() const { return status_; }

 private:
  unsigned status_;
};

struct Request {
  std::string method;
  std::string path;                            // still percent-encoded
  wire::NamedValues query;                     // decoded
  std::map<std::string, std::string> headers;  // by names in lower case
  bool has_chunks = true;                      // HTTP/1.1

  // Empty if it is missing.
  [[nodiscard]] std::string header(const std::string& name) const;
};

[[nodiscard]] std::string percent_decoded(std::string_view text);

// Every call throws ConnectionLost once the client has gone.
class Exchange {
 public:
  // With `tls`, does the handshake. That and the request's head must be over by `deadline`.
  Exchange(int socket, const wire::TlsIdentity* tls, wire::Deadline deadline, size_t largest_body);
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  [[nodiscard]] bool is_encrypted() const { return tls_ != nullptr; }
  [[nodiscard]] Request read_head();
  [[nodiscard]] std::string read_body();

  void respond(unsigned status, std::string_view type, std::string_view body, const wire::NamedValues& headers = {});
  // Sends status 200. Unless end_stream() follows, the client sees that the body was cut short.
  void start_stream(std::string_view type);
  void stream(std::string_view bytes);
  void end_stream();
  // 0 until the response has begun.
  [[nodiscard]] unsigned status() const { return status_; }

  // Closing a socket with unread bytes would reset it, and the client could lose the response.
  void linger();

 private:
  struct Parser;

  void parse_until(const std::function<bool()>& is_enough);
  [[nodiscard]] std::string head(unsigned status, std::string_view type, std::optional<size_t> size,
                                 const wire::NamedValues& headers);
  void send(std::string_view bytes);

  int descriptor_;
  wire::SocketStream socket_;
  std::unique_ptr<wire::TlsStream> tls_;
  std::unique_ptr<Parser> parser_;
  size_t largest_body_;
  std::string unparsed_;
  unsigned status_ = 0;
};

}  // namespace tenon::service::web

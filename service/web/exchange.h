// One HTTP request and its response.
#pragma once

#include "service/web/connection.h"
#include "service/web/request.h"

namespace tenon::service::web {

inline constexpr std::string_view kJsonType = "application/json";

// Every call throws ConnectionLost once the client has gone.
class Exchange {
 public:
  // The request's head must arrive by the connection's deadline.
  Exchange(Connection& connection, size_t largest_body);
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  [[nodiscard]] bool is_encrypted() const { return connection_.is_encrypted(); }
  [[nodiscard]] Request read_head();
  [[nodiscard]] std::string read_body();

  // Before the response has begun.
  void add_header(std::string_view name, std::string_view value);
  void make_last() { is_last_ = true; }
  // False for HEAD, whose response is complete with its headers.
  [[nodiscard]] bool wants_body() const;
  void respond(unsigned status, std::string_view type, std::string_view body);
  // For 204 and 304.
  void respond_without_body(unsigned status);
  // Sends status 200. Unless end_stream() follows, the client sees that the body was cut short.
  void start_stream(std::string_view type);
  void stream(std::string_view bytes);
  void end_stream();
  // 0 until the response has begun.
  [[nodiscard]] unsigned status() const { return status_; }

  // After the response. True if the connection can carry another request; else this closes it.
  [[nodiscard]] bool finish();

 private:
  struct Parser;

  void read_request_line();
  void parse_until(const std::function<bool()>& is_enough);
  void receive_more();
  // `framing` has the headers that describe the body.
  [[nodiscard]] std::string head(unsigned status, std::string_view framing);

  Connection& connection_;
  std::unique_ptr<Parser> parser_;
  size_t largest_body_;
  std::string headers_;
  unsigned status_ = 0;
  bool is_head_ = false;
  bool awaits_continue_ = false;
  bool is_last_ = true;  // until its head has been found sound
  bool is_answered_ = false;
};

}  // namespace tenon::service::web

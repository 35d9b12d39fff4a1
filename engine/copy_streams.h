#pragma once

#include <functional>
#include <string_view>

namespace tenon::engine {

// How a front end carries COPY FROM STDIN and COPY TO STDOUT.
class CopyStreams {
 public:
  struct Shape {
    size_t column_count = 0;
    bool is_binary = false;
  };

  virtual ~CopyStreams() = default;
  // Gives `take` all that the client sends.
  virtual void receive(Shape shape, const std::function<void(std::string_view)>& take) = 0;
  virtual void begin_sending(Shape shape) = 0;
  // One row, or what comes before or after the rows.
  virtual void send(std::string_view bytes) = 0;
  virtual void end_sending() = 0;
};

}  // namespace tenon::engine

#pragma once

#include <functional>
#include <memory>

namespace tenon {

// Bytes that are on their way from another machine. Destroying it gives them up.
class Fetch {
 public:
  // Puts the calling worker to sleep until the result is dropped.
  using Sleep = std::function<std::shared_ptr<void>()>;

  virtual ~Fetch() = default;
  // True once they have come or failed; reading them then throws the failure. Else it has called `sleep`, unless that
  // is null, and keeps the result until there is news.
  [[nodiscard]] virtual bool has_arrived(const Sleep& sleep) = 0;
  // In memory.
  [[nodiscard]] virtual size_t bytes() const = 0;
};

}  // namespace tenon

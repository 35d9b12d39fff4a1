// Keeps one user of a service from taking the file descriptors that the others need.
#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

// The most that the process can have open.
[[nodiscard]] size_t descriptor_limit();

// Counts a running query's scans of files and servers against its user, since each holds a descriptor or a few.
class DescriptorClaim {
 public:
  // Throws 53000 past the user's share. An administrator has no such limit.
  DescriptorClaim(const plan::Plan& plan, const SessionState& session);
  ~DescriptorClaim();
  DescriptorClaim(const DescriptorClaim&) = delete;
  DescriptorClaim& operator=(const DescriptorClaim&) = delete;

 private:
  DescriptorClaim() = default;

  int64_t role_ = 0;
  size_t scans_ = 0;
};

}  // namespace tenon::engine

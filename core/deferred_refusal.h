#pragma once

namespace tenon {

// While one lives, operator new grants the calling thread every request, and a statement past its limit fails only at
// its next check. It is for a library that would leak or end the process at a refusal.
class DeferredRefusal {
 public:
  DeferredRefusal();
  ~DeferredRefusal();
  DeferredRefusal(const DeferredRefusal&) = delete;
  DeferredRefusal& operator=(const DeferredRefusal&) = delete;
};

}  // namespace tenon

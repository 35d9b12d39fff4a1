#pragma once

#include <pthread.h>

#include <functional>

namespace tenon {

// A thread whose stack holds the deepest statement that Tenon accepts. Every thread that calls the engine is one.
// Reuse them: libpg_query takes one of the process's 1,024 pthread keys for each thread that ever parses.
class DeepThread {
 public:
  explicit DeepThread(std::function<void()> work);
  ~DeepThread() { join(); }
  DeepThread(const DeepThread&) = delete;
  DeepThread& operator=(const DeepThread&) = delete;

  void join();

 private:
  std::function<void()> work_;
  pthread_t thread_{};
  bool joined_ = false;
};

// Throws 54001 when the calling thread's stack is nearly used up. For recursion that a statement's own depth does
// not bound, such as views on views.
void check_stack_depth();

}  // namespace tenon

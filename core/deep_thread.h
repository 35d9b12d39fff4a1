#pragma once

#include <pthread.h>

#include <functional>

#include "core/charge.h"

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

// While one lives, the stack that check_stack_depth() finds in use counts as memory. At its end the pages of a deep
// recursion go back to the system.
class StackAccount {
 public:
  StackAccount();
  ~StackAccount();
  StackAccount(const StackAccount&) = delete;
  StackAccount& operator=(const StackAccount&) = delete;

 private:
  friend void check_stack_depth();

  StackAccount* outer_;
  Charge charge_{"the statement's nesting"};
  size_t charged_ = 0;
};

// Throws 54001 when the calling thread's stack is nearly used up. For recursion that a statement's own depth does
// not bound, such as views on views. It checks for interrupts too.
void check_stack_depth();

}  // namespace tenon

#include "core/deep_thread.h"

#include <utility>

#include "core/error.h"
#include "core/memory.h"

namespace tenon {
namespace {

constexpr size_t kStackSize = 256 * kMegabyte;

// Half of the stack is left for passes over a tree that do not check for themselves.
const char* stack_floor() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return static_cast<const char*>(lowest) + size / 2;
}

}  // namespace

DeepThread::DeepThread(std::function<void()> work) : work_(std::move(work)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackSize);
  const auto run = [](void* self) -> void* {
    static_cast<DeepThread*>(self)->work_();
    return nullptr;
  };
  const int status = pthread_create(&thread_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (status != 0) throw system_error("start a thread", status);
}

void DeepThread::join() {
  if (!std::exchange(joined_, true)) pthread_join(thread_, nullptr);
}

void check_stack_depth() {
  thread_local const char* const kFloor = stack_floor();
  if (__builtin_frame_address(0) < kFloor) {
    throw Error(SqlState::kStatementTooComplex, "the statement is nested too deeply")
        .hint("Flatten its views or subqueries.");
  }
}

}  // namespace tenon

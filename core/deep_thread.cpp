#include "core/deep_thread.h"

#include <sys/mman.h>
#include <span>
#include <utility>

#include "core/error.h"
#include "core/interrupts.h"
#include "core/memory.h"

namespace tenon {
namespace {

constexpr size_t kStackSize = 256 * kMegabyte;

constexpr size_t kStackPage = 4 * kKilobyte;
constexpr size_t kUsualDepth = 256 * kKilobyte;

std::span<char> find_stack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {static_cast<char*>(lowest), size};
}

std::span<char> own_stack() {
  thread_local const std::span<char> kStack = find_stack();
  return kStack;
}

size_t unused_stack() { return static_cast<char*>(__builtin_frame_address(0)) - own_stack().data(); }

constinit thread_local StackAccount* stack_account = nullptr;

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

StackAccount::StackAccount() : outer_(std::exchange(stack_account, this)) {}

StackAccount::~StackAccount() {
  stack_account = outer_;
  if (unused_stack() < 2 * kUsualDepth) return;
  const size_t deep_part = (unused_stack() - kUsualDepth) / kStackPage * kStackPage;
  unsigned char is_resident = 0;
  mincore(own_stack().data() + deep_part - kStackPage, kStackPage, &is_resident);
  if ((is_resident & 1) != 0) madvise(own_stack().data(), deep_part, MADV_DONTNEED);
}

void check_stack_depth() {
  count_work(kKilobyte);
  const size_t depth = own_stack().size() - unused_stack();
  if (stack_account != nullptr && depth > stack_account->charged_ + kUsualDepth)
    stack_account->charge_.resize(stack_account->charged_ = depth);
  // Half of the stack is left for passes over a tree that do not check for themselves.
  if (depth > own_stack().size() / 2) {
    throw Error(SqlState::kStatementTooComplex, "the statement is nested too deeply")
        .hint("Flatten its views or subqueries.");
  }
}

}  // namespace tenon

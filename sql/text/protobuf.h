// libpg_query's results, unpacked.
#pragma once

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <memory_resource>
#include <string_view>

#include "core/error.h"
#include "core/interrupts.h"

namespace tenon::sql {

// Holds unpacked messages, which go all at once: freeing them one by one takes as long as parsing.
class MessageArena {
 public:
  template <typename Message>
  const Message& unpack(Message* (*function)(ProtobufCAllocator*, size_t, const uint8_t*),
                        const PgQueryProtobuf& bytes) {
    ProtobufCAllocator allocator{allocate, [](void* /*arena*/, void* /*pointer*/) {}, this};
    const Message* message = function(&allocator, bytes.len, reinterpret_cast<const uint8_t*>(bytes.data));
    if (failure_) std::rethrow_exception(failure_);
    TENON_CHECK(message != nullptr);
    return *message;
  }

 private:
  // No exception may pass through the C library.
  static void* allocate(void* self, size_t size) noexcept {
    auto& arena = *static_cast<MessageArena*>(self);
    try {
      count_work(size);
      return arena.memory_.allocate(size, alignof(void*));
    } catch (...) {
      arena.failure_ = std::current_exception();
      return nullptr;
    }
  }

  std::pmr::monotonic_buffer_resource memory_;
  std::exception_ptr failure_;
};

// Frees a result of libpg_query when it goes.
template <typename Result>
struct OwnedResult : Result {
  OwnedResult(Result result, void (*free_result)(Result)) : Result(result), free_result_(free_result) {}
  ~OwnedResult() { free_result_(*this); }
  OwnedResult(const OwnedResult&) = delete;
  OwnedResult& operator=(const OwnedResult&) = delete;

 private:
  void (*free_result_)(Result);
};

// libpg_query counts characters from 1.
[[nodiscard]] inline int byte_offset(const PgQueryError& error, std::string_view text) {
  int offset = 0;
  for (int characters = 0; offset < static_cast<int>(text.size()); ++offset) {
    if ((text[offset] & 0xc0) != 0x80 && ++characters == error.cursorpos) break;
  }
  return error.cursorpos > 0 ? offset : -1;
}

}  // namespace tenon::sql

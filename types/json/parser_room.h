#pragma once

#include <simdjson.h>

#include <cerrno>

#include "core/charge.h"

namespace tenon {

// Call before parsing `bytes`. simdjson 3.0 goes on after one of its allocations has failed, and then crashes.
// The parser is of no use after a failure.
template <typename Parser>
void make_room(Parser& parser, size_t bytes, size_t depth = simdjson::DEFAULT_MAX_DEPTH) {
  constexpr size_t kForEachByte = 6;  // an index entry of four bytes, and the texts
  if (bytes <= parser.capacity()) return;
  Charge("reading JSON").resize(kForEachByte * (bytes - parser.capacity()));
  errno = 0;
  if (parser.allocate(bytes, depth) == simdjson::SUCCESS && errno != ENOMEM) return;
  check_interrupts();
  throw std::bad_alloc();
}

}  // namespace tenon

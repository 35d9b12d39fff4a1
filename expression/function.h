// What a scalar or aggregate function is once its argument types are settled.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/time_zone.h"
#include "expression/function_id.h"
#include "vector/vector.h"

namespace tenon::expression {

class SystemCalls;

// What a function may know of its statement and session.
struct Context {
  TimeZone zone;
  int64_t transaction_time = 0;  // a timestamptz
  std::string current_schema;
  SystemCalls* system = nullptr;  // only while the statement is bound
  int64_t statement_time = 0;
};

struct Call {
  std::span<const Vector> args;
  size_t size;
  Type result;
  const Context& context;
};

// Computes a batch of results. Workers call it at once, so it keeps no state, and it never fails on a NULL row.
using Kernel = std::function<Vector(const Call&)>;

struct Traits {
  bool strict = true;        // NULL if any argument is
  bool can_fail = true;      // may throw for some value, so it is never run on rows that the query would not give it
  bool is_volatile = false;  // may differ from row to row for the same arguments
};

struct Function {
  std::string name;
  Kernel kernel;
  Traits traits;
  std::shared_ptr<const Context> context;
  std::vector<Value> constants;  // what the kernel has captured, such as an IN list, or whether a cast cuts a text
  FunctionId id = FunctionId::kOther;
};

// One aggregate's states for groups numbered from 0. One thread uses it at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  // New groups are empty.
  virtual void resize(size_t groups) = 0;
  // Adds row i of `args` to group groups[i].
  virtual void update(std::span<const Vector> args, Rows groups) = 0;
  // Adds group from[i] of `other`, which is of the same function and may be this one, to group to[i].
  // Its rows count as the later ones.
  virtual void merge(const Accumulator& other, Rows from, Rows to) = 0;
  // The result keeps nothing of the Accumulator alive.
  [[nodiscard]] virtual Vector finish(size_t first, size_t count) const = 0;
  // Takes constant time.
  [[nodiscard]] virtual size_t byte_size() const = 0;
};

using AccumulatorFactory = std::function<std::unique_ptr<Accumulator>()>;

}  // namespace tenon::expression

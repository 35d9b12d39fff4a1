#pragma once

#include "exec/environment.h"
#include "sql/command.h"

namespace tenon::engine {

// The rows of EXPLAIN, for the plans of one statement.
class Explanation {
 public:
  Explanation();
  ~Explanation();
  Explanation(const Explanation&) = delete;
  Explanation& operator=(const Explanation&) = delete;

  // `title` is empty for a query that has no steps, and `ran` is null for a plan that has not been run.
  void add(const std::string& title, const plan::Plan& plan, exec::Environment* ran);
  [[nodiscard]] std::vector<std::string> lines(sql::Explain::Format format) const;

 private:
  struct Trees;
  std::unique_ptr<Trees> trees_;
};

// Cuts an optimised plan down to the first rows of the operator that EXPLAIN gives that number.
void keep_only_operator(plan::Plan& plan, const sql::Explain::Preview& preview);

}  // namespace tenon::engine

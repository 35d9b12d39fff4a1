// The inputs of joins that can be done in any order, and what ties them together.
#pragma once

#include <map>

#include <bit>
#include "planner/passes.h"

namespace tenon::planner {

// A bit for each input.
using Inputs = uint64_t;

struct JoinInput {
  NodePtr rows;
  // The outer, semi or anti join whose optional side it is. It is joined by that alone, once all that it reads is
  // there.
  std::optional<Join> join;
};

class JoinGraph {
 public:
  static constexpr size_t kMostInputs = 64;

  // Two sets of inputs that a condition lets join once both are whole.
  using Hyperedge = std::pair<Inputs, Inputs>;
  enum class Link : uint8_t { kForbidden, kNone, kCondition, kKey };

  // `conditions` are those of the inner joins.
  JoinGraph(std::vector<JoinInput> inputs, const Exprs& conditions, Statistics& statistics);

  [[nodiscard]] size_t size() const { return inputs_.size(); }
  [[nodiscard]] const std::vector<Hyperedge>& hyperedges() const { return hyperedges_; }
  [[nodiscard]] double rows(Inputs joined);
  [[nodiscard]] Link link(Inputs first, Inputs second) const;

  [[nodiscard]] NodePtr take_input(size_t input) { return std::move(inputs_[input].rows); }
  // The join of two plans, which hold those inputs.
  [[nodiscard]] NodePtr join(Inputs first, NodePtr first_rows, Inputs second, NodePtr second_rows);

 private:
  // The conditions on one set of inputs that make no class.
  struct Edge {
    Inputs inputs = 0;
    Exprs conditions;
    std::vector<Hyperedge> keys;  // what the two sides of each equality read
    double selectivity = 1;
  };
  // Expressions of one input each that are all equal, in a class of their own.
  struct Member {
    ExprPtr value;
    size_t input;
    size_t equal_class = 0;
    size_t equated_with = 0;  // by the joins that have been built; a member stands for its set if this is itself
  };
  struct Equality {
    ExprPtr condition;
    std::array<size_t, 2> members;
  };
  struct Dependent {
    Inputs needs = 0;
    bool has_key = false;
    double rows_for_each = 1;
  };

  [[nodiscard]] Inputs inputs_read_by(const ExprPtr& expr) const;
  [[nodiscard]] std::optional<Hyperedge> sides_of_equality(const ExprPtr& condition) const;
  [[nodiscard]] Exprs find_classes(const Exprs& conditions);
  void add_edges(const Exprs& conditions);
  void add_dependent(size_t input);
  [[nodiscard]] double class_selectivity(size_t first, size_t second, uint64_t classes);
  [[nodiscard]] size_t representative(size_t member) const;
  void equate(Inputs first, Inputs second, Exprs& conditions);
  [[nodiscard]] bool is_dependent(Inputs inputs) const {
    return std::has_single_bit(inputs) && (inputs & dependent_inputs_) != 0;
  }

  std::vector<JoinInput> inputs_;
  Statistics& statistics_;
  std::unordered_map<ColumnId, size_t> input_of_;
  std::vector<double> rows_;
  std::vector<size_t> smallest_first_;
  Inputs dependent_inputs_ = 0;
  std::vector<Dependent> dependents_;  // by input
  std::vector<Edge> edges_;
  std::vector<Member> members_;
  std::vector<Equality> equalities_;
  std::vector<uint64_t> classes_;  // by input, a bit for each class that it has a member in
  std::vector<Inputs> in_class_with_;
  std::map<std::tuple<size_t, size_t, uint64_t>, double> class_selectivities_;
  std::vector<Hyperedge> hyperedges_;
};

}  // namespace tenon::planner

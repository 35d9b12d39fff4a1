// The planner's passes, in the order they run.
#pragma once

#include "expression/predicates.h"
#include "plan/tree.h"
#include "planner/statistics/statistics.h"

namespace tenon::planner {

using namespace plan;  // NOLINT(google-build-using-namespace)

// The server that could join a Scan's table to others, or null.
using HomeOf = std::function<const std::string*(const Scan&)>;

// Shared plans come before their readers.
void for_each_root(Plan& plan, const std::function<void(NodePtr&)>& visit);

// Whether some table of the tree lies on a server that can join and group.
[[nodiscard]] bool reads_a_server(const Node& tree);

// Puts each shared plan that has one reader in that reader's place.
void inline_shared_plans(Plan& plan);
// Rewrites lateral joins as plain ones.
void decorrelate(NodePtr& node, ColumnTable& columns);
// Here federation::send_to_servers() gives servers their parts of the query.

// Puts Windows below percentiles and modes, so that those hold no more than two rows of a group.
void narrow_ordered_sets(Node& node, ColumnTable& columns);
// Rewrites DISTINCT aggregates as two Aggregates, and puts a Sort below each Window.
void lower(NodePtr& node, ColumnTable& columns);
// Moves each condition as far down as it can go.
void push_down_filters(NodePtr& node, const ColumnTable& columns);
// The same, and comparisons of a cast or truncated time become ranges of its column, which sources can skip rows by.
void push_down_with_ranges(NodePtr& node, const ColumnTable& columns);
// Tells each remote table which of its columns the estimates may sample, so that all are fetched at once.
void expect_samples(Plan& plan);
// Moves the conditions on a subquery's outer rows into the shared plan that decorrelate() has made of them.
void narrow_outer_rows(Plan& plan);
// Gives each reader its own copy of a shared join that has more rows than its tables.
void copy_swelling_plans(Plan& plan, Statistics& statistics);
// Has each shared plan leave out the rows that all its readers would drop.
void push_into_shared_plans(Plan& plan);
// Computes a grouping once where the query has it twice.
// A server can do better with each copy than with what they share, so its tables count only with `on_servers`.
void share_repeated_groupings(Plan& plan, bool on_servers);
// Answers count, min and max of a whole table from what its source has on record.
void answer_from_records(NodePtr& node);
// Writes `a = b OR both are NULL` as the one equality that it is.
void join_on_nulls(Node& node);
// Orders joins by cost, and sets every node's `estimated_rows`.
// With `home_of`, tables that one server can join are joined first.
void order_joins(NodePtr& node, Statistics& statistics, const std::vector<JoinHint>& hints, const HomeOf& home_of);
// Rewrites the joins that would try every pair of rows, where keys can be made for them.
void make_join_keys(NodePtr& node, ColumnTable& columns, Statistics& statistics);
// Sets every node's `output`, and drops what nothing reads. It runs again after the next two.
void prune_columns(Plan& plan);
// Where repeated rows change nothing, a join that gives no column of one side becomes a semi join.
void avoid_repeats(Node& node);
// Groups rows below the joins and grouping sets of an Aggregate, where that leaves far fewer.
void group_below_joins(NodePtr& node, ColumnTable& columns, Statistics& statistics);
// Chooses each Joiner's algorithm and master, and uses the orders that come of them.
class JoinerChooser {
 public:
  JoinerChooser(const Plan& plan, Statistics& statistics, const Settings& settings)
      : plan_(plan), statistics_(statistics), settings_(settings), applied_(plan.hints.size()) {}

  void choose(Node& node);
  // Throws for a hint that fitted no Joiner.
  void check_hints_applied() const;

 private:
  struct Requested;
  Requested read_hints(Node& node);
  void choose_master(Node& node, const Requested& requested);
  void choose_algorithm(Node& node, const Requested& requested);
  bool sort_one_side_if_cheaper(Node& node);
  [[nodiscard]] double cached_bytes(const Node& node);

  const Plan& plan_;
  Statistics& statistics_;
  const Settings& settings_;
  std::vector<bool> applied_;
};
// Marks the Joiners of recursive queries that have the same side in every round.
void keep_fixed_sides(Node& node);
// Tells each Sort below a Limit how many rows are wanted of it.
void limit_sorts(Node& node);
// Sends each master's keys to the Scans that can drop rows by them.
void send_keys(Node& root, Statistics& statistics);
// Gives sources the conditions that they can apply.
void push_into_sources(Node& node);
// Has the sides of a merge join read a table once where both scan it.
void share_scans(Node& node, ColumnTable& columns);

// The rest are helpers of several passes.

// Gives each call whose value of no rows is not NULL a new id, and defines the old one as that value in place of NULL.
[[nodiscard]] std::vector<Definition> fill_missing_groups(std::vector<AggregateCall>& calls, ColumnTable& columns);
// `columns` are of the join's two children. Says which child gives each, without a search of the left one, where chains
// of joins grow.
[[nodiscard]] std::array<ColumnSet, 2> split_by_side(const Node& join, ColumnSet columns);
// `condition` as a key between the two sets of columns, if it is an equality between them.
[[nodiscard]] std::optional<JoinKey> as_key(const ExprPtr& condition, const ColumnSet& left, const ColumnSet& right);

}  // namespace tenon::planner

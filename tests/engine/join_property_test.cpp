// Random tables joined every way that Tenon can, against two nested loops.
#include <map>
#include <random>

#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

constexpr int kNull = -1;

struct Row {
  int key;
  int weight;
  std::string text;  // "id|payload", as the query gives it
};

struct Shape {
  size_t left_rows;
  size_t right_rows;
  int keys;
  int percent_on_one_key;  // of the left rows
  bool spills;             // with small caches
};

struct Case {
  std::vector<Row> left;
  std::vector<Row> right;
  int key_kind;  // an integer, a long text, or two columns
  bool descending;
  bool extra_condition;
};

int last_key(int keys, bool descending) { return descending ? 0 : keys - 1; }

std::vector<Row> random_rows(std::mt19937& random, size_t count, int keys, int percent_on_one_key, bool descending) {
  std::vector<Row> rows;
  for (size_t id = 0; id < count; ++id) {
    int key = static_cast<int>(random() % 100) < percent_on_one_key ? last_key(keys, descending)
                                                                    : static_cast<int>(random() % keys);
    if (random() % 12 == 0) key = kNull;
    rows.push_back({key, static_cast<int>(random() % 10), fmt::format("{}|p{}", id, std::string(random() % 60, 'x'))});
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Row& a, const Row& b) { return descending ? a.key > b.key : a.key < b.key; });
  return rows;
}

std::string table_of(TestSession& session, const Case& each, const std::string& name, const std::vector<Row>& rows) {
  std::string text = "a|b|w|id|payload\n";
  for (const Row& row : rows) {
    std::string key =
        each.key_kind == 1 ? fmt::format("the same long start {:06}|0", row.key) : fmt::format("{}|0", row.key);
    if (each.key_kind == 2) key = fmt::format("{}|{}", row.key / 4, row.key % 4);
    if (row.key == kNull) key = each.key_kind == 2 && row.weight < 5 ? "1|" : "|0";
    text += fmt::format("{}|{}|{}\n", key, row.weight, row.text);
  }
  session.write_file(name + ".csv", text);
  const char* direction = each.descending ? " DESC" : "";
  return fmt::format(
      "read_csv('{0}.csv', delimiter => '|', types => 'a {1}, b integer, w integer, id integer, payload text', "
      "sorted_by => 'a{2}, b{2}') {0}",
      name, each.key_kind == 1 ? "text" : (name == "l" ? "bigint" : "integer"), direction);
}

std::map<std::string, Lines> naive_joins(const Case& each) {
  Lines inner;
  Lines left_alone;
  Lines right_alone;
  Lines semi;
  Lines anti;
  std::vector<bool> matched(each.right.size());
  const Row* right = each.right.data();
  for (const Row& row : each.left) {
    const size_t before = inner.size();
    for (size_t i = 0, count = each.right.size(); i < count; ++i) {
      if (row.key != right[i].key || row.key == kNull || (each.extra_condition && row.weight >= right[i].weight))
        continue;
      inner.push_back(row.text + "|" + right[i].text);
      matched[i] = true;
    }
    (inner.size() == before ? anti : semi).push_back(row.text);
    if (inner.size() == before) left_alone.push_back(row.text + "|NULL|NULL");
  }
  for (size_t i = 0; i < matched.size(); ++i) {
    if (!matched[i]) right_alone.push_back("NULL|NULL|" + right[i].text);
  }
  std::map<std::string, Lines> joins{{"INNER", inner}, {"LEFT", inner},  {"RIGHT", inner},
                                     {"FULL", inner},  {"EXISTS", semi}, {"NOT EXISTS", anti}};
  for (const char* type : {"LEFT", "FULL"}) joins[type].insert(joins[type].end(), left_alone.begin(), left_alone.end());
  for (const char* type : {"RIGHT", "FULL"})
    joins[type].insert(joins[type].end(), right_alone.begin(), right_alone.end());
  return joins;
}

// The same for the same rows in any order.
std::pair<size_t, size_t> digest(const Lines& lines) {
  size_t sum = 0;
  for (const std::string& line : lines) sum += std::hash<std::string>()(line);
  return {lines.size(), sum};
}

void check_every_way(const Shape& shape, unsigned seed) {
  CAPTURE(seed, shape.left_rows, shape.right_rows);
  std::mt19937 random(seed);
  Case each{{}, {}, static_cast<int>(seed % 3), seed / 3 % 2 == 1, seed / 2 % 2 == 1};
  each.left = random_rows(random, shape.left_rows, shape.keys, shape.percent_on_one_key, each.descending);
  each.right = random_rows(random, shape.right_rows, shape.keys, 0, each.descending);
  // A merge holds the crowded key's rows only if a detail batch ends on that key.
  if (shape.percent_on_one_key > 0) each.right.push_back({last_key(shape.keys, each.descending), 7, "999999|last"});
  TestSession session;
  const std::string left = table_of(session, each, "l", each.left);
  const std::string right = table_of(session, each, "r", each.right);
  const std::string on = fmt::format("l.a = r.a{}{}", each.key_kind == 2 ? " AND r.b = l.b" : "",
                                     each.extra_condition ? " AND l.w < r.w" : "");

  for (const auto& [type, rows] : naive_joins(each)) {
    const std::pair expected = digest(rows);
    for (const std::string master : {"l", "r"}) {
      const bool exists = type.ends_with("EXISTS");
      const std::string query =
          exists ? fmt::format("SELECT {} l.id, l.payload FROM {} WHERE {} (SELECT {} 1 FROM {} WHERE {})",
                               master == "l" ? "/*+ MASTER(l) */" : "", left, type,
                               master == "r" ? "/*+ MASTER(r) */" : "", right, on)
                 : fmt::format("SELECT /*+ MASTER({}) */ l.id, l.payload, r.id, r.payload FROM {} {} JOIN {} ON {}",
                               master, left, type, right, on);
      for (const std::string algorithm : {"hash", "merge", "nested_loop"}) {
        for (const std::string cache : {"auto", "1kB"}) {
          session.set("join_algorithm", algorithm);
          session.set("data_cache_size", cache);
          session.set("index_cache_size", cache);
          CAPTURE(query, algorithm, cache);
          for (const std::string threads : {"1", "4"}) {
            CAPTURE(threads);
            session.set("threads", threads);
            REQUIRE(digest(session.run(query)) == expected);
            REQUIRE(session.cache_files() == 0);
          }
          if (type != "FULL") continue;
          // Or all the runs could be taking one path.
          REQUIRE(session.plan_values(query, "algorithm") == Lines{algorithm});
          REQUIRE(session.plan_values(query, "master") == Lines{"[" + master + "]"});
          const bool holds_much = algorithm != "merge" || (master == "l" && shape.percent_on_one_key > 0);
          if (shape.spills && holds_much)
            REQUIRE((session.plan_values(query, "spilled_bytes").at(0) != "0") == (cache == "1kB"));
        }
      }
    }
  }
}

TEST_CASE("every algorithm, master, cache size and thread count gives the rows of a naive join", "[joiner][property]") {
  SECTION("empty and tiny tables") {
    for (unsigned seed = 0; seed < 6; ++seed)
      check_every_way({size_t{seed} % 3 * 4, size_t{seed} / 2 * 3, 3, 0, false}, seed);
  }
  SECTION("duplicates on both sides") {
    for (unsigned seed = 6; seed < 12; ++seed) check_every_way({150, 120, 40, 0, true}, seed);
  }
  SECTION("several batches and morsels") { check_every_way({9000, 150, 900, 0, true}, 14); }
  SECTION("one key that fills several batches") { check_every_way({9000, 100, 4000, 70, true}, 15); }
}

}  // namespace
}  // namespace tenon::test

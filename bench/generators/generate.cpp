// Writes one of the benchmark's data sets into the working directory: bench_generate NAME SCALE
#include <fmt/format.h>

#include <functional>
#include <map>
#include <string>

#include "bench/generators/data_sets.h"
#include "types/times/datetime.h"

namespace tenon::bench {
namespace {

using Writers = std::map<std::string, std::function<void(double)>>;

Writers writers_by_name() {
  Writers writers{{"star", write_star},
                  {"large", write_large_with_ledger},
                  {"sorted", [](double scale) { write_large(scale, true); }},
                  {"events", write_events},
                  {"tpch", write_tpch},
                  {"h2o", write_h2o},
                  {"groups", write_groups},
                  {"documents", write_documents},
                  {"records", write_records},
                  {"films", write_films},
                  {"graph", write_graph},
                  {"visits", write_visits},
                  {"values", write_values},
                  {"names", write_names},
                  {"thousand", [](double /*scale*/) { write_thousand_rows(); }}};
  const std::map<std::string, KeyKind> kinds{{"dense", KeyKind::kDense},
                                             {"sparse", KeyKind::kSparse},
                                             {"text", KeyKind::kText},
                                             {"pair", KeyKind::kTwoColumns}};
  for (const auto& [name, kind] : kinds) {
    writers["keyed-" + name] = [kind = kind](double scale) { write_keyed(scale, kind, false); };
    writers["keyed-" + name + "-sorted"] = [kind = kind](double scale) { write_keyed(scale, kind, true); };
  }
  return writers;
}

}  // namespace
}  // namespace tenon::bench

int main(int argc, char** argv) {
  const auto writers = tenon::bench::writers_by_name();
  const auto writer = writers.find(argc == 3 ? argv[1] : "");
  double scale = 0;
  if (writer == writers.end() || tenon::parse_float(argv[2], scale) != tenon::Parsed::kOk ||
      !(scale > 0 && scale <= 100)) {
    fmt::print(stderr, "usage: bench_generate NAME SCALE (above 0, at most 100), where NAME is one of\n");
    for (const auto& each : writers) fmt::print(stderr, "  {}\n", each.first);
    return 2;
  }
  try {
    writer->second(scale);
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_generate: {}\n", error.what());
    return 1;
  }
}

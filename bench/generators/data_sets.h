// The benchmark's data sets. Each function writes its CSV files into the working directory.
#pragma once

namespace tenon::bench {

enum class KeyKind { kDense, kSparse, kText, kTwoColumns };

void write_star(double scale);
void write_large(double scale, bool sorted);
void write_large_with_ledger(double scale);
void write_events(double scale);
void write_tpch(double scale);
void write_h2o(double scale);
void write_keyed(double scale, KeyKind kind, bool sorted);
void write_thousand_rows();
void write_groups(double scale);
void write_documents(double scale);
void write_records(double scale);
void write_films(double scale);
void write_graph(double scale);
void write_visits(double scale);
void write_values(double scale);
void write_names(double scale);

}  // namespace tenon::bench

#pragma once

#include "shell/printer.h"

namespace tenon::shell {

// CSV as PostgreSQL's COPY … CSV writes it, or TSV as its text format does.
[[nodiscard]] std::unique_ptr<Printer> make_csv_printer(const Heading& heading);
[[nodiscard]] std::unique_ptr<Printer> make_tsv_printer(const Heading& heading);

}  // namespace tenon::shell

#include "connectors/csv/staging.h"

#include "core/names.h"
#include "core/print.h"

namespace tenon::connectors::csv {

Stager::Stager(const FileName& original, std::string_view unit, std::vector<std::string> names, const Caller& caller)
    : file_(std::make_shared<ScratchFile>(original, caller)),
      unit_(unit),
      names_(std::move(names)),
      cells_(names_.size()) {}

void Stager::set(size_t column, std::string_view text) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (text.empty() || std::any_of(text.begin(), text.end(), is_special)) {
    cells_[column] = enquote(text, '"');
  } else {
    cells_[column] = text;
  }
}

void Stager::end_record(uint64_t number) {
  record_.clear();
  append_integer(record_, static_cast<int64_t>(number));
  for (std::string& cell : cells_) {
    (record_ += ',') += cell;
    cell.clear();
  }
  file_->append(record_ += '\n');
}

void Stager::add_fault(uint64_t number, std::string_view fault, std::string_view original) {
  for (std::string& cell : cells_) cell.clear();
  file_->append(fmt::format("{},{},{}{}\n", number, enquote(fault, '"'), enquote(original, '"'),
                            std::string(cells_.size(), ',')));
}

Staged Stager::finish() {
  Staged staged{file_->finish(), {.has_header = true, .names = std::move(names_)}};
  staged.name.numbered_by = unit_;
  staged.layout.first_field = 1;
  return staged;
}

Staged stage_grid(const FileName& original, std::string_view unit, const std::function<void(const GridVisitor&)>& read,
                  const CsvOptions& options, const Caller& caller) {
  constexpr size_t kHeadRows = 64;
  std::vector<HeadRow> head;
  std::vector<uint64_t> last_rows;  // by column: where its last value lies, from 1
  const uint64_t skipped = options.skip.value_or(0);
  read([&](uint64_t row, std::span<const GridCell> cells) {
    if (row <= skipped) return;
    for (const GridCell& cell : cells) {
      if (cell.column >= last_rows.size()) last_rows.resize(cell.column + 1);
      last_rows[cell.column] = row;
    }
    if (head.size() == kHeadRows) return;
    HeadRow& line = head.emplace_back(HeadRow{row, std::vector<std::string>(last_rows.size())});
    for (const GridCell& cell : cells) line.cells[cell.column] = cell.text;
  });
  for (HeadRow& line : head) line.cells.resize(last_rows.size());
  if (head.empty()) return Stager(original, unit, {}, caller).finish();

  const bool has_header = options.header.value_or(true);
  const HeadRow& first =
      head[find_header_row(head, options, fmt::format("file \"{}\", {} {}", original.shown, unit, head[0].number))];
  std::vector<std::string> names;
  std::vector<size_t> positions(last_rows.size());
  for (size_t column = 0; column < last_rows.size(); ++column) {
    positions[column] = names.size();
    if (last_rows[column] >= first.number) names.emplace_back(has_header ? trim_blanks(first.cells[column]) : "");
  }
  for (const std::string& name : names) {
    if (find_invalid_utf8(name) == std::string_view::npos) continue;
    throw Error(SqlState::kCharacterNotInRepertoire, "file \"{}\", {} {}: the header is not UTF-8", original.shown,
                unit, first.number)
        .hint("Set the option encoding to the one that the file was saved in.");
  }
  Stager stager(original, unit, names, caller);
  read([&](uint64_t row, std::span<const GridCell> cells) {
    if (row < first.number + (has_header ? 1 : 0)) return;
    for (const GridCell& cell : cells) {
      TENON_CHECK(cell.column < positions.size() && positions[cell.column] < names.size());
      stager.set(positions[cell.column], cell.text);
    }
    stager.end_record(row);
  });
  Staged staged = stager.finish();
  staged.layout.has_header = has_header;
  staged.layout.is_grid = true;
  return staged;
}

}  // namespace tenon::connectors::csv

#include "connectors/files/target.h"

#include "formats/registry.h"
#include "formats/text/text_label.h"

namespace tenon::connectors::files {
namespace {

std::vector<Column> with_unique_names(std::vector<Column> columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  make_names_unique(names);
  for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
  return columns;
}

}  // namespace

uint64_t write_target(const Target& target, const RowSource& next, bool with_folders) {
  if (target.columns.empty()) throw not_supported("writing a file without columns");
  const Format& format = format_of(target.shown, target.options);
  if (format.make_writer == nullptr) throw not_supported(fmt::format("writing {}", format.title));
  OutputFile file(target.place, target.shown, with_folders);
  const std::unique_ptr<Writer> writer =
      format.make_writer({file, with_unique_names(target.columns), target.options, target.zone, target.caller, true});
  text::TextLabel texts(format.has_own_types ? std::span<const Column>() : target.columns);
  uint64_t rows = 0;
  while (const std::optional<Batch> batch = next()) {
    writer->write(*batch);
    texts.add(*batch);
    rows += batch->size;
  }
  writer->finish();
  file.commit(texts.label());
  return rows;
}

}  // namespace tenon::connectors::files

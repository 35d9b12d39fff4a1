#include "connectors/files/target.h"

#include "connectors/csv/writer.h"
#include "connectors/json/writer.h"
#include "connectors/parquet/writer.h"
#include "connectors/xlsx/writer.h"

namespace tenon::connectors::files {
namespace {

std::unique_ptr<Writer> make_writer(Format format, WriterSetup setup) {
  switch (format) {
    case Format::kTsv: setup.options.emplace("delimiter", "\t"); [[fallthrough]];
    case Format::kCsv: return csv::make_writer(setup);
    case Format::kJson: return json::make_writer(setup, json::Framing::kArray);
    case Format::kJsonLines: return json::make_writer(setup, json::Framing::kLines);
    case Format::kParquet: return parquet::make_writer(setup);
    case Format::kXlsx: return xlsx::make_writer(setup);
    case Format::kFixedWidth: break;
  }
  throw not_supported("writing fixed-width text");
}

std::vector<Column> with_unique_names(std::vector<Column> columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  make_names_unique(names);
  for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
  return columns;
}

}  // namespace

uint64_t write_target(const Target& target, const RowSource& next) {
  if (target.columns.empty()) throw not_supported("writing a file without columns");
  const Format format = format_of(target.shown, target.options);
  OutputFile file(target.path, target.shown, packing_of(target.path));
  const std::unique_ptr<Writer> writer =
      make_writer(format, {file, with_unique_names(target.columns), target.options, target.zone, target.caller});
  uint64_t rows = 0;
  while (const std::optional<Batch> batch = next()) {
    writer->write(*batch);
    rows += batch->size;
  }
  writer->finish();
  file.commit();
  return rows;
}

}  // namespace tenon::connectors::files

#include "service/web/download.h"

#include "connectors/files/target.h"
#include "core/parse.h"
#include "vector/cast.h"

namespace tenon::service::web {
namespace {

struct DownloadFormat {
  std::string_view name;
  std::string_view media_type;
  uint64_t most_rows = UINT64_MAX;
};

constexpr std::array<DownloadFormat, 3> kDownloadFormats{{
    {"csv", "text/csv; charset=utf-8; header=present"},
    {"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", 1'048'575},
    {"parquet", "application/vnd.apache.parquet"},
}};

const DownloadFormat& format_of(const Request& request) {
  const DownloadFormat* format = kDownloadFormats.data();
  for (const auto& [name, value] : request.query) {
    if (name != "format") throw unknown_option(name, "format");
    format = std::ranges::find(kDownloadFormats, value, &DownloadFormat::name);
    if (format == kDownloadFormats.end()) throw bad_value(name, value, "csv, xlsx or parquet");
  }
  return *format;
}

void start_download(Exchange& exchange, const DownloadFormat& format) {
  exchange.add_header("Content-Disposition", fmt::format("attachment; filename=\"result.{}\"", format.name));
  exchange.start_stream(format.media_type);
}

// The response begins with the first bytes, so that an earlier failure still has its status.
class ResponseFile final : public NewFile {
 public:
  ResponseFile(Exchange& exchange, const DownloadFormat& format) : exchange_(exchange), format_(format) {}

  void append(std::string_view bytes) override {
    if (exchange_.status() == 0) start_download(exchange_, format_);
    exchange_.stream(bytes);
  }
  void commit(std::string_view /*label*/) override {
    append({});
    exchange_.end_stream();
  }

 private:
  Exchange& exchange_;
  const DownloadFormat& format_;
};

// Lets the writers of COPY write a response. It holds no file to read.
class ResponseFiles final : public FileSystem {
 public:
  ResponseFiles(Exchange& exchange, const DownloadFormat& format) : exchange_(exchange), format_(format) {}

  [[nodiscard]] std::optional<FolderEntry> find(const std::string& /*path*/) const override { return std::nullopt; }
  [[nodiscard]] std::vector<FolderEntry> list(const std::string& /*folder*/) const override { return {}; }
  [[nodiscard]] std::unique_ptr<OpenFile> open(const FileName& /*name*/) const override {
    throw not_supported("reading a response");
  }
  [[nodiscard]] std::unique_ptr<NewFile> create(const std::string& /*path*/, const std::string& /*shown*/,
                                                bool /*with_folders*/) const override {
    return std::make_unique<ResponseFile>(exchange_, format_);
  }

 private:
  Exchange& exchange_;
  const DownloadFormat& format_;
};

// A spreadsheet would run such a cell of a CSV file. An apostrophe before it makes it text.
bool passes_for_formula(std::string_view text) {
  const std::string_view trimmed = trim_blanks(text);
  return trimmed.find_first_of("=+-@") == 0 && !split_number(trimmed);
}

// An enum's label and the like can be any text.
bool may_hold_formula(const Type& type) { return type.is_string() || (!type.is_basic() && !type.is_any_number()); }

Vector without_formulas(const Vector& column, size_t rows, const TimeZone& zone) {
  Vector texts(TypeId::kText, rows);
  std::string text;
  for (size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) {
      texts.set_null(row);
      continue;
    }
    text.clear();
    append_text(text, column, row, zone);
    texts.mutable_data<Text>()[row] = texts.store(passes_for_formula(text) ? "'" + text : text);
  }
  return texts;
}

Caller caller_of(const StatementContext& context) {
  const std::vector<std::string> folders = expand_directory_list(context.settings.cache_directory);
  return {context.cancellation, folders.empty() ? "" : folders[0], context.settings.max_cache_disk};
}

}  // namespace

void send_download(const KeptResult& result, const Request& request, Peer& peer, Exchange& exchange) {
  const DownloadFormat& format = format_of(request);
  const KeptResult::Shape shape = result.shape();
  if (shape.state != KeptResult::State::kWhole || !shape.columns)
    throw Refusal(409, Error(SqlState("55000"), "only the rows of a query that has run to its end can be downloaded"));
  if (shape.row_count > format.most_rows) {
    throw Error(SqlState::kProgramLimitExceeded, "{} holds at most {} rows", format.name, format.most_rows)
        .hint("Download CSV or Parquet instead.");
  }
  if (!exchange.wants_body()) return start_download(exchange, format);

  const std::shared_ptr<StatementContext> context = result.make_context();
  const StatementScope scope(*context);
  const Peer::Awaiting awaiting(peer, *context->cancellation);
  const bool is_csv = format.name == "csv";
  std::vector<Column> columns = *shape.columns;
  for (Column& column : columns) {
    if (is_csv && passes_for_formula(column.name)) column.name.insert(0, "'");
    if (is_csv && may_hold_formula(column.type)) column.type = TypeId::kText;
  }
  const std::string name = fmt::format("result.{}", format.name);
  const TimeZone& zone = shape.settings.timezone;
  uint64_t offset = 0;
  connectors::files::write_target(
      {{std::make_shared<ResponseFiles>(exchange, format), name}, name, {}, columns, zone, caller_of(*context)}, [&] {
        context->cancellation->check();
        std::optional<Batch> batch = result.rows_from(offset);
        if (!batch) return batch;
        offset += batch->size;
        for (Vector& column : batch->columns) {
          if (is_csv && may_hold_formula(column.type())) column = without_formulas(column, batch->size, zone);
        }
        return batch;
      });
}

}  // namespace tenon::service::web

#include "engine/write/copy_to.h"

#include "connectors/files/locations.h"
#include "connectors/files/partitioned_target.h"
#include "core/names.h"
#include "engine/transaction/commands.h"
#include "engine/write/steps.h"
#include "formats/copy/lines.h"
#include "io/http/url.h"
#include "io/output_file.h"
#include "vector/binary_rows.h"

namespace tenon::engine {
namespace {

using connectors::copy::Format;

// `send` is given each row by itself.
uint64_t write_lines(const Format& format, Result& rows, const TimeZone& zone,
                     const std::function<void(std::string_view)>& send) {
  std::string line = first_bytes(format, *rows.columns());
  const auto pass_on = [&] {
    if (!line.empty()) send(line);
    line.clear();
  };
  // As in PostgreSQL, the binary format's signature comes with the first row. Clients count on that.
  const auto send_binary = [&](const Batch& batch) {
    for (size_t done = 0; done < batch.size;) {
      const BinaryRows part(batch.slice_within(done, BinaryRows::kAdvisedBytes));
      for (size_t row = 0; row < part.size(); ++row, ++done)
        line.empty() ? send(part[row]) : (line += part[row], pass_on());
    }
  };
  const bool is_binary = format.kind == Format::Kind::kBinary;
  if (!is_binary) pass_on();
  uint64_t count = 0;
  while (const std::optional<Batch> batch = rows.next()) {
    if (is_binary) send_binary(*batch);
    for (size_t row = 0; !is_binary && row < batch->size; ++row) {
      append_line(line, format, *batch, row, zone);
      pass_on();
    }
    count += batch->size;
  }
  line += last_bytes(format);
  pass_on();
  return count;
}

// Only PostgreSQL's own writer has these.
bool has_postgres_format(const connectors::Options& options) {
  const std::string format = ascii_lower(connectors::find_option(options, "format").value_or(""));
  return format == "text" || format == "binary" || options.contains("force_quote") || options.contains("escape");
}

// With `is_final`, its first rows cannot be taken back.
std::unique_ptr<Result> start_rows(NameLookup& names, sql::Query& query, bool is_final) {
  if (!query.steps.empty() || query.has_side_effects) return run_whole_query(names, query);
  auto running = std::make_unique<RunningQuery>(std::move(query.plan), names.session());
  if (is_final) running->settle_types();
  return running;
}

uint64_t copy_to_client(NameLookup& names, sql::Copy& copy) {
  SessionState& session = names.session();
  if (session.copy_streams == nullptr) throw not_supported("COPY TO STDOUT through this interface");
  const Format format = Format::from(copy.options, copy.query.plan.result_columns(), false);
  const std::unique_ptr<Result> rows = start_rows(names, copy.query, true);
  names.opened().check_guessed_columns();
  names.opened().forbid_restart();
  session.copy_streams->begin_sending({rows->columns()->size(), format.kind == Format::Kind::kBinary});
  const uint64_t count =
      write_lines(format, *rows, session.settings.timezone, std::bind_front(&CopyStreams::send, session.copy_streams));
  session.copy_streams->end_sending();
  return count;
}

// Where a target of that name lies, and its name in messages.
std::pair<Location, std::string> locate_target(const SessionState& session, const std::string& path) {
  const std::string given = joined_path(session.settings.target_directory, path);
  const std::string whole = joined_path(session.working_directory.native(), given);
  return {is_url(whole)
              ? Location{connectors::files::locate_outside_archives(whole, {}).system, http::without_secrets(whole)}
              : Location{local_files(), whole},
          http::without_secrets(given)};
}

uint64_t copy_to_file(NameLookup& names, sql::Copy& copy) {
  SessionState& session = names.session();
  require_writable(session);
  session.before_write();
  const auto [place, given] = locate_target(session, copy.path);
  std::error_code ignored;
  const bool is_stream = std::filesystem::is_other(place.path, ignored);
  const std::unique_ptr<Result> rows = start_rows(names, copy.query, is_stream);
  if (is_stream) names.opened().forbid_restart();
  session.has_lasting_effect = true;
  if (!has_postgres_format(copy.options)) {
    const connectors::files::Target target{
        place, given, copy.options, *rows->columns(), session.settings.timezone, names.caller()};
    const auto next = [&] { return rows->next(); };
    return copy.options.contains(connectors::files::kPartitionOption) ? write_partitions(target, next)
                                                                      : write_target(target, next);
  }
  const Format format = Format::from(copy.options, *rows->columns(), false);
  OutputFile file(place, given);
  const uint64_t count =
      write_lines(format, *rows, session.settings.timezone, std::bind_front(&OutputFile::append, &file));
  file.commit();
  return count;
}

}  // namespace

std::string copy_to(NameLookup& names, sql::Copy& copy) {
  return fmt::format("COPY {}", copy.path.empty() ? copy_to_client(names, copy) : copy_to_file(names, copy));
}

void write_report(SessionState& session, const std::string& path, std::string_view text) {
  session.before_write();
  const auto [place, given] = locate_target(session, path);
  OutputFile file(place, given);
  file.append(text);
  file.commit();
  session.has_lasting_effect = true;
}

}  // namespace tenon::engine

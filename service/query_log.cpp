#include "service/query_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/log.h"
#include "vector/cast.h"

namespace tenon::service {
namespace {

std::string json_or_null(std::string_view text) {
  if (text.empty()) return "null";
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (c == '\n') {
      quoted += "\\n";
    } else {
      static_cast<unsigned char>(c) < ' ' ? quoted += fmt::format("\\u{:04x}", static_cast<int>(c)) : quoted += c;
    }
  }
  return quoted + '"';
}

std::string log_line(const engine::QueryRecord& query) {
  return fmt::format(
      R"({{"started":"{}","query":{},"session":{},"user_name":{},"address":{},"state":"{}","seconds":{:.6f},"rows":{},"sqlstate":{},"sql":{}}})"
      "\n",
      to_text(Value::of(TypeId::kTimestampTz, query.started)), query.id, query.session, json_or_null(query.user),
      json_or_null(query.address), query.state_name(), static_cast<double>(query.ended - query.started) / 1e6,
      query.rows, json_or_null(query.failure ? query.failure->code() : ""), json_or_null(query.text));
}

}  // namespace

QueryLog::QueryLog(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ >= 0) return;
  const int number = errno;
  throw system_error(fmt::format("open the query log \"{}\"", path.string()), number);
}

QueryLog::~QueryLog() { close(descriptor_); }

void QueryLog::write(const engine::QueryRecord& query) noexcept {
  bool written = false;
  try {
    // One call, so that lines from several threads do not mix.
    const std::string line = log_line(query);
    written = ::write(descriptor_, line.data(), line.size()) == static_cast<ssize_t>(line.size());
  } catch (const std::exception&) {
    // Out of memory, which is reported below.
  }
  if (!is_failing_.exchange(!written) && !written) Log().write(Tracing::kTerse, "could not write to the query log");
}

}  // namespace tenon::service

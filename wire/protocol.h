// The messages with more than a field or two, each with its writer and its reader.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "types/type.h"
#include "wire/channel.h"

namespace tenon::wire {

// The first field of a start-up message.
inline constexpr int32_t kProtocol3 = 3 << 16;
inline constexpr int32_t kCancelRequest = 80877102;
inline constexpr int32_t kSslRequest = 80877103;
inline constexpr int32_t kGssRequest = 80877104;

// The start-up parameter that says where the session's relative paths begin.
inline constexpr std::string_view kWorkingDirectory = "tenon.working_directory";

// The start-up parameter that asks for a kColumnOrigins message after each description of a query's rows. A service
// that lacks an extension with this prefix says so and goes on.
inline constexpr std::string_view kColumnOrigins = "_pq_.tenon_column_origins";

// What a Describe or Close message names.
inline constexpr char kStatement = 'S';
inline constexpr char kPortal = 'P';

// The status in a Ready message.
inline constexpr char kIdle = 'I';
inline constexpr char kInTransaction = 'T';
inline constexpr char kInFailedTransaction = 'E';

// Reported to a client that has asked for kColumnOrigins: whether a ROLLBACK would undo anything.
inline constexpr std::string_view kHasWork = "tenon.transaction_has_work";

// Column batches have a new code for each version of their layout, so an older service refuses what it lacks.
enum class Format : uint16_t { kText = 0, kBinary = 1, kColumnBatch = 0x5401 };

// Names a session in a cancel request.
struct BackendKey {
  int32_t id = 0;
  int32_t secret = 0;

  bool operator==(const BackendKey&) const = default;
};

using NamedValues = std::vector<std::pair<std::string, std::string>>;

void write_startup(Channel& channel, const NamedValues& parameters);
// `body` stands after the protocol version.
[[nodiscard]] NamedValues read_startup(Reader body);

struct Parse {
  std::string_view statement;
  std::string_view text;
  std::vector<Type> parameter_types;  // kUnknown leaves a type to the context; modifiers do not travel
};
void write_parse(Channel& channel, const Parse& parse);
[[nodiscard]] Parse read_parse(Reader body);

// A parameter's text or bytes; nothing for NULL.
using Argument = std::optional<std::string>;

struct Bind {
  std::string_view portal;
  std::string_view statement;
  std::vector<Argument> arguments;
  Format result_format = Format::kText;  // of every column, unless `column_formats` has one for each
  // Only read_bind gives these.
  std::vector<Format> column_formats;
  std::vector<Format> argument_formats;  // one for each
};
void write_bind(Channel& channel, const Bind& bind);
[[nodiscard]] Bind read_bind(Reader body);

// The OID of the table that a result's column comes from, and its number there. Both are 0 for none.
struct TableColumn {
  uint32_t table = 0;
  uint16_t number = 0;
};
void write_row_description(Channel& channel, std::span<const Column> columns, std::span<const Format> formats,
                           std::span<const TableColumn> sources);
// This and read_parameter_description give plain types, as column batches have.
[[nodiscard]] std::vector<Column> read_row_description(Reader body);

// Empty for a column that comes from no table or view.
struct ColumnOrigin {
  std::string schema;
  std::string table;
  std::string column;
};
void write_column_origins(Channel& channel, std::span<const ColumnOrigin> origins);
[[nodiscard]] std::vector<ColumnOrigin> read_column_origins(Reader body);

void write_parameter_description(Channel& channel, std::span<const Type> types);
[[nodiscard]] std::vector<Type> read_parameter_description(Reader body);

inline constexpr std::string_view kResultTypeChanged = "cached plan must not change result type";

enum class Severity : uint8_t { kNotice, kError, kFatal };

// The protocol counts an error's position in characters, so both ends need the text that its offset is in.
void write_error(Channel& channel, Severity severity, const Error& error, std::string_view text = {});
[[nodiscard]] Error read_error(Reader body, std::string_view text = {});

}  // namespace tenon::wire

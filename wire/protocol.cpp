#include "wire/protocol.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "wire/type_oid.h"

namespace tenon::wire {
namespace {

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

size_t position_of_offset(std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return std::count_if(before.begin(), before.end(), starts_character) + 1;
}

int offset_of_position(std::string_view text, size_t position) {
  size_t offset = 0;
  for (; offset < text.size(); ++offset) {
    if (starts_character(text[offset]) && --position == 0) break;
  }
  return static_cast<int>(offset);
}

uint16_t checked_count(size_t count, std::string_view what) {
  if (count > UINT16_MAX) throw Error(SqlState::kProgramLimitExceeded, "there are more than 65535 {}", what);
  return count;
}

// A result in the protocol has no column of type unknown.
Type resolved(const Type& type) { return type.id == TypeId::kUnknown ? TypeId::kText : type; }

std::vector<Format> read_formats(Reader& body) {
  std::vector<Format> formats;
  for (uint16_t left = body.int16(); left > 0; --left) {
    const Format format = formats.emplace_back(static_cast<Format>(body.int16()));
    if (format != Format::kText && format != Format::kBinary && format != Format::kColumnBatch) {
      throw not_supported(fmt::format("format code {}", static_cast<int>(format)));
    }
    if ((formats[0] == Format::kColumnBatch) != (format == Format::kColumnBatch)) {
      throw not_supported("a mixture of column batches and other formats");
    }
  }
  return formats;
}

}  // namespace

void write_startup(Channel& channel, const NamedValues& parameters) {
  Writer message = channel.write(Request::kStartup);
  message.int32(kProtocol3);
  for (const auto& [name, value] : parameters) message.string(name).string(value);
  message.byte('\0');
}

NamedValues read_startup(Reader body) {
  NamedValues parameters;
  for (std::string_view name = body.string(); !name.empty(); name = body.string()) {
    parameters.emplace_back(name, body.string());
  }
  body.expect_end();
  return parameters;
}

void write_parse(Channel& channel, const Parse& parse) {
  Writer message = channel.write(Request::kParse);
  message.string(parse.statement).string(parse.text).int16(checked_count(parse.parameter_types.size(), "parameters"));
  for (const Type& type : parse.parameter_types) message.int32(to_postgres(type).oid);
}

Parse read_parse(Reader body) {
  Parse parse{.statement = body.string(), .text = body.string()};
  for (uint16_t left = body.int16(); left > 0; --left) parse.parameter_types.push_back(from_postgres(body.int32()));
  body.expect_end();
  return parse;
}

void write_bind(Channel& channel, const Bind& bind) {
  Writer message = channel.write(Request::kBind);
  message.string(bind.portal).string(bind.statement).int16(0).int16(checked_count(bind.arguments.size(), "parameters"));
  for (const Argument& argument : bind.arguments) {
    if (argument) {
      message.int32(argument->size()).bytes(*argument);
    } else {
      message.int32(-1);
    }
  }
  message.int16(1).int16(static_cast<uint16_t>(bind.result_format));
}

Bind read_bind(Reader body) {
  Bind bind{.portal = body.string(), .statement = body.string()};
  std::vector<Format>& formats = bind.argument_formats = read_formats(body);
  if (!formats.empty() && formats[0] == Format::kColumnBatch)
    throw not_supported("the column-batch format for parameters");
  for (uint16_t left = body.int16(); left > 0; --left) {
    const int32_t size = body.int32();
    bind.arguments.push_back(size == -1 ? std::nullopt : Argument(body.bytes(static_cast<uint32_t>(size))));
  }
  if (formats.size() <= 1) formats.assign(bind.arguments.size(), formats.empty() ? Format::kText : Format(formats[0]));
  if (formats.size() != bind.arguments.size()) {
    throw Error(SqlState::kProtocolViolation, "bind message has {} parameter formats but {} parameters", formats.size(),
                bind.arguments.size());
  }
  bind.column_formats = read_formats(body);
  if (!bind.column_formats.empty()) bind.result_format = bind.column_formats[0];
  if (bind.column_formats.size() == 1) bind.column_formats.clear();
  body.expect_end();
  return bind;
}

void write_row_description(Channel& channel, std::span<const Column> columns, std::span<const Format> formats,
                           std::span<const TableColumn> sources) {
  Writer message = channel.write(Reply::kRowDescription);
  message.int16(checked_count(columns.size(), "columns"));
  for (const Column& column : columns) {
    const Format format = formats[&column - columns.data()];
    const PostgresType type = to_postgres(resolved(column.type));
    const TableColumn source = sources[&column - columns.data()];
    message.string(column.name).int32(source.table).int16(source.number);
    message.int32(type.oid).int16(type.size).int32(type.modifier).int16(static_cast<uint16_t>(format));
  }
}

std::vector<Column> read_row_description(Reader body) {
  std::vector<Column> columns(body.int16());
  for (Column& column : columns) {
    column.name = body.string();
    body.int32();  // table
    body.int16();  // column number
    const int32_t oid = body.int32();
    body.int16();  // size
    column.type = basic_type_of(oid, body.int32());
    body.int16();  // format
  }
  return columns;
}

void write_column_origins(Channel& channel, std::span<const ColumnOrigin> origins) {
  Writer message = channel.write(Reply::kColumnOrigins);
  message.int16(checked_count(origins.size(), "columns"));
  for (const ColumnOrigin& origin : origins) message.string(origin.schema).string(origin.table).string(origin.column);
}

std::vector<ColumnOrigin> read_column_origins(Reader body) {
  std::vector<ColumnOrigin> origins(body.int16());
  for (ColumnOrigin& origin : origins) {
    origin.schema = body.string();
    origin.table = body.string();
    origin.column = body.string();
  }
  return origins;
}

void write_parameter_description(Channel& channel, std::span<const Type> types) {
  Writer message = channel.write(Reply::kParameterDescription);
  message.int16(checked_count(types.size(), "parameters"));
  for (const Type& type : types) message.int32(to_postgres(resolved(type)).oid);
}

std::vector<Type> read_parameter_description(Reader body) {
  std::vector<Type> types(body.int16());
  for (Type& type : types) type = basic_type_of(body.int32());
  return types;
}

void write_error(Channel& channel, Severity severity, const Error& error, std::string_view text) {
  constexpr std::array<std::string_view, 3> kSeverities{"NOTICE", "ERROR", "FATAL"};
  const std::string_view label = kSeverities[static_cast<size_t>(severity)];
  Writer message = channel.write(severity == Severity::kNotice ? Reply::kNotice : Reply::kError);
  message.byte('S').string(label).byte('V').string(label);
  message.byte('C').string(error.state().code()).byte('M').string(error.message());
  // By this routine's name, drivers know to prepare the statement again.
  if (error.message() == kResultTypeChanged) message.byte('R').string("RevalidateCachedQuery");
  if (!error.detail().empty()) message.byte('D').string(error.detail());
  if (!error.hint().empty()) message.byte('H').string(error.hint());
  if (const std::optional<size_t> offset = error.offset(); offset && !text.empty()) {
    message.byte('P').string(std::to_string(position_of_offset(text, *offset)));
  }
  message.byte('\0');
}

Error read_error(Reader body, std::string_view text) {
  std::string_view code = SqlState::kInternalError.code();
  std::string_view message;
  std::string_view detail;
  std::string_view hint;
  size_t position = 0;
  for (char field = body.byte(); field != '\0'; field = body.byte()) {
    const std::string_view value = body.string();
    if (field == 'C') code = value;
    if (field == 'M') message = value;
    if (field == 'D') detail = value;
    if (field == 'H') hint = value;
    if (field == 'P') std::from_chars(value.data(), value.data() + value.size(), position);
  }
  return Error(SqlState(code), "{}", message)
      .detail("{}", detail)
      .hint("{}", hint)
      .at(position > 0 && !text.empty() ? offset_of_position(text, position) : -1);
}

}  // namespace tenon::wire

#include "service/portal.h"

#include "core/memory.h"
#include "core/parse.h"
#include "service/portal_fetch.h"
#include "types/binary.h"
#include "vector/binary_rows.h"
#include "vector/cast.h"
#include "vector/nested.h"
#include "vector/printed.h"
#include "wire/column_batch.h"
#include "wire/type_oid.h"

namespace tenon::service {
namespace {

using wire::Reply;

// A client may have to hold all that one Execute brings, so wide rows end it before its row limit does.
constexpr size_t kWindowSize = 4 * kMegabyte;
constexpr size_t kLargestBatch = kMegabyte;

Value parameter_value(const wire::Argument& argument, const Type& type, const TimeZone& zone) {
  // The name of an object is looked up when the statement is bound.
  const bool names_object = type.is_object_name() || type.element_type().is_object_name();
  if (!argument) return Value::null(type);
  require_utf8(*argument);
  Value text = Value::text(*argument, TypeId::kUnknown);
  if (type.id == TypeId::kUnknown || names_object) return text;
  // The protocol gives a parameter no scale, so it keeps the one it was written with.
  if (std::optional<Value> exact = type.is_numeric() ? parse_exact_numeric(*argument) : std::nullopt)
    return *std::move(exact);
  return cast(text, type, {.zone = zone});
}

// The text form loses nothing.
std::string binary_to_text(std::string_view bytes, const Type& type) {
  std::string stored;
  read_binary(type, bytes, stored);
  return to_text(Value::from_item(type, stored));
}

}  // namespace

void describe_rows(wire::Channel& channel, std::span<const Column> columns, std::span<const wire::Format> formats,
                   std::span<const sql::ColumnOrigin> origins) {
  std::vector<wire::TableColumn> sources(columns.size());
  for (size_t i = 0; i < origins.size(); ++i) {
    if (origins[i].table_oid != 0) sources[i] = {origins[i].table_oid, static_cast<uint16_t>(origins[i].number)};
  }
  wire::write_row_description(channel, columns, formats, sources);
}

engine::Description Prepared::describe(engine::Session& session) {
  engine::Description description;
  if (statement) description = session.describe(statement, parameter_types);
  described_parameters = description.parameters;
  return description;
}

void Prepared::note_columns(const std::optional<std::vector<Column>>& columns) {
  described_columns.reset();
  if (!columns) return;
  described_columns.emplace();
  for (const Column& column : *columns) described_columns->push_back(column.type);
}

Portal::Portal(engine::Session& session, std::shared_ptr<Prepared> prepared, const wire::Bind& bind, Portals& others)
    : session_(session),
      others_(others),
      prepared_(std::move(prepared)),
      format_(bind.result_format),
      formats_(bind.column_formats),
      in_transaction_(session.in_transaction()),
      cancellation_(prepared_->statement ? session.cancellation_for(prepared_->statement)
                                         : std::make_shared<Cancellation>()) {
  if (const auto step = prepared_->statement ? sql::cursor_step(*prepared_->statement) : std::nullopt;
      step && others.contains(step->cursor))
    cancellation_ = others.at(step->cursor).cancellation_;
  const std::vector<Type>& types = prepared_->parameter_types;
  if (bind.arguments.size() < types.size()) {
    throw Error(SqlState::kProtocolViolation, "{} parameters are given, but the statement needs {}",
                bind.arguments.size(), types.size());
  }
  parameters_.reserve(bind.arguments.size());
  for (size_t i = 0; i < bind.arguments.size(); ++i) {
    Type type = i < types.size() ? types[i] : Type();
    if (bind.argument_formats[i] == wire::Format::kText || !bind.arguments[i]) {
      parameters_.push_back(parameter_value(bind.arguments[i], type, session.settings().timezone));
      continue;
    }
    // Bytes mean nothing without a type, so one that was left to the context must be settled now.
    if (type.id == TypeId::kUnknown) {
      if (prepared_->described_parameters.empty()) static_cast<void>(prepared_->describe(session));
      if (i >= prepared_->described_parameters.size())
        throw Error(SqlState::kProtocolViolation, "the statement has no parameter ${}", i + 1);
      const Type& described = prepared_->described_parameters[i];
      const int32_t oid = wire::to_postgres(described).oid;
      type = oid >= wire::kFirstDeclaredOid ? described : wire::from_postgres(oid);
    }
    parameters_.push_back(parameter_value(binary_to_text(*bind.arguments[i], type), type, session.settings().timezone));
  }
}

void Portal::start() {
  if (state_ != State::kBound || !prepared_->statement) return;
  if (!session_.has_failed_transaction()) result_ = fetch_from_portal(*prepared_->statement, others_);
  if (!result_) result_ = session_.execute(prepared_->statement, parameters_, cancellation_);
  columns_ = result_->columns();
  origins_.assign(result_->origins().begin(), result_->origins().end());
  zone_ = session_.settings().timezone;
  state_ = State::kRunning;
}

void Portal::settle_formats() {
  if (formats_.empty() && columns_) formats_.assign(columns_->size(), format_);
  if (columns_ && formats_.size() != columns_->size()) {
    throw Error(SqlState::kProtocolViolation, "bind message has {} result formats but query has {} columns",
                formats_.size(), columns_->size());
  }
}

// A source can change, and a client that went by the old types would read wrong values. A column batch holds its own.
void Portal::require_described_types() const {
  const std::optional<std::vector<Type>>& told = prepared_->described_columns;
  if (!told || !columns_ || format_ == wire::Format::kColumnBatch) return;
  const auto is_as_told = [](const Column& column, const Type& type) {
    return column.type.oid() == type.oid() || (column.type.is_string() && type.is_string());
  };
  if (std::ranges::equal(*columns_, *told, is_as_told)) return;
  throw Error(SqlState::kFeatureNotSupported, "{}", wire::kResultTypeChanged)
      .hint("A source has changed. Prepare the statement again.");
}

void Portal::describe(wire::Channel& channel) {
  if (state_ == State::kBound && prepared_->statement) {
    std::vector<Type> types;
    types.reserve(parameters_.size());
    for (const Value& parameter : parameters_) types.push_back(parameter.type());
    engine::Description description = session_.describe(prepared_->statement, types);
    columns_ = std::move(description.columns);
    origins_ = std::move(description.origins);
  }
  settle_formats();
  prepared_->note_columns(columns_);
  if (columns_) {
    describe_rows(channel, *columns_, formats_, origins_);
  } else {
    channel.write(Reply::kNoData);
  }
}

void Portal::execute(wire::Channel& channel, size_t row_limit) {
  if (!prepared_->statement) {
    state_ = State::kFinished;
    channel.write(Reply::kEmptyQuery);
    return;
  }
  start();
  if (state_ == State::kRunning) {
    if (!has_executed_) require_described_types();
    has_executed_ = true;
    settle_formats();
    if (!(format_ == wire::Format::kColumnBatch ? send_batches(channel, row_limit) : send_rows(channel, row_limit))) {
      channel.write(Reply::kPortalSuspended);
      return;
    }
    tag_ = result_->tag();
    result_.reset();
    state_ = State::kFinished;
  }
  channel.write(Reply::kCommandComplete).string(tag_);
}

std::optional<Batch> Portal::take_rows(size_t most) {
  if (state_ != State::kRunning || !has_unsent_rows()) return std::nullopt;
  const size_t count = std::min(most, batch_.size - next_row_);
  return batch_.slice(std::exchange(next_row_, next_row_ + count), count);
}

bool Portal::has_unsent_rows() {
  if (next_row_ < batch_.size) return true;
  batch_ = {};
  next_row_ = 0;
  batch_ = result_->next().value_or(Batch());
  for (Vector& column : batch_.columns) {
    if (format_ != wire::Format::kColumnBatch) break;
    // The driver has no zone database on Windows, and elsewhere could have another one.
    const Type sent = column.type().id == TypeId::kTimestampTz ? TypeId::kTimestamp : column.type().basic_type();
    column = column.type().id == TypeId::kInet ? printed(column) : cast(column, sent, {zone_});
  }
  return batch_.size > 0;
}

bool Portal::send_rows(wire::Channel& channel, size_t row_limit) {
  if (!formats_.empty() && std::ranges::count(formats_, wire::Format::kText) == 0)
    return send_binary_rows(channel, row_limit);
  for (size_t sent = 0; row_limit == 0 || sent < row_limit; ++sent, ++next_row_) {
    if (channel.unsent() >= kFlushSize) channel.flush();
    if (!has_unsent_rows()) return true;
    wire::Writer row = channel.write(Reply::kDataRow);
    row.int16(batch_.columns.size());
    for (size_t i = 0; i < batch_.columns.size(); ++i) {
      const Vector& column = batch_.columns[i];
      if (column.is_null(next_row_)) {
        row.int32(-1);
      } else if (formats_[i] == wire::Format::kBinary) {
        row.counted([&](std::string& out) {
          column.type().operations().to_binary(column.type(), column.stored(next_row_), out);
        });
      } else {
        row.counted([&](std::string& out) { append_text(out, column, next_row_, zone_); });
      }
    }
  }
  return false;
}

bool Portal::send_binary_rows(wire::Channel& channel, size_t row_limit) {
  for (size_t left = row_limit > 0 ? row_limit : SIZE_MAX; left > 0;) {
    if (!has_unsent_rows()) return true;
    const BinaryRows rows(
        batch_.slice(next_row_, std::min(left, batch_.size - next_row_)).slice_within(0, BinaryRows::kAdvisedBytes));
    for (size_t row = 0; row < rows.size(); ++row, ++next_row_, --left) {
      if (channel.unsent() >= kFlushSize) channel.flush();
      channel.write(Reply::kDataRow).bytes(rows[row]);
    }
  }
  return false;
}

// Batches are not cut to fit the row limit, so it may be passed by less than one.
bool Portal::send_batches(wire::Channel& channel, size_t row_limit) {
  for (size_t rows = 0, bytes = 0; row_limit == 0 || (rows < row_limit && bytes < kWindowSize);) {
    if (!has_unsent_rows()) return true;
    Batch part = batch_.slice(next_row_, batch_.size - next_row_);
    while (part.size > 1 && part.byte_size() > kLargestBatch) part = part.slice(0, part.size / 2);
    const size_t before = channel.unsent();
    {
      wire::Writer message = channel.write(Reply::kColumnBatch);
      wire::write_column_batch(message, part);
      if (channel.unsent() - before > INT32_MAX) {
        throw Error(SqlState::kProgramLimitExceeded, "a row is longer than 2 GB");
      }
    }
    bytes += channel.unsent() - before;
    rows += part.size;
    next_row_ += part.size;
    if (channel.unsent() >= kFlushSize) channel.flush();
  }
  return false;
}

}  // namespace tenon::service

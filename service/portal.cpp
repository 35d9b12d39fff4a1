#include "service/portal.h"

#include "core/cast.h"
#include "core/memory.h"
#include "core/parse.h"
#include "wire/column_batch.h"

namespace tenon::service {
namespace {

using wire::Reply;

constexpr size_t kFlushSize = 32 * kKilobyte;
// A client may have to hold all that one Execute brings, so wide rows end it before its row limit does.
constexpr size_t kWindowSize = 4 * kMegabyte;
constexpr size_t kLargestBatch = kMegabyte;

Value parameter_value(const wire::Argument& argument, const Type& type, const TimeZone& zone) {
  if (!argument) return Value::null(type);
  require_utf8(*argument);
  Value text = Value::text(*argument, TypeId::kUnknown);
  if (type.id == TypeId::kUnknown) return text;
  if (type.id != TypeId::kNumeric) return cast(text, type, {.zone = zone});
  // The protocol gives a parameter no scale, so it keeps the one it was written with.
  if (std::optional<Value> exact = parse_exact_numeric(*argument)) return *std::move(exact);
  throw Error(SqlState::kNumericValueOutOfRange, "a NUMERIC parameter has more than 38 digits");
}

}  // namespace

void require_utf8(std::string_view text) {
  if (const size_t at = find_invalid_utf8(text); at != std::string_view::npos) {
    throw Error(SqlState::kCharacterNotInRepertoire, "invalid byte sequence for encoding \"UTF8\": 0x{:02x}",
                static_cast<uint8_t>(text[at]));
  }
}

Portal::Portal(engine::Session& session, std::shared_ptr<const Prepared> prepared, const wire::Bind& bind)
    : session_(session), prepared_(std::move(prepared)), format_(bind.result_format) {
  const std::vector<Type>& types = prepared_->parameter_types;
  if (bind.arguments.size() < types.size()) {
    throw Error(SqlState::kProtocolViolation, "{} parameters are given, but the statement needs {}",
                bind.arguments.size(), types.size());
  }
  parameters_.reserve(bind.arguments.size());
  for (size_t i = 0; i < bind.arguments.size(); ++i) {
    const Type type = i < types.size() ? types[i] : Type();
    parameters_.push_back(parameter_value(bind.arguments[i], type, session.settings().timezone));
  }
}

void Portal::start() {
  if (state_ != State::kBound || !prepared_->statement) return;
  result_ = session_.execute(prepared_->statement, parameters_, cancellation_);
  columns_ = result_->columns();
  zone_ = session_.settings().timezone;
  state_ = State::kRunning;
}

void Portal::describe(wire::Channel& channel) {
  if (state_ == State::kBound && prepared_->statement) {
    std::vector<Type> types;
    types.reserve(parameters_.size());
    for (const Value& parameter : parameters_) types.push_back(parameter.type());
    columns_ = session_.describe(prepared_->statement, types).columns;
  }
  if (columns_) {
    wire::write_row_description(channel, *columns_, format_);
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
    if (!(format_ == wire::Format::kText ? send_text(channel, row_limit) : send_batches(channel, row_limit))) {
      channel.write(Reply::kPortalSuspended);
      return;
    }
    tag_ = result_->tag();
    result_.reset();
    state_ = State::kFinished;
  }
  channel.write(Reply::kCommandComplete).string(tag_);
}

bool Portal::has_unsent_rows() {
  if (next_row_ < batch_.size) return true;
  batch_ = {};
  next_row_ = 0;
  batch_ = result_->next().value_or(Batch());
  return batch_.size > 0;
}

bool Portal::send_text(wire::Channel& channel, size_t row_limit) {
  for (size_t sent = 0; row_limit == 0 || sent < row_limit; ++sent, ++next_row_) {
    if (!has_unsent_rows()) return true;
    if (channel.unsent() >= kFlushSize) channel.flush();
    wire::Writer row = channel.write(Reply::kDataRow);
    row.int16(batch_.columns.size());
    for (const Vector& column : batch_.columns) {
      if (column.is_null(next_row_)) {
        row.int32(-1);
      } else {
        row.counted([&](std::string& out) { append_text(out, column, next_row_, zone_); });
      }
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

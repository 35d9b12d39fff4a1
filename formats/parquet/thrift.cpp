#include "formats/parquet/thrift.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <utility>

#include "formats/parquet/metadata.h"

namespace tenon::connectors::parquet {
namespace {

namespace protocol = apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;
using Compact = protocol::TCompactProtocolT<TMemoryBuffer>;

}  // namespace

struct ThriftReader::State {
  explicit State(std::string_view bytes)
      : size(static_cast<int32_t>(bytes.size())),
        buffer(std::make_shared<TMemoryBuffer>(reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), size)),
        compact(buffer, size + 1, size + 1) {}

  void take(protocol::TType wanted) {
    require(std::exchange(next, protocol::T_STOP) == wanted, "its metadata has a field of the wrong type");
  }

  int32_t size;
  std::shared_ptr<TMemoryBuffer> buffer;
  Compact compact;
  protocol::TType next = protocol::T_STRUCT;  // T_STOP once it has been read
};

ThriftReader::ThriftReader(std::string_view bytes) : state_(std::make_unique<State>(bytes)) {}

ThriftReader::~ThriftReader() = default;

void ThriftReader::fields(const std::function<void(int id)>& visit) {
  state_->take(protocol::T_STRUCT);
  try {
    std::string name;
    state_->compact.readStructBegin(name);
    for (int16_t id = 0; state_->compact.readFieldBegin(name, state_->next, id), state_->next != protocol::T_STOP;) {
      visit(id);
      if (state_->next != protocol::T_STOP) state_->compact.skip(state_->next);
    }
    state_->compact.readStructEnd();
  } catch (const apache::thrift::TException&) {
    require(false, "its metadata cannot be decoded");
  }
}

void ThriftReader::list(const std::function<void()>& read_element) {
  state_->take(protocol::T_LIST);
  protocol::TType type = protocol::T_STOP;
  uint32_t size = 0;
  for (state_->compact.readListBegin(type, size); size > 0; --size) {
    state_->next = type;
    read_element();
  }
}

int64_t ThriftReader::integer() {
  if (int8_t byte = 0; state_->next == protocol::T_BYTE) {
    state_->take(protocol::T_BYTE);
    state_->compact.readByte(byte);
    return byte;
  }
  // The wider ones are all written alike.
  state_->take(state_->next == protocol::T_I16 || state_->next == protocol::T_I32 ? state_->next : protocol::T_I64);
  int64_t value = 0;
  state_->compact.readI64(value);
  return value;
}

bool ThriftReader::boolean() {
  state_->take(protocol::T_BOOL);
  bool value = false;
  state_->compact.readBool(value);
  return value;
}

std::string ThriftReader::binary() {
  state_->take(protocol::T_STRING);
  std::string bytes;
  state_->compact.readBinary(bytes);
  return bytes;
}

size_t ThriftReader::bytes_read() const { return state_->size - state_->buffer->available_read(); }

struct ThriftWriter::State {
  Compact& field(int id, protocol::TType type) {
    if (id != kElement) compact.writeFieldBegin("", type, static_cast<int16_t>(id));
    return compact;
  }

  std::shared_ptr<TMemoryBuffer> buffer = std::make_shared<TMemoryBuffer>();
  Compact compact{buffer};
};

ThriftWriter::ThriftWriter() : state_(std::make_unique<State>()) { state_->compact.writeStructBegin(""); }

ThriftWriter::~ThriftWriter() = default;

void ThriftWriter::boolean(int id, bool value) { state_->field(id, protocol::T_BOOL).writeBool(value); }

void ThriftWriter::int8(int id, int8_t value) { state_->field(id, protocol::T_BYTE).writeByte(value); }

void ThriftWriter::int32(int id, int32_t value) { state_->field(id, protocol::T_I32).writeI32(value); }

void ThriftWriter::int64(int id, int64_t value) { state_->field(id, protocol::T_I64).writeI64(value); }

void ThriftWriter::binary(int id, const std::string& bytes) {
  state_->field(id, protocol::T_STRING).writeBinary(bytes);
}

void ThriftWriter::structure(int id, const std::function<void()>& write_fields) {
  state_->field(id, protocol::T_STRUCT).writeStructBegin("");
  write_fields();
  state_->compact.writeFieldStop();
  state_->compact.writeStructEnd();
}

void ThriftWriter::list(int id, Element element, size_t size, const std::function<void(size_t)>& write_element) {
  constexpr std::array kTypes{protocol::T_I32, protocol::T_STRING, protocol::T_STRUCT, protocol::T_BOOL,
                              protocol::T_I64};
  state_->field(id, protocol::T_LIST).writeListBegin(kTypes[static_cast<size_t>(element)], size);
  for (size_t i = 0; i < size; ++i) write_element(i);
}

std::string ThriftWriter::finish() {
  state_->compact.writeFieldStop();
  return state_->buffer->getBufferAsString();
}

}  // namespace tenon::connectors::parquet

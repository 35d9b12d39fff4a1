// Thrift's compact protocol, in which Parquet writes its footer and page headers.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace tenon::connectors::parquet {

// Throws XX001 for bytes that are not what is asked for.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes);
  ~ThriftReader();
  ThriftReader(const ThriftReader&) = delete;
  ThriftReader& operator=(const ThriftReader&) = delete;

  // Reads a struct. A field that `visit` does not read is skipped.
  void fields(const std::function<void(int id)>& visit);
  void list(const std::function<void()>& read_element);
  [[nodiscard]] int64_t integer();
  [[nodiscard]] bool boolean();
  [[nodiscard]] std::string binary();
  [[nodiscard]] size_t bytes_read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Writes the fields of one struct. An id of kElement stands for an element of a list.
class ThriftWriter {
 public:
  static constexpr int kElement = 0;
  enum class Element : uint8_t { kInt32, kBinary, kStruct, kBoolean, kInt64 };

  ThriftWriter();
  ~ThriftWriter();
  ThriftWriter(const ThriftWriter&) = delete;
  ThriftWriter& operator=(const ThriftWriter&) = delete;

  void boolean(int id, bool value);
  void int8(int id, int8_t value);
  void int32(int id, int32_t value);
  void int64(int id, int64_t value);
  void binary(int id, const std::string& bytes);
  void structure(
      int id, const std::function<void()>& write_fields = [] {});
  void list(int id, Element element, size_t size, const std::function<void(size_t)>& write_element);
  [[nodiscard]] std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::connectors::parquet

// Reads JSON text. simdjson finds its structure. Scalars are read here, so that numbers keep all their digits.
#pragma once

#include <functional>

#include "types/json/jsonb.h"

namespace tenon {

// The text without the white space around it.
[[nodiscard]] std::string_view trim_json(std::string_view text);
// Of valid JSON.
[[nodiscard]] JsonKind kind_of_json(std::string_view text);
[[nodiscard]] bool is_json_number(std::string_view token);

// Its buffers serve one text after another, so keep one for a batch. It throws 22P02, and past JSON's limits.
class JsonReader {
 public:
  // Is given the parts of a text in their order. Keys and scalars come as they are written.
  class Visitor {
   public:
    virtual ~Visitor() = default;
    virtual void open(JsonKind /*kind*/) {}
    virtual void close(JsonKind /*kind*/) {}
    virtual void key(std::string_view /*token*/) {}
    virtual void scalar(std::string_view /*token*/) {}
  };

  JsonReader();
  ~JsonReader();

  void walk(std::string_view text, Visitor& visitor);
  void check(std::string_view text);
  // Throws too if a string has an escape that is no character.
  void check_characters(std::string_view text);
  void append_jsonb(std::string& out, std::string_view text);

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace tenon

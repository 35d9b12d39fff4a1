// The JSON of one page: its records, and the values around them. It lies in a file, so its size costs no memory.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "io/scratch_file.h"

namespace tenon::connectors::rest {

class Answer {
 public:
  // `shown` starts each message. Of an answer with very many keys, only the first and the `wanted` paths can be found.
  // Throws 22P04 unless the body is one JSON value.
  Answer(ScratchFile& body, std::string shown, std::set<std::string> wanted);

  // The value as it is written. The empty path is the whole answer. Nothing is found within an array.
  [[nodiscard]] std::optional<std::string_view> find(const std::string& path) const;
  // That of a string or a number, and empty for null, false or no value at all.
  [[nodiscard]] std::string text_at(const std::string& path) const;
  // The paths of the arrays that are empty or start with an object.
  [[nodiscard]] std::vector<std::string> arrays() const;
  // The path of a value that looks as if it led to another page.
  [[nodiscard]] std::optional<std::string> likely_next() const;
  // Gives `visit` each object of the array at `path`, as one line of JSON.
  void for_each_record(const std::string& path, const std::function<void(std::string_view)>& visit);
  // The same for an answer that is itself one record.
  void as_record(const std::function<void(std::string_view)>& visit);

 private:
  const char* outline(const char* at, const std::string& path, int depth);
  const char* outline_members(const char* at, const std::string& path, int depth);
  const char* walk_elements(const char* at, const std::function<void(std::string_view)>& visit);
  const char* skip_value(const char* at) const;
  const char* skip_gap(const char* at) const;
  void give_record(std::string_view value, const std::function<void(std::string_view)>& visit);
  // Keeps the part that has been read from counting as the process's memory.
  void release_before(const char* at);
  [[nodiscard]] Error invalid(const char* at, std::string_view why) const;

  std::string shown_;
  std::set<std::string> wanted_;
  std::shared_ptr<char> bytes_;
  const char* end_ = nullptr;
  size_t released_ = 0;
  std::map<std::string, std::string_view> values_;
  std::string line_;
};

}  // namespace tenon::connectors::rest

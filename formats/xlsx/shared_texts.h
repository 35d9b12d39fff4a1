#pragma once

#include "io/scratch_file.h"

namespace tenon::connectors::xlsx {

// The texts that a workbook's cells refer to by number. They lie in a file, and some are held in memory.
class SharedTexts {
 public:
  SharedTexts(const FileName& workbook, const Caller& caller) : workbook_(workbook), caller_(caller) {}

  // All are added before any is found.
  void add(std::string_view text);
  void finish();
  // Valid until the next call. Nothing if there are fewer.
  [[nodiscard]] std::optional<std::string_view> find(size_t number);

 private:
  static constexpr size_t kGroupSize = 16;

  // Each text follows its size.
  struct Group {
    size_t number = SIZE_MAX;
    std::string bytes;
  };

  const FileName& workbook_;
  const Caller& caller_;
  std::shared_ptr<ScratchFile> scratch_;
  std::optional<File> file_;
  size_t count_ = 0;
  std::vector<uint64_t> group_starts_;
  uint64_t bytes_ = 0;
  std::vector<Group> held_;  // each has one place here
};

}  // namespace tenon::connectors::xlsx

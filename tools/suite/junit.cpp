#include "tools/suite/junit.h"

#include <utf8proc.h>

#include "tools/suite/text_file.h"

namespace tenon::tools {
namespace {

// XML cannot hold most control characters or broken UTF-8 in any form, so those become U+FFFD.
std::string xml_text(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &code);
    if (code == '<' || code == '>' || code == '&' || code == '"' || code == '\t' || code == '\n' || code == '\r') {
      out += fmt::format("&#{};", code);
    } else {
      out += length < 0 || code < ' ' || code == 0xfffe || code == 0xffff ? "\uFFFD" : text.substr(0, length);
    }
    text.remove_prefix(length < 0 ? 1 : length);
  }
  return out;
}

}  // namespace

void write_junit(const std::filesystem::path& path, const std::vector<FileReport>& files) {
  Lines xml{R"(<?xml version="1.0" encoding="UTF-8"?>)", "<testsuites>"};
  for (const FileReport& file : files) {
    const std::string name = xml_text(file.name);
    xml.push_back(fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" time="{:.3f}">)", name,
                              file.outcomes.size(), file.failures, file.seconds));
    for (const Outcome& outcome : file.outcomes) {
      const std::string failure = outcome.failure.empty()
                                      ? ""
                                      : fmt::format(R"(<failure message="{}">{}</failure>)", xml_text(outcome.failure),
                                                    xml_text(outcome.sql + '\n' + outcome.failure));
      xml.push_back(fmt::format(R"(    <testcase classname="{0}" name="{0}:{1}" file="{0}" line="{1}">{2}</testcase>)",
                                name, outcome.line, failure));
    }
    xml.emplace_back("  </testsuite>");
  }
  xml.emplace_back("</testsuites>");
  replace_text_file(path, {xml});
}

}  // namespace tenon::tools

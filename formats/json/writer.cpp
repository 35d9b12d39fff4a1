#include "formats/json/writer.h"

#include <utility>

#include "formats/json/text.h"
#include "types/json/strings.h"

namespace tenon::connectors::json {
namespace {

class JsonWriter final : public Writer {
 public:
  JsonWriter(const WriterSetup& setup, bool is_array) : file_(setup.file), zone_(setup.zone), is_array_(is_array) {
    check_option_names(setup.options, {"format"}, "a JSON target");
    for (const Column& column : setup.columns) {
      std::string key = keys_.empty() ? "{" : ",";
      append_json_string(key, column.name);
      keys_.push_back(key + ':');
    }
    if (is_array_) file_.append("[");
  }

  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.size; ++row) {
      line_.clear();
      if (is_array_) line_ += std::exchange(is_first_, false) ? "\n" : ",\n";
      for (size_t i = 0; i < keys_.size(); ++i) append_value(line_ += keys_[i], batch.columns[i], row, zone_);
      file_.append(line_ += is_array_ ? "}" : "}\n");
    }
  }

  void finish() override {
    if (is_array_) file_.append("\n]\n");
  }

 private:
  OutputFile& file_;
  TimeZone zone_;
  bool is_array_;
  std::vector<std::string> keys_;  // each with what comes before its value
  bool is_first_ = true;
  std::string line_;
};

}  // namespace

std::unique_ptr<Writer> make_array_writer(const WriterSetup& setup) {
  return std::make_unique<JsonWriter>(setup, true);
}

std::unique_ptr<Writer> make_lines_writer(const WriterSetup& setup) {
  return std::make_unique<JsonWriter>(setup, false);
}

}  // namespace tenon::connectors::json

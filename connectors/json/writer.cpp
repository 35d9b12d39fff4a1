#include "connectors/json/writer.h"

#include <utility>

#include "connectors/json/text.h"
#include "types/json/strings.h"

namespace tenon::connectors::json {
namespace {

class JsonWriter final : public Writer {
 public:
  JsonWriter(const WriterSetup& setup, Framing framing) : file_(setup.file), zone_(setup.zone), framing_(framing) {
    check_option_names(setup.options, {"format"}, "a JSON target");
    for (const Column& column : setup.columns) {
      std::string key = keys_.empty() ? "{" : ",";
      append_json_string(key, column.name);
      keys_.push_back(key + ':');
    }
    if (framing_ == Framing::kArray) file_.append("[");
  }

  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.size; ++row) {
      line_.clear();
      if (framing_ == Framing::kArray) line_ += std::exchange(is_first_, false) ? "\n" : ",\n";
      for (size_t i = 0; i < keys_.size(); ++i) append_value(line_ += keys_[i], batch.columns[i], row, zone_);
      file_.append(line_ += framing_ == Framing::kArray ? "}" : "}\n");
    }
  }

  void finish() override {
    if (framing_ == Framing::kArray) file_.append("\n]\n");
  }

 private:
  OutputFile& file_;
  TimeZone zone_;
  Framing framing_;
  std::vector<std::string> keys_;  // each with what comes before its value
  bool is_first_ = true;
  std::string line_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterSetup& setup, Framing framing) {
  return std::make_unique<JsonWriter>(setup, framing);
}

}  // namespace tenon::connectors::json

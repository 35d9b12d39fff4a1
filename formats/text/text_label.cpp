#include "formats/text/text_label.h"

#include "formats/text/lines.h"

namespace tenon::connectors::text {
namespace {

constexpr char kText = 't';
constexpr char kAsInferred = '-';
constexpr char kUndecided = '?';

// One word keeps a column text without any label.
char mark_for(const Vector& texts) {
  for (size_t row = 0; row < texts.size(); ++row) {
    if (texts.is_null(row)) continue;
    const std::string_view text = texts.data<Text>()[row].view();
    if (text.empty() || changes_when_typed(text)) return kText;
    if (looks_of({text}) == Appearance::kText) return kAsInferred;
  }
  return kUndecided;
}

}  // namespace

TextLabel::TextLabel(std::span<const Column> columns) {
  for (const Column& column : columns) marks_ += column.type.is_string() ? kUndecided : kAsInferred;
}

void TextLabel::add(const Batch& batch) {
  for (size_t i = 0; i < marks_.size(); ++i) {
    if (marks_[i] == kUndecided) marks_[i] = mark_for(batch.columns[i]);
  }
}

std::string TextLabel::label() const { return marks_.substr(0, marks_.rfind(kText) + 1); }

void take_label(std::string_view label, Layout& layout) {
  for (size_t field = 0; field < std::min<size_t>(label.size(), layout.width()); ++field) {
    if (label[field] != kText) continue;
    layout.headings[field].is_text = true;
    layout.remarks.push_back({"text column", layout.headings[field].name, {}, "COPY wrote it as one"});
  }
}

}  // namespace tenon::connectors::text

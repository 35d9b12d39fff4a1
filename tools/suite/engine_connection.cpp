#include "engine/session.h"
#include "tools/suite/connection.h"
#include "vector/cast.h"

namespace tenon::tools {
namespace {

ValueKind kind_of(const Type& type) {
  if (type.is_integer()) return ValueKind::kInteger;
  if (type.is_float()) return ValueKind::kFloat;
  if (type.is_numeric()) return ValueKind::kDecimal;
  return type.id == TypeId::kBoolean ? ValueKind::kBoolean : ValueKind::kText;
}

class EngineConnection final : public Connection {
 public:
  EngineConnection(const Settings& settings, const std::filesystem::path& folder, Interruption interruption)
      : session_(engine::open_database(std::nullopt, settings)), interruption_(std::move(interruption)) {
    session_.set_working_directory(folder);
  }

  Answer run(const std::string& sql) override {
    Answer answer;
    for (const engine::StatementText& statement : engine::split_script(sql)) {
      try {
        answer = execute(statement.text);
      } catch (const std::exception&) {
        answer = {.error = current_error()};
        if (const auto offset = answer.error->offset()) answer.error->set_offset(*offset + statement.offset);
        break;
      }
    }
    interruption_.check();
    answer.notices = session_.take_notices();
    return answer;
  }

  [[nodiscard]] bool answers_to(std::string_view name) const override {
    return name == "tenon" || name == "postgresql";
  }

 private:
  Answer execute(std::string_view sql) {
    const auto cancellation = std::make_shared<Cancellation>();
    const std::shared_ptr<void> forwarding = interruption_.forward_to(*cancellation);
    const std::unique_ptr<engine::Result> result =
        session_.execute(session_.parse(sql, cancellation), {}, cancellation);
    Answer answer;
    if (result->columns()) {
      answer.columns.emplace();
      for (const Column& column : *result->columns()) answer.columns->push_back({column.name, kind_of(column.type)});
    }
    while (const std::optional<Batch> batch = result->next()) {
      for (size_t row = 0; row < batch->size; ++row) {
        Row& cells = answer.rows.emplace_back();
        for (const Vector& column : batch->columns) {
          Cell& cell = cells.emplace_back();
          if (!column.is_null(row)) append_text(cell.emplace(), column, row, session_.settings().timezone);
        }
      }
    }
    return answer;
  }

  engine::Session session_;
  Interruption interruption_;
};

}  // namespace

std::unique_ptr<Connection> connect_engine(const Settings& settings, const std::filesystem::path& folder,
                                           const Interruption& interruption) {
  return std::make_unique<EngineConnection>(settings, folder, interruption);
}

}  // namespace tenon::tools

#include "connectors/lake/faults.h"

namespace tenon::connectors::lake {

void naming(std::string_view kind, std::string_view name, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    // A value that cannot be read is the file's fault here, and not the statement's.
    const bool is_bad_value =
        error.state().code().starts_with("22") && error.state() != SqlState::kInvalidParameterValue;
    const bool is_damage = is_bad_value || error.state() == SqlState::kDataCorrupted;
    throw Error(is_damage ? SqlState::kDataCorrupted : error.state(), "{} \"{}\": {}", kind, name, error.message())
        .detail("{}", error.detail())
        .hint("{}", is_damage && error.hint().empty() ? "Restore the file, or write the table again." : error.hint());
  }
}

}  // namespace tenon::connectors::lake

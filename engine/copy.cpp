#include "engine/copy.h"

#include "connectors/files/target.h"
#include "engine/results.h"

namespace tenon::engine {

std::string copy_to_file(sql::Copy& copy, const SessionState& session,
                         std::shared_ptr<const Cancellation> cancellation) {
  const std::filesystem::path given = std::filesystem::path(session.settings.target_directory) / copy.path;
  RunningQuery query(std::move(copy.plan), session, std::move(cancellation));
  const connectors::files::Target target{session.working_directory / given, given, copy.options, *query.columns(),
                                         session.settings.timezone};
  return fmt::format("COPY {}", write_target(target, [&] { return query.next(); }));
}

}  // namespace tenon::engine

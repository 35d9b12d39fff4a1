// The addresses under /v1/sessions. A call's first argument is the session's id, and its second a result's.
#pragma once

#include "service/web/visit.h"

namespace tenon::service::web {

void start_session(const Call& call);
void show_session(const Call& call);
void end_session(const Call& call);
void leave_session(const Call& call);
void cancel_in_session(const Call& call);
void query_in_session(const Call& call);
void make_result(const Call& call);
void show_result_rows(const Call& call);
void download_result(const Call& call);

}  // namespace tenon::service::web

#pragma once

#include "exec/window/run.h"

namespace tenon::exec::window {

// An aggregate over each row's frame.
[[nodiscard]] std::unique_ptr<Evaluator> make_frame_aggregate(const CallOnRun& target);

}  // namespace tenon::exec::window

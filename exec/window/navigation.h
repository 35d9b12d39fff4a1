// The window functions that give another row's value.
#pragma once

#include "exec/window/run.h"

namespace tenon::exec::window {

// lag and lead.
[[nodiscard]] std::unique_ptr<Evaluator> make_neighbour_value(const CallOnRun& target);
// first_value, last_value and nth_value.
[[nodiscard]] std::unique_ptr<Evaluator> make_frame_value(const CallOnRun& target);

}  // namespace tenon::exec::window

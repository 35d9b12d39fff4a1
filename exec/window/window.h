#pragma once

#include "exec/pipeline/channel.h"
#include "plan/node.h"

namespace tenon::exec {

// `input` is sorted by the window's partition and order, and the window's expressions read it by position.
// Gives the input's columns and then one for each call, in the input's order.
[[nodiscard]] std::unique_ptr<Source> make_window(plan::Window window, ChannelReader input, cache::CacheRoom room);

}  // namespace tenon::exec

// A farm of pipelines, or a farm by key, in oneTBB. parallel_pipeline cannot branch, so this is a
// flow graph.
#pragma once

#include <cstddef>

#include "ppis/common/layout.hpp"

namespace spb::ppis {

/// Runs in the calling thread's arena, with at most `tokens` batches in flight.
void run_lanes(Stream& stream, const Layout& layout, Pattern pattern, std::size_t tokens);

}  // namespace spb::ppis

// Lets a run execute a window query.
#pragma once

#include "harness/core/plugins.hpp"
#include "harness/core/stream_adapter.hpp"

namespace spb::detail {

/// Gives Run::execute its adapter for a Query, whose stream `drive` is called with.
MakeAdapter adapt_queries(DriveQuery drive);

}  // namespace spb::detail

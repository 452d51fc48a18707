// A record's time, from its text.
#pragma once

#include <string_view>

#include "spbench/windows.hpp"

namespace spb::apps::aggregate {

/// Whole milliseconds, or ISO 8601, which is in UTC unless it has an offset, and is rounded down.
/// Throws std::invalid_argument with the cause.
Time parse_time(std::string_view text);

}  // namespace spb::apps::aggregate

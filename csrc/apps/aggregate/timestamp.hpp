// A record's time, from its text.
#pragma once

#include <string_view>

#include "spbench/windows.hpp"

namespace spb::apps::aggregate {

/// Parses whole milliseconds, or an ISO 8601 time. An ISO time is in UTC unless it has an offset,
/// and is rounded down to a millisecond. Throws std::invalid_argument with the cause.
Time parse_time(std::string_view text);

}  // namespace spb::apps::aggregate

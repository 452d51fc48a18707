// What the harness notes about a call when stages are timed. Only the harness reads these.
#pragma once

#include <cstdint>
#include <vector>

#include "spbench/detail/units.hpp"

namespace spb::detail {

/// One call of the source, of an operator or of the sink.
struct CallStamp {
  Nanos start = 0;
  Nanos end = 0;
  /// This much of the wait before the call was a wait for an earlier batch.
  Nanos reorder = 0;
  std::uint32_t stage = 0;  ///< The source is stage 0.
  std::uint32_t thread = 0;
};

/// The calls that led to a batch's present state, or to the rows of a buffer, in their order.
struct CallPath {
  std::vector<CallStamp> calls;
  std::uint64_t batch = kUnlimited;  ///< The batch's sequence number, if the calls are of a batch.
  bool measured = true;              ///< The calls are past the warm-up.

  /// Returns when the last call ended, or 0 if there was none.
  [[nodiscard]] Nanos ready() const noexcept { return calls.empty() ? 0 : calls.back().end; }
};

}  // namespace spb::detail

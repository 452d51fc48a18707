// Among how many threads the merging and formatting of results is worth dividing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "spbench/query_stream.hpp"

namespace spb::ppis::windows {

/// Returns 0 if the results are better given to QueryStream::emit.
inline std::size_t count_shares(const QueryStream& stream,
                                std::span<const RowBuffer* const> buffers, std::size_t threads) {
  constexpr std::size_t kLeastRows = 512;
  std::size_t rows = 0;
  for (const RowBuffer* each : buffers) rows += each->headers().size();
  return stream.formats_ahead() ? std::min(rows / kLeastRows, threads) : 0;
}

}  // namespace spb::ppis::windows

// Recycles the buffers of records that one evaluator has made, and which so lie on its NUMA node.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "harness/core/futex.hpp"
#include "spbench/query_stream.hpp"

namespace spb::ppis::epochs {

class alignas(threading::kCacheLine) SpareBuffers {
 public:
  /// The last owner's deleter gives the buffer back under a lock, which orders that owner's reads
  /// before the next use.
  std::shared_ptr<RowBuffer> take(const QueryStream& stream) {
    std::unique_lock lock(mutex_);
    if (buffers_.empty()) buffers_.push_back(stream.make_row_buffer(RowBuffer::Kind::records));
    RowBuffer* buffer = buffers_.back().release();
    buffers_.pop_back();
    lock.unlock();
    buffer->clear(~std::size_t{0});
    return {buffer, [this](RowBuffer* used) {
              const std::scoped_lock relock(mutex_);
              buffers_.emplace_back(used);
            }};
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<RowBuffer>> buffers_;
};

}  // namespace spb::ppis::epochs

// A mutex that tells the harness how long it is held, and how long threads wait for it.
#pragma once

#include <cstdint>
#include <mutex>

#include "spbench/query_stream.hpp"

namespace spb::ppis::epochs {

class TimedMutex {
 public:
  /// With a null timer, this is a plain mutex.
  explicit TimedMutex(PartTimer* timer) : timer_(timer) {}

  void lock() {
    const std::int64_t asked = timer_ != nullptr ? timer_->now() : 0;
    mutex_.lock();
    if (timer_ != nullptr) timer_->begin(asked);
  }
  void unlock() {
    if (timer_ != nullptr) timer_->end(nullptr);
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  PartTimer* timer_;
};

}  // namespace spb::ppis::epochs

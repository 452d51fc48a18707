// A bound on the values that the workers of one farm hold, whichever senders they came from.
#pragma once

#include <semaphore.h>

#include <algorithm>
#include <climits>
#include <cstddef>

namespace spb::ppis {

/// Two farms of N workers that are joined all-to-all have N * N queues between them. If those could
/// all fill, latency would grow with N. A sender therefore first takes one of the farm's places, of
/// which each worker brings one for the value at work, and one for each value that may wait.
///
/// This is a POSIX semaphore because that wakes one waiter, and sleeps without spinning first.
class Places {
 public:
  Places(std::size_t workers, std::size_t queue) noexcept {
    sem_init(&free_, 0,
             static_cast<unsigned>(std::min<std::size_t>(workers * (queue + 1), INT_MAX)));
  }
  Places(const Places&) = delete;
  Places& operator=(const Places&) = delete;
  ~Places() { sem_destroy(&free_); }

  [[nodiscard]] bool try_take() noexcept { return sem_trywait(&free_) == 0; }
  /// Sleeps until a place is free.
  void take() noexcept {
    while (sem_wait(&free_) != 0) {
    }
  }
  void give_back() noexcept { sem_post(&free_); }

 private:
  sem_t free_{};
};

}  // namespace spb::ppis

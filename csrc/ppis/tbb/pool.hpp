// A oneTBB pool of a set size, whose threads exist, and are pinned, before any work.
#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>

#include "spbench/stream.hpp"

namespace spb::ppis {

inline std::size_t thread_index() {
  return static_cast<std::size_t>(tbb::this_task_arena::current_thread_index());
}

class Pinner final : public tbb::task_scheduler_observer {
 public:
  Pinner(tbb::task_arena& arena, Stream& stream)
      : tbb::task_scheduler_observer(arena), stream_(&stream) {
    observe(true);
  }
  Pinner(const Pinner&) = delete;
  Pinner& operator=(const Pinner&) = delete;
  ~Pinner() override { observe(false); }

  void on_scheduler_entry(bool /*worker*/) override { stream_->pin(thread_index()); }

 private:
  Stream* stream_;
};

/// oneTBB would start its threads when there is first work for them, which is inside the
/// measurement.
inline void start_threads(std::size_t threads) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  std::atomic<std::size_t> present{0};
  const auto wait_for_others = [&](std::size_t) {
    ++present;
    while (present < threads && std::chrono::steady_clock::now() < give_up) {
      std::this_thread::yield();
    }
  };
  tbb::parallel_for(std::size_t{0}, threads, wait_for_others, tbb::simple_partitioner());
}

template <class Work>
void in_pool(Stream& stream, std::size_t threads, Work work) {
  // To run more threads than cores, oneTBB needs both the global limit and the arena.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena arena(static_cast<int>(threads));
  arena.initialize();
  const Pinner pinner(arena, stream);
  arena.execute([&] {
    start_threads(threads);
    work();
  });
}

}  // namespace spb::ppis

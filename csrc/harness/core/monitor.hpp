// The thread that watches a run from outside the pipeline.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "harness/core/batcher.hpp"
#include "harness/core/context.hpp"
#include "harness/core/tracer.hpp"

namespace spb::detail {

/// The monitor closes trace intervals, notices when the process was stopped, and tells the source
/// when the run's duration is over. Its thread runs for as long as this lives.
class Monitor {
 public:
  Monitor(const Limits& limits, Context& context)
      : limits_(limits), context_(&context), thread_([this] { watch(); }) {}
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { stop(); }

  /// Call this once the streams are set up.
  void trace_with(Tracer& tracer) noexcept { tracer_ = &tracer; }
  /// Ends the thread, and waits for it.
  void stop();

 private:
  void watch() noexcept;
  void sleep(Nanos duration, std::uint32_t seen);

  Limits limits_;
  Context* context_;
  std::atomic<Tracer*> tracer_{nullptr};
  std::atomic<bool> over_{false};
  threading::FutexCounter wake_;
  std::chrono::steady_clock::time_point energy_polled_at_;
  std::thread thread_;
};

}  // namespace spb::detail

// Runs a classic benchmark's `main` as a PPI, and holds what its static calls work on.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "classic/runtime/classic_stream.hpp"
#include "classic/spbench_classic.hpp"

namespace spb::classic {

class Runtime {
 public:
  /// The runtime is never destroyed, because the benchmark's threads may outlive its `main`.
  static Runtime& get();

  /// Returns when `main` has returned, or any thread has called exit().
  void run(std::span<Stream* const> streams);
  /// Replaces exit() for the benchmark, because the process must live on to report the run.
  [[noreturn]] void exit_benchmark(int code);
  /// Fails the run. The benchmark has no way to go on, so this thread stops too.
  [[noreturn]] void fail_run(std::exception_ptr error);

  /// Calls `action` now, or as `main` starts if the caller is the constructor of a global.
  /// An exception from it fails the run.
  void when_running(const std::function<void()>& action);
  /// Fails the run if it has no such source.
  ClassicStream& classic_stream(int source);
  [[nodiscard]] std::deque<ClassicStream>& classic_streams() noexcept { return streams_; }
  [[nodiscard]] int add_source() noexcept { return sources_made_++; }
  void note_end() noexcept { ended_ = true; }

  /// Call this on each thread that does work, so that `-pin` pins the thread.
  void register_thread() noexcept;
  static Item item_of(BatchHandle batch, int source) noexcept;
  void apply(std::string_view name, const Item& item);
  void sink(const Item& item);

 private:
  void call_main();
  void check_end(int code);
  [[noreturn]] void finish_and_block();
  BatchHandle batch_of(const Item& item);

  std::deque<ClassicStream> streams_;
  std::vector<std::function<void()>> deferred_;
  std::atomic<int> sources_made_{0};
  std::atomic<std::size_t> threads_{0};
  std::atomic<bool> ended_{false};
  std::mutex mutex_;
  std::condition_variable over_changed_;
  bool over_ = false;
};

}  // namespace spb::classic

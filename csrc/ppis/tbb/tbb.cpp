// oneTBB: a parallel_pipeline of filters, on a pool of `nthreads` threads.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>

#include "ppis/common/layout.hpp"
#include "ppis/tbb/lanes.hpp"

namespace spb::detail {
namespace {

std::size_t thread_index() {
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

/// TBB starts its threads when there is work for them, which would be inside the measurement.
void start_threads(std::size_t threads) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  std::atomic<std::size_t> present{0};
  const auto meet = [&](std::size_t) {
    ++present;
    while (present < threads && std::chrono::steady_clock::now() < give_up) {
      std::this_thread::yield();
    }
  };
  tbb::parallel_for(std::size_t{0}, threads, meet, tbb::simple_partitioner());
}

void run_filters(Stream& stream, const Layout& layout, std::size_t tokens) {
  using tbb::filter_mode;
  auto filters =
      tbb::make_filter<void, Batch*>(filter_mode::serial_in_order, [&](tbb::flow_control& control) {
        Batch* batch = stream.next().get();
        if (batch == nullptr) control.stop();
        return batch;
      });
  for (const Section& section : layout.sections) {
    // A parallel filter has no workers of its own, so a replica belongs to a thread of the pool.
    const auto mode = section.replicated ? filter_mode::parallel : filter_mode::serial_in_order;
    filters = filters & tbb::make_filter<Batch*, Batch*>(mode, [&section](Batch* batch) {
                section.lanes[section.replicated ? thread_index() : 0].front()(*batch);
                return batch;
              });
  }
  const auto sink = tbb::make_filter<Batch*, void>(
      stream.ordered() ? filter_mode::serial_in_order : filter_mode::serial_out_of_order,
      [&](Batch* batch) { stream.finish(BatchHandle(batch)); });
  tbb::parallel_pipeline(tokens, filters & sink);
}

void run(Stream& stream, Pattern pattern) {
  const Layout layout = lay_out(stream, pattern);
  // With nothing to replicate, each stage can have a thread, as it does under the other PPIs.
  const std::size_t threads = std::ranges::any_of(layout.sections, &Section::replicated)
                                  ? stream.settings().nthreads
                                  : layout.nodes() + 2;
  const std::size_t tokens = std::min(threads * stream.settings().queue.value_or(10), kMaxInFlight);

  // More threads than cores needs both of these.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena arena(static_cast<int>(threads));
  arena.initialize();
  const Pinner pinner(arena, stream);
  arena.execute([&] {
    start_threads(threads);
    if (pattern == Pattern::farm_pipe) {
      run_lanes(stream, layout, tokens);
    } else {
      run_filters(stream, layout, tokens);
    }
  });
}

}  // namespace
}  // namespace spb::detail

SPB_PPI(ppi) { spb::detail::declare_patterns(ppi, spb::detail::run); }

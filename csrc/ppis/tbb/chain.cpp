// oneTBB: a parallel_pipeline of filters, on a pool of `nthreads` threads.
#include <oneapi/tbb/parallel_pipeline.h>

#include <algorithm>
#include <cstddef>

#include "ppis/common/layout.hpp"
#include "ppis/tbb/lanes.hpp"
#include "ppis/tbb/pool.hpp"

namespace spb::ppis {
namespace {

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

void run_on_tbb(Stream& stream, Pattern pattern) {
  // A user's copy of this PPI that declared -workers would make replicas and never call them.
  if (!stream.settings().workers.empty())
    throw InputError("-workers: oneTBB's stages share one pool, so none has workers of its own.");
  const Layout layout = lay_out(stream, pattern);
  // With nothing to replicate or divide, each stage can have a thread, as under the other PPIs.
  const bool scales = pattern != Pattern::pipeline &&
                      std::ranges::any_of(stream.operators(), [](const OperatorHandle& op) {
                        return op.replicable() || op.divisible();
                      });
  const std::size_t threads = scales ? stream.settings().nthreads : layout.nodes() + 2;
  const bool divides = std::ranges::any_of(
      layout.sections, [](const Section& section) { return section.keyed != nullptr; });
  const std::size_t tokens = std::min(threads * stream.settings().queue.value_or(10), kMaxInFlight);

  in_pool(stream, threads, [&] {
    if (pattern == Pattern::farm_pipe || divides) {
      run_lanes(stream, layout, pattern, tokens);
    } else {
      run_filters(stream, layout, tokens);
    }
  });
}

}  // namespace
}  // namespace spb::ppis

SPB_PPI(ppi) { spb::ppis::declare_patterns(ppi, spb::ppis::run_on_tbb); }

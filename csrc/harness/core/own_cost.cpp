#include "harness/core/own_cost.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <semaphore>
#include <thread>
#include <vector>

#include "harness/core/chain_stream.hpp"

namespace spb::detail {
namespace {

constexpr std::size_t kRoundBatches = 512;
// The first half of the rounds lets the locks become biased, and is not counted.
constexpr std::size_t kRounds = 40;
using RoundTimes = std::array<double, kRounds>;

class EmptyChain final : public Chain {
 public:
  explicit EmptyChain(std::size_t operators) : operators_(operators) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Payload>(); }
  std::unique_ptr<BatchSource> make_source() override { return std::make_unique<EmptySource>(); }
  std::unique_ptr<BatchSink> make_sink() override { return std::make_unique<EmptySink>(); }
  std::vector<OperatorSpec> operators() override {
    return {operators_, {.name = "Empty", .kind = OperatorKind::stateless, .make = [] {
                           return std::make_unique<EmptyOperator>();
                         }}};
  }

 private:
  struct EmptySource final : BatchSource {
    ReadResult read(Batch& /*batch*/, std::size_t count) override { return {.items = count}; }
    void rewind() override {}
  };
  struct EmptyOperator final : Operator {
    void process(Batch& /*batch*/) override {}
  };
  struct EmptySink final : BatchSink {
    void write(Batch& /*batch*/) override {}
    std::uint64_t close() override { return 0; }
  };

  std::size_t operators_;
};

/// Calls `step` with the index of each batch of a round, and returns the mean time of a call.
double time_round(const auto& step) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t batch = 0; batch < kRoundBatches; ++batch) step(batch);
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / kRoundBatches;
}

double median_of_later_half(RoundTimes times) {
  std::sort(times.begin() + (kRounds / 2), times.end());
  return times[kRounds * 3 / 4];
}

void process_and_finish(Stream& stream, BatchHandle batch) {
  if (!batch) return;
  for (const OperatorHandle& each : stream.operators()) each(*batch);
  stream.finish(batch);
}

double cost_on_one_thread(Stream& stream) {
  RoundTimes times{};
  for (double& time : times)
    time = time_round([&](std::size_t) { process_and_finish(stream, stream.next()); });
  return median_of_later_half(times);
}

/// The two threads take turns, so the result holds on a machine that has no core to spare.
double cost_across_threads(Stream& stream) {
  std::vector<BatchHandle> batches(kRoundBatches);
  std::binary_semaphore read(0);
  std::binary_semaphore finished(0);
  RoundTimes source_times{};
  RoundTimes sink_times{};
  std::jthread sink([&] {
    for (double& time : sink_times) {
      read.acquire();
      time = time_round([&](std::size_t batch) { process_and_finish(stream, batches[batch]); });
      finished.release();
    }
  });
  for (double& time : source_times) {
    time = time_round([&](std::size_t batch) { batches[batch] = stream.next(); });
    read.release();
    finished.acquire();
  }
  sink.join();
  return std::max(median_of_later_half(source_times), median_of_later_half(sink_times));
}

}  // namespace

double measure_own_cost_ns(const StreamConfig& config, const CostModel& model, Clock& clock) {
  StreamConfig empty;
  empty.limits.items = kRounds * kRoundBatches;
  empty.sample = config.sample;
  empty.time_operators = config.time_operators;
  if (model.paced) empty.rate.emplace(1e10);  // At this rate every item is overdue.
  // Operators that have threads of their own add nothing to the cost of the source or the sink.
  EmptyChain chain(model.crosses_threads ? std::min<std::size_t>(model.operators, 1)
                                         : model.operators);
  Context context(clock);
  const auto stream = std::make_unique<ChainStream>(chain, empty, context);
  return model.crosses_threads ? cost_across_threads(*stream) : cost_on_one_thread(*stream);
}

}  // namespace spb::detail

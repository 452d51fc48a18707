// The half of WindowStream that admits batches. window_results.cpp writes and times the results.
#include "harness/windows/window_stream.hpp"

#include <algorithm>
#include <utility>

namespace spb::detail {
namespace {

/// What a query keeps with each batch that it has prepared or scanned.
struct QueryBatchState final : Interface {
  TimeScan scan;
  bool admitted = false;
  bool scanned_ahead = false;  // `scan` was made against the times in `known`.
  bool counted_ahead = false;  // Prepare has counted its items, though it may run again.
  bool prepared = false;
  std::array<Time, 2> known{};
};

QueryBatchState& state_of(Slot& slot) { return static_cast<QueryBatchState&>(*slot.adapter_state); }

TimeScan& emptied_scan(Slot& slot) {
  if (!slot.adapter_state) slot.adapter_state = std::make_unique<QueryBatchState>();
  TimeScan& scan = state_of(slot).scan;
  scan.advances.clear();
  scan.least = kEndOfTime;
  scan.late = 0;
  return scan;
}

void check_size(const RowBuffer& records) {
  if (records.headers().size() >= kOnlyCloses)
    throw InputError("one batch gave 2^31 values. Lower -batch-size.");
}

void check_range(const TimeScan& times) {
  if (times.least <= -kMaxTime ||
      (!times.advances.empty() && times.advances.back().time >= kMaxTime)) {
    throw InputError("a record's time is beyond 2^62");
  }
}

}  // namespace

/// The chain with no operators that reads the query's input. Finishing one of its batches retires
/// the batch.
class WindowStream::InputChain final : public Chain {
 public:
  InputChain(Query& query, ResultSink& sink) : query_(&query), sink_(&sink) {}

  std::unique_ptr<Payload> make_payload() override { return query_->make_payload(); }
  std::unique_ptr<BatchSource> make_source() override { return query_->make_source(); }
  std::vector<OperatorSpec> operators() override { return {}; }
  [[nodiscard]] bool ordered() const override { return false; }
  std::unique_ptr<BatchSink> make_sink() override {
    struct RetiringSink final : BatchSink {
      explicit RetiringSink(ResultSink* given) : sink(given) {}
      void write(Batch& batch) override {
        auto& slot = static_cast<Slot&>(batch);
        if (!slot.adapter_state || !std::exchange(state_of(slot).admitted, false)) {
          throw WrongOutput("the PPI retired batch " + std::to_string(batch.sequence()) +
                            " without admitting it");
        }
      }
      std::uint64_t close() override { return sink->close(); }
      ResultSink* sink;
    };
    return std::make_unique<RetiringSink>(sink_);
  }

 private:
  Query* query_;
  ResultSink* sink_;
};

WindowStream::WindowStream(Query& query, const StreamConfig& config, Context& context)
    : query_(&query),
      context_(&context),
      windows_(query.windows()),
      is_live_(config.make_live_source != nullptr),
      sink_(query.make_sink()),
      input_chain_(std::make_unique<InputChain>(query, *sink_)) {
  windows_.check();
  StreamConfig input_config = config;
  input_config.is_adapter_input = true;
  input_ = std::make_unique<ChainStream>(*input_chain_, input_config, context);
  if (config.time_operators)
    times_ = std::make_unique<QueryTimes>(config, context, *input_->sink_stage().timeline());
  for (const PipelineStep& step : query.pipeline()) {
    pipeline_.push_back(step);
    if (step.transform == nullptr) continue;
    transforms_.push_back(
        std::make_unique<GuardedTransform>(step, transforms_.size() + 1, context, times_.get()));
    pipeline_.back().transform = transforms_.back().get();
  }
  latest_by_input_.assign(std::max<std::size_t>(pipeline_.size() - transforms_.size(), 1),
                          kStartOfTime);
}

WindowStream::~WindowStream() = default;

WindowStage& WindowStream::make_stage(const StageSpec& spec) {
  return *stages_.emplace_back(
      std::make_unique<GuardedStage>(*query_, spec, *context_, times_.get()));
}

void WindowStream::prepare_whole(Slot& slot, RowBuffer& records) {
  if (!pipeline_.empty())
    throw InputError("it is a pipeline of transforms, which this PPI does not run");
  query_->prepare(slot, {.latest = latest_.load(std::memory_order_relaxed)}, emptied_scan(slot),
                  records);
  check_size(records);
}

void WindowStream::prepare(Batch& batch, RowBuffer& records) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  const auto work = [&] { prepare_whole(slot, records); };
  guarded(*context_, "the query",
          [&] { times_ ? times_->prepare(slot, slot.size(), records, work) : work(); });
}

void WindowStream::prepare(const Batch& batch, const BatchSlice& slice,
                           RowBuffer& records) noexcept {
  const auto work = [&] {
    TimeScan known;
    query_->prepare(batch, slice, known, records);
    check_size(records);
  };
  const auto& slot = static_cast<const Slot&>(batch);
  const auto* state = static_cast<const QueryBatchState*>(slot.adapter_state.get());
  const bool counts = slice.input == 0 && (state == nullptr || !state->counted_ahead);
  const std::size_t items = counts ? std::min<std::size_t>(slice.to, batch.size()) - slice.from : 0;
  guarded(*context_, "the query",
          [&] { times_ ? times_->prepare(slot, items, records, work) : work(); });
}

Time WindowStream::lead_of(Batch& batch) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  if (!slot.adapter_state || state_of(slot).scan.advances.empty()) return 0;
  const Time own = std::clamp(state_of(slot).scan.advances.back().time, -kMaxTime, kMaxTime - 1);
  return own - std::clamp(latest_.load(std::memory_order_relaxed), -kMaxTime, own);
}

void WindowStream::count_admitted(Slot& slot) {
  if (slot.sequence() != admitted_++) {
    throw WrongOutput("the PPI admitted batch " + std::to_string(slot.sequence()) +
                      " out of order");
  }
  state_of(slot).admitted = true;
  late_records_ += state_of(slot).scan.late;
}

void WindowStream::scan_ahead(Batch& batch, RowBuffer* records) noexcept {
  if (latest_by_input_.size() > known_by_input_.size()) return;
  auto& slot = static_cast<Slot&>(batch);
  const auto work = [&] {
    TimeScan& found = emptied_scan(slot);
    QueryBatchState& state = state_of(slot);
    for (std::size_t input = 0; input < state.known.size(); ++input)
      state.known[input] = known_by_input_[input].load(std::memory_order_relaxed);
    const BatchSlice whole{.latest = state.known[0]};
    if (records != nullptr && pipeline_.empty()) {
      query_->prepare(slot, whole, found, *records);
      check_range(found);
    } else {
      query_->scan(slot, std::span(state.known).first(latest_by_input_.size()), found);
      if (TimeScan unused; records != nullptr) query_->prepare(slot, whole, unused, *records);
    }
    if (records != nullptr) check_size(*records);
    state.scanned_ahead = true;
    state.prepared = state.counted_ahead = records != nullptr;
  };
  guarded(*context_, "the query",
          [&] { times_ ? times_->scan_ahead(slot, records, work) : work(); });
}

bool WindowStream::is_prepared(const Batch& batch) const noexcept {
  const auto* state = static_cast<const Slot&>(batch).adapter_state.get();
  return state != nullptr && static_cast<const QueryBatchState*>(state)->prepared;
}

/// Returns false if a batch that was admitted since scan_ahead() may have made a record late.
bool WindowStream::settle_scan(Slot& slot) {
  QueryBatchState& state = state_of(slot);
  if (std::ranges::equal(latest_by_input_, std::span(state.known).first(latest_by_input_.size())))
    return true;
  const Time watermark = watermark_of(std::ranges::max(latest_by_input_), windows_.lateness);
  if (state.scan.least < watermark || state.scan.least == kEndOfTime) return false;
  std::erase_if(state.scan.advances, [&](const TimeScan::Advance& each) {
    return each.time <= latest_by_input_[each.input];
  });
  return true;
}

std::span<const TimeScan::Advance> WindowStream::scan(Batch& batch) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  std::span<const TimeScan::Advance> advances;
  const bool is_ahead = slot.adapter_state && std::exchange(state_of(slot).scanned_ahead, false);
  const auto work = [&] {
    if (!is_ahead || !settle_scan(slot)) {
      query_->scan(slot, latest_by_input_, emptied_scan(slot));
      state_of(slot).prepared = false;
    }
    count_admitted(slot);
    advances = state_of(slot).scan.advances;
    if (advances.empty()) return false;
    const bool closes = advance(slot, joint_of(advances));
    for (std::size_t input = 0; input < std::min(latest_by_input_.size(), known_by_input_.size());
         ++input)
      known_by_input_[input].store(latest_by_input_[input], std::memory_order_relaxed);
    return closes;
  };
  guarded(*context_, "the query",
          [&] { times_ ? times_->scan(slot, is_ahead, work) : void(work()); });
  return advances;
}

/// Applies the advances to their inputs, and returns those of the least input's time.
std::span<const TimeScan::Advance> WindowStream::joint_of(
    std::span<const TimeScan::Advance> advances) {
  if (latest_by_input_.size() == 1 && advances.back().time != kEndOfTime) {
    latest_by_input_[0] = advances.back().time;
    return advances;
  }
  joint_advances_.clear();
  for (const TimeScan::Advance& each : advances) {
    latest_by_input_[each.input] = each.time;
    const Time joint = std::ranges::min(latest_by_input_);
    if (joint != kStartOfTime && joint != kEndOfTime)
      joint_advances_.push_back({.item = each.item, .time = joint});
  }
  return joint_advances_;
}

// Batches are prepared in parallel, each against the largest time that was known then. In the rare
// case that an earlier batch has since made one of its records late, the batch is prepared again.
QueryStream::Admitted WindowStream::admit(Batch& batch, RowBuffer& records) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  const auto watermark = [this] {
    return watermark_of(latest_.load(std::memory_order_relaxed), windows_.lateness);
  };
  bool closes = false;
  guarded(*context_, "the query", [&] {
    if (!slot.adapter_state) throw WrongOutput("the PPI admitted a batch that it had not prepared");
    const TimeScan& times = state_of(slot).scan;
    check_range(times);
    if (times.least < watermark()) [[unlikely]] {
      records.clear(kUnlimited);
      prepare_whole(slot, records);
    }
    count_admitted(slot);
    closes = advance(slot, times.advances);
  });
  return {.watermark = watermark(), .closes = closes};
}

bool WindowStream::advance(const Slot& slot, std::span<const TimeScan::Advance> advances) {
  if (advances.empty() || advances.back().time <= latest_.load(std::memory_order_relaxed))
    return false;
  latest_.store(advances.back().time, std::memory_order_relaxed);
  if (windows_.by_count || advances.back().time - windows_.lateness < next_end_) return false;
  const Grid grid(windows_);
  if (is_live_) {
    next_end_ = grid.first_start(advances.back().time - windows_.lateness, 0) + windows_.window;
    return true;
  }
  Stamps stamps(slot);
  const std::scoped_lock lock(lock_);
  for (const auto& [item, input, time] : advances) {
    const Time watermark = time - windows_.lateness;
    if (watermark < next_end_) continue;
    triggers_.add(watermark, stamps.of(item));
    next_end_ = grid.first_start(watermark, 0) + windows_.window;
  }
  return true;
}

void WindowStream::number(RowBuffer& records) noexcept {
  guarded(*context_, "the query", [&] { query_->assign_positions(records); });
}

void WindowStream::retire(BatchHandle batch) noexcept { input_->finish(batch); }

}  // namespace spb::detail

#include "harness/windows/window_stream.hpp"

#include <algorithm>
#include <utility>

namespace spb::detail {
namespace {

/// What a query keeps with each batch that it has prepared or scanned.
struct QueryBatchState final : Interface {
  TimeScan scan;
  bool admitted = false;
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

template <class Work>
void WindowStream::guarded(std::string_view place, Work work) noexcept {
  if (context_->halt.raised()) [[unlikely]] {
    return;
  }
  try {
    work();
  } catch (...) {
    context_->halt.raise_current(place);
  }
}

class WindowStream::GuardedStage final : public WindowStage {
 public:
  GuardedStage(WindowStream& stream, const StageSpec& spec)
      : stream_(&stream),
        stage_(stream.query_->make_stage(spec)),
        replica_(stream.times_ ? &stream.times_->add_stage(spec) : nullptr) {}

  void fold(const RowBuffer& in, const RowIndices* indices, RowBuffer& out) override {
    const auto work = [&] { stage_->fold(in, indices, out); };
    const auto rows = [&] { return indices != nullptr ? indices->size() : in.headers().size(); };
    stream_->guarded("the window function", [&] {
      replica_ == nullptr ? work() : stream_->times_->fold(*replica_, in, rows(), out, work);
    });
  }
  void close(Time watermark, RowBuffer& out) override {
    close_by(out, [&] { stage_->close(watermark, out); });
  }
  void flush_to(Time end, RowBuffer& out) override {
    close_by(out, [&] { stage_->flush_to(end, out); });
  }
  /// After an error no window is closed, so an engine must not wait for one.
  [[nodiscard]] OpenWindows open_windows() const noexcept override {
    return stream_->context_->halt.raised() ? OpenWindows{} : stage_->open_windows();
  }

 private:
  void close_by(RowBuffer& out, auto work) noexcept {
    stream_->guarded("the window function", [&] {
      replica_ == nullptr ? work() : stream_->times_->close(*replica_, out, work);
    });
  }

  WindowStream* stream_;
  std::unique_ptr<WindowStage> stage_;
  QueryTimes::Replica* replica_;
};

class WindowStream::GuardedTransform final : public Transform {
 public:
  /// Several transforms may be of one kind, so the name of each stage ends in a number.
  GuardedTransform(WindowStream& stream, const PipelineStep& step, std::size_t number)
      : stream_(&stream),
        own_(step.transform),
        place_("the transform " + step.name),
        stage_(stream.times_ ? &stream.times_->add_transform(step.name + std::to_string(number))
                             : nullptr) {}

  void start(std::size_t evaluators) override {
    if (stage_ != nullptr) stage_->workers = evaluators;
    evaluators_ = evaluators;
    own_->start(evaluators);
  }
  void process(const Bundle& bundle, Call& call) override {
    make_call(bundle.rows.get(), &call, false, [&] { own_->process(bundle, call); });
  }
  Closing begin_closing(Time watermark) override {
    return begin_by(watermark, [&] { return own_->begin_closing(watermark); });
  }
  Closing begin_step(Time watermark, std::size_t most_results) override {
    return begin_by(watermark, [&] { return own_->begin_step(watermark, most_results); });
  }
  void close(std::size_t task, Time watermark, Call& call) override {
    make_call(nullptr, &call, closes_in_one_task_, [&] { own_->close(task, watermark, call); });
  }
  [[nodiscard]] Time next_moment(Time watermark) const noexcept override {
    return own_->next_window_end(watermark);
  }

 private:
  Closing begin_by(Time watermark, auto begin) noexcept {
    Closing closing{.watermark = watermark};
    make_call(nullptr, nullptr, true, [&] { closing = begin(); });
    closes_in_one_task_ = closing.tasks == 1 && evaluators_ > 1;
    return closing;
  }
  void make_call(const RowBuffer* in, Call* call, bool serial, auto work) noexcept {
    stream_->guarded(place_, [&] {
      stage_ == nullptr ? work() : stream_->times_->transform(*stage_, in, call, serial, work);
    });
  }

  WindowStream* stream_;
  Transform* own_;
  std::string place_;
  QueryTimes::Stage* stage_;
  std::size_t evaluators_ = 1;
  bool closes_in_one_task_ = false;
};

WindowStream::WindowStream(Query& query, const StreamConfig& config, Context& context)
    : query_(&query),
      context_(&context),
      windows_(query.windows()),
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
    transforms_.push_back(std::make_unique<GuardedTransform>(*this, step, transforms_.size() + 1));
    pipeline_.back().transform = transforms_.back().get();
  }
  latest_by_input_.assign(std::max<std::size_t>(pipeline_.size() - transforms_.size(), 1),
                          kStartOfTime);
}

WindowStream::~WindowStream() = default;

WindowStage& WindowStream::make_stage(const StageSpec& spec) {
  return *stages_.emplace_back(std::make_unique<GuardedStage>(*this, spec));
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
  guarded("the query",
          [&] { times_ ? times_->prepare(slot, slot.size(), records, work) : work(); });
}

void WindowStream::prepare(const Batch& batch, const BatchSlice& slice,
                           RowBuffer& records) noexcept {
  const auto work = [&] {
    TimeScan known;
    query_->prepare(batch, slice, known, records);
    check_size(records);
  };
  const std::size_t items =
      slice.input == 0 ? std::min<std::size_t>(slice.to, batch.size()) - slice.from : 0;
  const auto& slot = static_cast<const Slot&>(batch);
  guarded("the query", [&] { times_ ? times_->prepare(slot, items, records, work) : work(); });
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

std::span<const TimeScan::Advance> WindowStream::scan(Batch& batch) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  std::span<const TimeScan::Advance> advances;
  const auto work = [&] {
    query_->scan(slot, latest_by_input_, emptied_scan(slot));
    count_admitted(slot);
    joint_advances_.clear();
    for (const TimeScan::Advance& each : state_of(slot).scan.advances) {
      latest_by_input_[each.input] = each.time;
      const Time joint = std::ranges::min(latest_by_input_);
      if (joint != kStartOfTime && joint != kEndOfTime)
        joint_advances_.push_back({.item = each.item, .time = joint});
    }
    advance(slot, joint_advances_);
    advances = state_of(slot).scan.advances;
  };
  guarded("the query", [&] { times_ ? times_->scan(slot, work) : work(); });
  return advances;
}

void WindowStream::note_watermark(Time watermark) noexcept {
  if (windows_.by_count || watermark == kEndOfTime) return;
  guarded("the query", [&] {
    if (times_) times_->note_watermark(watermark);
    const std::scoped_lock lock(lock_);
    watermarks_.add(watermark, {.read = context_->now()});
  });
}

// Batches are prepared in parallel, each against the largest time that was known then. In the rare
// case that an earlier batch has since made one of its records late, the batch is prepared again.
QueryStream::Admitted WindowStream::admit(Batch& batch, RowBuffer& records) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  const auto watermark = [this] {
    return watermark_of(latest_.load(std::memory_order_relaxed), windows_.lateness);
  };
  bool closes = false;
  guarded("the query", [&] {
    if (!slot.adapter_state) throw WrongOutput("the PPI admitted a batch that it had not prepared");
    const TimeScan& times = state_of(slot).scan;
    if (times.least <= -kMaxTime ||
        (!times.advances.empty() && times.advances.back().time >= kMaxTime)) {
      throw InputError("a record's time is beyond 2^62");
    }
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
  guarded("the query", [&] { query_->assign_positions(records); });
}

void WindowStream::add_run(const Stamp* stamp, Time window_end) {
  results_ += stamp == nullptr || stamp->measured ? 1 : 0;
  if (stamp == nullptr) return;
  if (runs_.empty() || runs_.back().stamp != *stamp) {
    runs_.push_back({.stamp = *stamp, .count = 0});
    if (times_) run_ends_.push_back(window_end);
  }
  ++runs_.back().count;
}

void WindowStream::find_time_triggers(const RowBuffer& results) {
  const RowHeaders headers = results.headers();
  const std::scoped_lock lock(lock_);
  const Stamp* stamp = nullptr;
  bool delayed = false;
  for (std::size_t row = 0; row < headers.size(); ++row) {
    if (row == 0 || headers[row].at != headers[row - 1].at) {
      stamp = triggers_.find(headers[row].at + results.length);
      const Stamp* sent = watermarks_.find(headers[row].at + results.length);
      delayed = sent != nullptr && stamp != nullptr && stamp->measured;
      if (delayed && (delays_.empty() || delays_.back().stamp != *sent))
        delays_.push_back({.stamp = *sent, .count = 0});
    }
    add_run(stamp, headers[row].at + results.length);
    if (delayed) ++delays_.back().count;
  }
}

void WindowStream::find_count_triggers(const RowBuffer& results, BatchHandle cause) {
  const RowHeaders headers = results.headers();
  std::optional<Stamps> stamps;
  if (cause) stamps.emplace(static_cast<const Slot&>(*cause));
  for (std::size_t row = 0; row < headers.size(); ++row) {
    if (headers[row].item == RowHeader::kNoItem) {
      add_run(nullptr);
    } else if (stamps && headers[row].item < cause->size()) {
      const Stamp stamp = stamps->of(headers[row].item);
      add_run(&stamp);
    } else {
      throw WrongOutput("the PPI emitted a count window without the batch that closed it");
    }
  }
}

void WindowStream::emit(const RowBuffer& results, BatchHandle cause) noexcept {
  if (results.headers().size() == 0) return;
  guarded("the sink", [&] {
    runs_.clear();
    run_ends_.clear();
    delays_.clear();
    const bool follows_record =
        cause && !pipeline_.empty() && results.headers()[0].item != RowHeader::kNoItem;
    windows_.by_count || follows_record ? find_count_triggers(results, cause)
                                        : find_time_triggers(results);
    const auto write = [&] {
      sink_->write(results);
      if (const auto& after = input_->config().after_results) after();
      return input_->sink_stage().with_recorder([&](Recorder& recorder, Nanos now) {
        recorder.record_results(now, runs_);
        for (const auto& [sent, count] : delays_) output_delay_->add(now - sent.read, count);
        return now;
      });
    };
    times_ ? times_->emit(results, runs_, run_ends_, write) : void(write());
  });
}

void WindowStream::emitted_to(Time watermark) noexcept {
  if (windows_.by_count) return;
  if (times_) times_->forget_to(watermark);
  const std::scoped_lock lock(lock_);
  triggers_.forget_to(watermark);
  watermarks_.forget_to(watermark);
}

std::optional<Stamp> WindowStream::trigger_of(Time window_end) {
  const std::scoped_lock lock(lock_);
  if (window_end <= forgotten_to_) {
    throw WrongOutput("the program wrote a result whose window ended before the last " +
                      std::to_string(kMostTriggers) +
                      " windows did, which is too late to be timed");
  }
  const Stamp* stamp = triggers_.find(window_end);
  return stamp != nullptr ? std::optional(*stamp) : std::nullopt;
}

void WindowStream::forget_old_triggers() {
  const std::scoped_lock lock(lock_);
  forgotten_to_ = std::max(forgotten_to_, triggers_.keep_latest(kMostTriggers));
}

void WindowStream::retire(BatchHandle batch) noexcept { input_->finish(batch); }

void WindowStream::end() noexcept {
  ended_ = true;
  guarded("the sink", [&] { input_->sink_stage().end_results(); });
}

void WindowStream::complete(Summary& summary) {
  if (!ended_) throw WrongOutput("the PPI returned without flushing the open windows");
  summary.figures["results"] = results_;
  summary.figures["late_records"] = late_records_;
  if (output_delay_->count() != 0)
    summary.figures["output_delay_p99_ms"] = output_delay_->quantile(0.99) / 1e6;
  summary.operators = 2;  // The steps before the windows count as one, and the windows as another.
  if (!summary.stages.empty()) times_->complete(summary);
  summary.times.latency.clear();
  summary.times.response.clear();
  input_->sink_stage().with_recorder(
      [&](const Recorder& recorder, Nanos) { recorder.results()->summarise(summary.times); });
}

}  // namespace spb::detail

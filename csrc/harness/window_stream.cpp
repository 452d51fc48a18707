#include "harness/window_stream.hpp"

#include <algorithm>
#include <utility>

namespace spb::detail {
namespace {

constexpr Nanos kNotTimed = -1;

std::unique_ptr<StageTimes> times_if(bool timed, const std::string& name) {
  if (!timed) return nullptr;
  auto times = std::make_unique<StageTimes>();
  times->name = name;
  return times;
}

}  // namespace

/// Finishing one of its batches retires that.
class WindowStream::Feed final : public Chain {
 public:
  Feed(Query& query, ResultSink& sink) : query_(&query), sink_(&sink) {}

  std::unique_ptr<Payload> make_payload() override { return query_->make_payload(); }
  std::unique_ptr<BatchSource> make_source() override { return query_->make_source(); }
  std::vector<OperatorSpec> operators() override { return {}; }
  [[nodiscard]] bool ordered() const override { return false; }
  std::unique_ptr<BatchSink> make_sink() override {
    struct Closer final : BatchSink {
      explicit Closer(ResultSink* given) : sink(given) {}
      void write(Batch& batch) override {
        if (!std::exchange(static_cast<Slot&>(batch).admitted, false)) {
          throw WrongOutput("the PPI retired batch " + std::to_string(batch.sequence()) +
                            " without admitting it");
        }
      }
      std::uint64_t close() override { return sink->close(); }
      ResultSink* sink;
    };
    return std::make_unique<Closer>(sink_);
  }

 private:
  Query* query_;
  ResultSink* sink_;
};

template <class Work>
void WindowStream::guarded(const char* place, Work work) noexcept {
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
      : times(times_if(stream.timed_, spec.name)),
        stream_(&stream),
        stage_(stream.query_->make_stage(spec)) {}

  void fold(const Parcel& in, const Picks* picks, Parcel& out) override {
    call([&] { stage_->fold(in, picks, out); },
         [&] { return picks != nullptr ? picks->size() : in.heads().size(); });
  }
  void close(Time watermark, Parcel& out) override {
    call([&] { stage_->close(watermark, out); }, [] { return std::size_t{0}; });
  }

  std::unique_ptr<StageTimes> times;

 private:
  void call(auto work, auto rows) noexcept {
    const Nanos start = stream_->start_timing();
    stream_->guarded("the window function", work);
    if (start != kNotTimed) times->add(stream_->context_->now() - start, rows());
  }

  WindowStream* stream_;
  std::unique_ptr<WindowStage> stage_;
};

WindowStream::WindowStream(Query& query, const StreamConfig& config, Context& context)
    : query_(&query),
      context_(&context),
      windows_(query.windows()),
      timed_(config.time_operators),
      sink_(query.make_sink()),
      feed_(std::make_unique<Feed>(query, *sink_)),
      warm_(config.limits.warmup == 0),
      sink_times_(times_if(timed_, "Sink")),
      prepare_times_(times_if(timed_, "Prepare")) {
  windows_.check();
  StreamConfig its = config;
  its.feeds_windows = true;
  input_ = std::make_unique<ChainStream>(*feed_, its, context);
}

WindowStream::~WindowStream() = default;

WindowStage& WindowStream::make_stage(const StageSpec& spec) {
  return *stages_.emplace_back(std::make_unique<GuardedStage>(*this, spec));
}

Nanos WindowStream::start_timing() const noexcept {
  return timed_ && warm_.load(std::memory_order_relaxed) ? context_->now() : kNotTimed;
}

void WindowStream::scan(Slot& slot, Parcel& records) {
  if (!slot.scan) slot.scan = std::make_unique<Scan>();
  slot.scan->advances.clear();
  slot.scan->least = kEndOfTime;
  slot.scan->late = 0;
  query_->prepare(slot, latest_.load(std::memory_order_relaxed), *slot.scan, records);
  if (records.heads().size() >= kOnlyCloses)
    throw InputError("one batch gave 2^31 values. Lower -batch-size.");
}

void WindowStream::prepare(Batch& batch, Parcel& records) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  if (timed_ && slot.measured()) warm_.store(true, std::memory_order_relaxed);
  const Nanos start = start_timing();
  guarded("the query", [&] { scan(slot, records); });
  if (start == kNotTimed) return;
  const Nanos time = context_->now() - start;
  const std::scoped_lock lock(lock_);
  prepare_times_->add(time, slot.size());
}

// Batches are prepared side by side, each against the largest time that was known then. In the rare
// case that one before it has since made a record late, it is prepared again.
QueryStream::Admitted WindowStream::admit(Batch& batch, Parcel& records) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  const auto watermark = [this] {
    return std::max(latest_.load(std::memory_order_relaxed), -kMostTime) - windows_.lateness;
  };
  bool closes = false;
  guarded("the query", [&] {
    if (!slot.scan || slot.sequence() != admitted_++) {
      throw WrongOutput("the PPI admitted batch " + std::to_string(slot.sequence()) +
                        " unprepared, or out of order");
    }
    if (slot.scan->least <= -kMostTime ||
        (!slot.scan->advances.empty() && slot.scan->advances.back().time >= kMostTime)) {
      throw InputError("a record's time is beyond 2^62");
    }
    if (slot.scan->least < watermark()) [[unlikely]] {
      records.clear(kUnlimited);
      scan(slot, records);
    }
    slot.admitted = true;
    late_records_ += slot.scan->late;
    closes = advance(slot);
  });
  return {.watermark = watermark(), .closes = closes};
}

bool WindowStream::advance(const Slot& slot) {
  const std::vector<Scan::Advance>& advances = slot.scan->advances;
  if (advances.empty() || advances.back().time <= latest_.load(std::memory_order_relaxed))
    return false;
  latest_.store(advances.back().time, std::memory_order_relaxed);
  if (windows_.by_count || advances.back().time - windows_.lateness < next_end_) return false;
  const Grid grid(windows_);
  Stamps stamps(slot);
  const std::scoped_lock lock(lock_);
  for (const auto& [item, time] : advances) {
    const Time watermark = time - windows_.lateness;
    if (watermark < next_end_) continue;
    triggers_.add(watermark, stamps.of(item));
    next_end_ = grid.first_start(watermark, 0) + windows_.window;
  }
  return true;
}

void WindowStream::number(Parcel& records) noexcept {
  guarded("the query", [&] { query_->number(records); });
}

void WindowStream::find_triggers(const Parcel& results, BatchHandle cause) {
  const Heads heads = results.heads();
  runs_.clear();
  const auto add = [this](const Stamp* stamp) {
    results_ += stamp == nullptr || stamp->measured ? 1 : 0;
    if (stamp == nullptr) return;
    if (runs_.empty() || runs_.back().stamp != *stamp)
      runs_.push_back({.stamp = *stamp, .count = 0});
    ++runs_.back().count;
  };
  if (!windows_.by_count) {
    const Stamp* stamp = nullptr;
    Stamp kept;
    for (std::size_t row = 0; row < heads.size(); ++row) {
      if (row == 0 || heads[row].at != heads[row - 1].at) {
        const std::scoped_lock lock(lock_);
        stamp = triggers_.find(heads[row].at + results.length);
        if (stamp != nullptr) stamp = &(kept = *stamp);
      }
      add(stamp);
    }
    return;
  }
  std::optional<Stamps> stamps;
  if (cause) stamps.emplace(static_cast<const Slot&>(*cause));
  for (std::size_t row = 0; row < heads.size(); ++row) {
    if (heads[row].item == Head::kNoItem) {
      add(nullptr);
    } else if (stamps && heads[row].item < cause->size()) {
      const Stamp stamp = stamps->of(heads[row].item);
      add(&stamp);
    } else {
      throw WrongOutput("the PPI emitted a count window without the batch that closed it");
    }
  }
}

void WindowStream::emit(const Parcel& results, BatchHandle cause) noexcept {
  if (results.heads().size() == 0) return;
  guarded("the sink", [&] {
    find_triggers(results, cause);
    const Nanos start = start_timing();
    sink_->write(results);
    input_->outlet().with_recorder([&](Recorder& recorder, Nanos now) {
      recorder.record_results(now, runs_);
      if (start != kNotTimed) sink_times_->add(now - start, results.heads().size());
    });
  });
}

void WindowStream::emitted_to(Time watermark) noexcept {
  if (windows_.by_count) return;
  const std::scoped_lock lock(lock_);
  triggers_.forget_to(watermark);
}

void WindowStream::retire(BatchHandle batch) noexcept { input_->finish(batch); }

void WindowStream::end() noexcept {
  ended_ = true;
  guarded("the sink", [&] { input_->outlet().end_windows(); });
}

WindowTotals WindowStream::totals() const {
  if (!ended_) throw WrongOutput("the PPI returned without flushing the open windows");
  WindowTotals totals{.results = results_, .late_records = late_records_, .stages = {}};
  if (!timed_) return totals;
  totals.stages.push_back(*prepare_times_);
  for (const auto& stage : stages_) {
    const auto same = std::ranges::find(totals.stages, stage->times->name, &StageTimes::name);
    same != totals.stages.end() ? same->merge(*stage->times)
                                : totals.stages.push_back(*stage->times);
  }
  totals.stages.push_back(*sink_times_);
  return totals;
}

}  // namespace spb::detail

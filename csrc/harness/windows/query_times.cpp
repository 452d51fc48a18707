#include "harness/windows/query_times.hpp"

#include <utility>

namespace spb::detail {

class QueryTimes::Part final : public PartTimer {
 public:
  Part(QueryTimes& owner, Replica& replica) : owner_(&owner), replica_(&replica) {}

  [[nodiscard]] std::int64_t now() const noexcept override { return owner_->context_->now(); }

  void begin(std::optional<std::int64_t> waited_since) noexcept override {
    // An engine takes its lock before the first read, when the clock has not started.
    replica_->measured = false;
    if (owner_->context_->started()) owner_->begin(*replica_, {});
    if (!replica_->measured || !waited_since) return;
    replica_->times.wait += std::max<Nanos>(replica_->last.start - *waited_since, 0);
    ++replica_->times.waits;
  }

  void end(RowBuffer* rows) noexcept override {
    if (!replica_->measured) return;
    try {
      const CallPath* path = rows != nullptr ? &rows->path_ : nullptr;
      owner_->end(*replica_, path, 0, path != nullptr ? path->batch : kUnlimited, now());
      if (rows != nullptr) rows->path_.calls.push_back(replica_->last);
    } catch (...) {
      owner_->context_->halt.raise_current("timing the engine");
    }
  }

 private:
  QueryTimes* owner_;
  Replica* replica_;
};

QueryTimes::QueryTimes(const StreamConfig& config, Context& context, Timeline& timeline)
    : context_(&context),
      timeline_(&timeline),
      nthreads_(config.settings.nthreads),
      past_warmup_(config.limits.warmup == 0) {
  stage_named("Source", StageKind::source);
  Stage& ingress = stage_named("Ingress", StageKind::ingress);
  ingress.serial = true;
  ingress_ = &add_replica(ingress);
  prepare_ = &stage_named("Prepare", StageKind::step);
  format_.name = "Format";
}

QueryTimes::Stage& QueryTimes::stage_named(const std::string& name, StageKind kind) {
  const auto same = std::ranges::find_if(
      stages_, [&](const Stage& each) { return each.name == name && each.kind == kind; });
  if (same != stages_.end()) return *same;
  Stage& stage = stages_.emplace_back();
  stage.number = static_cast<std::uint32_t>(stages_.size() - 1);
  stage.name = name;
  stage.kind = kind;
  return stage;
}

QueryTimes::Stage& QueryTimes::format_stage() {
  const std::scoped_lock lock(lock_);
  format_.number = static_cast<std::uint32_t>(stages_.size());
  return format_;
}

QueryTimes::Replica& QueryTimes::add_replica(Stage& stage) {
  Replica& replica = stage.replicas.emplace_back();
  replica.stage = stage.number;
  return replica;
}

QueryTimes::Replica& QueryTimes::add_stage(const StageSpec& spec) {
  Stage& stage = stage_named(spec.name, StageKind::step);
  stage.partitioned = true;
  stage.serial = spec.serial || (stage.replicas.empty() && nthreads_ > 1);
  return add_replica(stage);
}

PartTimer& QueryTimes::add_part(const std::string& name, bool serial) {
  Stage& stage = stage_named(name, StageKind::engine);
  stage.partitioned = true;
  stage.serial = serial;
  return *parts_.emplace_back(std::make_unique<Part>(*this, add_replica(stage)));
}

QueryTimes::Replica& QueryTimes::borrow(Stage& stage) {
  const std::scoped_lock lock(lock_);
  if (stage.idle.empty()) return add_replica(stage);
  Replica* replica = stage.idle.back();
  stage.idle.pop_back();
  return *replica;
}

CallPath QueryTimes::path_of(const RowBuffer& rows) {
  const std::scoped_lock lock(lock_);
  return rows.path_;
}

void QueryTimes::begin(Replica& replica, const CallPath& before) noexcept {
  replica.measured =
      before.calls.empty() ? past_warmup_.load(std::memory_order_relaxed) : before.measured;
  if (replica.measured) replica.times.sampler.begin();
  replica.last = {.start = context_->now(), .stage = replica.stage, .thread = thread_number()};
}

void QueryTimes::end(Replica& replica, const CallPath* before, std::size_t items,
                     std::uint64_t batch, Nanos time) {
  replica.last.end = time;
  if (!replica.measured) return;
  replica.times.end_call(replica.last, items);
  if (before != nullptr && !before->calls.empty())
    replica.times.add_wait(before->calls.back(), replica.last);
  timeline_->add(replica.last, batch, items);
}

void QueryTimes::note_watermark(Time watermark) {
  const std::scoped_lock lock(lock_);
  epoch_ends_.emplace(watermark, scanned_ != nullptr ? *scanned_ : last_scanned_);
}

void QueryTimes::forget_to(Time watermark) {
  const std::scoped_lock lock(lock_);
  epoch_ends_.erase(epoch_ends_.begin(), epoch_ends_.upper_bound(watermark));
}

/// Where a watermark closed the window, the results' path begins with the batch that made that
/// watermark. Otherwise the results carry the stamps of their batch.
void QueryTimes::add_results(const ResultRun& run, Time window_end, const CallPath& path,
                             bool may_be_slow) {
  const bool from_source = !path.calls.empty() && path.calls.front().stage == 0;
  {
    const std::scoped_lock lock(lock_);
    const auto epoch_end = epoch_ends_.lower_bound(window_end);
    if (epoch_end != epoch_ends_.end()) {
      whole_path_ = epoch_end->second;
    } else if (from_source) {
      whole_path_.calls.clear();
      whole_path_.batch = path.batch;
    } else {
      whole_path_ = last_scanned_;
    }
  }
  std::vector<CallStamp>& calls = whole_path_.calls;
  const Nanos scanned = whole_path_.ready();
  for (const CallStamp& each : path.calls) {
    if (each.end > scanned) calls.push_back(each);
  }
  calls.push_back(sink_.last);
  const Stamp& stamp = run.stamp;
  splits_.add(run.count, stamp.due, stamp.due, stamp.read, calls);
  const Nanos time = sink_.last.end - (stamp.due != kUnpaced ? stamp.due : stamp.read);
  if (may_be_slow && timeline_->is_slow(time))
    timeline_->add_slow(time, whole_path_.batch, run.count, calls);
}

void QueryTimes::complete(Summary& summary) const {
  const auto add = [&](const Stage& stage) {
    StageTimes& sum = summary.stages.emplace_back();
    sum.name = stage.name;
    sum.kind = stage.kind;
    sum.partitioned = stage.partitioned;
    Nanos serial = 0;
    for (const Replica& replica : stage.replicas) {
      sum.merge(replica.times);
      serial += replica.times.serial;
    }
    sum.serial = stage.serial ? sum.busiest : serial;
    sum.replicas = std::max<std::size_t>({stage.workers, stage.replicas.size(), 1});
  };
  std::for_each(stages_.begin() + 1, stages_.end(), add);
  add(format_);
  // An engine that scans batches prepares them on all of its threads.
  if (scanned_ != nullptr) summary.stages[prepare_->number].replicas = nthreads_;
  StageTimes& sink = summary.stages.emplace_back(sink_.times);
  sink.name = "Sink";
  sink.kind = StageKind::sink;
  sink.serial = sink.busiest;
  summary.splits = splits_;
}

}  // namespace spb::detail

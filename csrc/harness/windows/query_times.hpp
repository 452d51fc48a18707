// Times the stages of a query. Rows carry the stamps of the calls that made them, so the harness
// can follow a result back to its batch under any engine.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "harness/core/context.hpp"
#include "harness/core/locks.hpp"
#include "harness/core/summary.hpp"
#include "spbench/query_stream.hpp"

namespace spb::detail {

/// Each function that takes `work` calls it once, and times it if the warm-up is over.
class QueryTimes {
 public:
  /// One thread at a time uses a replica.
  struct Replica {
    std::uint32_t stage = 0;
    CallStamp last;
    bool measured = false;  // The last call is past the warm-up.
    StageTimes times;
  };
  struct Stage {
    std::uint32_t number = 0;
    std::string name;
    StageKind kind = StageKind::step;
    bool partitioned = false;
    bool serial = false;
    std::size_t workers = 0;  // If this is 0, there are as many workers as replicas.
    std::deque<Replica> replicas;
    // A call that any thread may make borrows a replica, so there are as many as ran at once.
    std::vector<Replica*> idle;
  };

  QueryTimes(const StreamConfig& config, Context& context, Timeline& timeline);

  // The stages must be added before the first batch.
  Replica& add_stage(const StageSpec& spec);
  Stage& add_transform(const std::string& name) { return stage_named(name, StageKind::step); }
  PartTimer& add_part(const std::string& name, bool serial);

  /// `work` returns whether the batch closes a window. The little that is left of a scan that was
  /// made ahead counts as the engine's own time.
  void scan(Slot& slot, bool was_made_ahead, auto work) {
    scanned_ = &slot.path;
    if (was_made_ahead && !work()) return;
    if (!was_made_ahead) {
      note_batch(slot);
      call(*ingress_, slot.path, slot.size(), work);
      slot.path.calls.push_back(ingress_->last);
    }
    const std::scoped_lock lock(lock_);
    last_scanned_ = slot.path;
  }

  void scan_ahead(Slot& slot, RowBuffer* records, auto work) {
    note_batch(slot);
    call_on_any_thread(*prepare_, slot.path, false, [&] {
      work();
      return records != nullptr ? slot.size() : 0;
    });
    if (records != nullptr) records->path_ = slot.path;
  }

  void prepare(const Slot& slot, std::size_t items, RowBuffer& records, auto work) {
    note_batch(slot);
    records.path_ = slot.path;
    call_on_any_thread(*prepare_, records.path_, false, [&] {
      work();
      return items;
    });
  }

  void format(const SortedShare& share, bool serial, FormattedResults& out, auto work) {
    out.path = path_of(**std::ranges::max_element(
        share.buffers, {}, [](const RowBuffer* each) { return each->path_.ready(); }));
    call_on_any_thread(format_stage(), out.path, serial, [&] {
      work();
      std::size_t results = 0;
      for (const auto& window : out.windows) results += window.results;
      return results;
    });
  }

  void fold(Replica& replica, const RowBuffer& in, std::size_t rows, RowBuffer& out, auto work) {
    call(replica, in.path_, rows, work);
    out.path_ = in.path_;
    out.path_.calls.push_back(replica.last);
  }

  /// The results follow from the replica's last fold only if that fold was into the same buffer.
  void close(Replica& replica, RowBuffer& out, auto work) {
    if (out.path_.ready() != replica.last.end) out.path_ = {};
    begin(replica, out.path_);
    work();
    end(replica, nullptr, 0, out.path_.batch, context_->now());
    out.path_.measured = replica.measured;
    out.path_.calls.push_back(replica.last);
  }

  /// `in` and `made` are null for a call that takes no rows, and for one that can make none.
  void transform(Stage& stage, const RowBuffer* in, Call* made, bool serial, auto work) {
    Replica& replica = borrow(stage);
    CallPath path = in != nullptr ? path_of(*in) : CallPath{};
    const std::size_t earlier = made != nullptr ? made->out.size() : 0;
    call(replica, path, in != nullptr ? in->headers().size() : 0, work);
    if (serial && replica.measured) replica.times.serial += replica.last.end - replica.last.start;
    path.measured = replica.measured;
    path.calls.push_back(replica.last);
    const std::scoped_lock lock(lock_);
    for (std::size_t i = earlier; made != nullptr && i < made->out.size(); ++i)
      made->out[i].rows->path_ = path;
    stage.idle.push_back(&replica);
  }

  /// `write` returns the time at which it recorded the results. `window_ends` has the end of the
  /// first window of each run.
  void emit(const CallPath& path, std::size_t results, std::span<const ResultRun> runs,
            std::span<const Time> window_ends, auto write) {
    sink_.stage = static_cast<std::uint32_t>(stages_.size() + 1);
    begin(sink_, path);
    const Nanos recorded = write();
    end(sink_, &path, results, path.batch, recorded);
    // The runs share their last calls, so only the first, which is the oldest, can be a slow batch.
    bool is_first = true;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].stamp.measured)
        add_results(runs[i], window_ends[i], path, std::exchange(is_first, false));
    }
  }

  CallPath path_of(const RowBuffer& rows);

  /// Notes that the batch that was scanned last has ended an epoch.
  void note_watermark(Time watermark);
  void forget_to(Time watermark);

  /// Adds the query's stages to a summary that has only the source.
  void complete(Summary& summary) const;

 private:
  class Part;

  void note_batch(const Slot& slot) noexcept {
    if (slot.measured() && !past_warmup_.load(std::memory_order_relaxed))
      past_warmup_.store(true, std::memory_order_relaxed);
  }
  /// A call is measured if the calls `before` it were or, with none, if the warm-up is over.
  void begin(Replica& replica, const CallPath& before) noexcept;
  void end(Replica& replica, const CallPath* before, std::size_t items, std::uint64_t batch,
           Nanos time);
  void call(Replica& replica, const CallPath& before, std::size_t items, auto work) {
    begin(replica, before);
    work();
    end(replica, &before, items, before.batch, context_->now());
  }
  /// Adds the call to `path`. `work` returns the number of items that it has handled.
  void call_on_any_thread(Stage& stage, CallPath& path, bool serial, auto work) {
    Replica& replica = borrow(stage);
    begin(replica, path);
    const std::size_t items = work();
    end(replica, &path, items, path.batch, context_->now());
    if (serial && replica.measured) replica.times.serial += replica.last.end - replica.last.start;
    path.calls.push_back(replica.last);
    const std::scoped_lock lock(lock_);
    stage.idle.push_back(&replica);
  }
  Stage& stage_named(const std::string& name, StageKind kind);
  Stage& format_stage();
  static Replica& add_replica(Stage& stage);
  Replica& borrow(Stage& stage);
  void add_results(const ResultRun& run, Time window_end, const CallPath& path, bool may_be_slow);

  Context* context_;
  Timeline* timeline_;
  std::size_t nthreads_;
  std::atomic<bool> past_warmup_;  // An item past the warm-up has been scanned or prepared.
  std::deque<Stage> stages_;       // The first stands for the source. The sink is not among them.
  std::vector<std::unique_ptr<PartTimer>> parts_;
  Replica* ingress_ = nullptr;
  Stage* prepare_ = nullptr;
  Stage format_;  // It comes after all of `stages_`, and the sink comes after it.

  // This is the path of the batch that was scanned last, which is valid until the batch is retired.
  alignas(threading::kCacheLine) const CallPath* scanned_ = nullptr;

  // This guards the idle replicas, the next two members, and the paths of rows that transforms
  // share.
  alignas(threading::kCacheLine) SpinLock lock_;
  CallPath last_scanned_;
  std::map<Time, CallPath> epoch_ends_;  // Each is the path of the batch that made the watermark.

  // The thread that emits results uses these members.
  alignas(threading::kCacheLine) Replica sink_;
  ResponseSplits splits_;
  CallPath whole_path_;
};

}  // namespace spb::detail

// A pool of evaluators over the containers. One lock covers the containers and the dispatcher, and
// no transform runs under that lock. An evaluator with nothing else to do reads the stream.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "engines/channels/graph.hpp"
#include "engines/epochs/dispatcher.hpp"
#include "engines/epochs/ingress.hpp"
#include "engines/epochs/plan.hpp"
#include "engines/epochs/timed_mutex.hpp"
#include "engines/epochs/topology.hpp"

namespace spb::ppis::epochs {

class Engine {
 public:
  explicit Engine(QueryStream& stream)
      : stream_(&stream),
        settings_(&stream.input().settings()),
        policy_{.priority = settings_->params.flag("priority"),
                .in_order = settings_->params.flag("in_order")},
        epoch_records_(static_cast<std::uint64_t>(settings_->params.integer("epoch_records"))),
        topology_(static_cast<std::size_t>(settings_->params.integer("numa_nodes"))),
        plan_(stream, settings_->nthreads),
        mutex_(stream.make_timer("Lock", true)),
        containers_(plan_.steps, topology_.nodes()),
        dispatcher_(containers_, policy_, plan_.serial),
        ingress_(containers_, plan_.inputs, epoch_records_, stream.windows().lateness,
                 stream.pipeline().empty() && !stream.windows().by_count
                     ? kMaxSlides * stream.windows().slide
                     : kEndOfTime) {}

  void run() {
    Graph<bool> pool(WaitPolicy::block);
    for (std::size_t index = 0; index < settings_->nthreads; ++index)
      pool.add("", [this, index](auto&) { evaluate(index); });
    pool.run([this](std::size_t index) { stream_->input().pin(index); });
    stream_->end();
    Stream& input = stream_->input();
    if (ingress_.epochs() == plan_.inputs && ingress_.items() != 0 && input.frequency() &&
        !stream_->windows().by_count) {
      input.warn("no_watermark",
                 "The whole run was one epoch, so every result waited for its end. Lower -param "
                 "epoch_records.");
    }
    input.note("epochs", static_cast<double>(ingress_.epochs()));
    input.note("containers", static_cast<double>(containers_.counts().made));
    input.note("cancelled_containers", static_cast<double>(containers_.counts().cancelled));
    input.note("bundles", static_cast<double>(dispatcher_.counts().bundles));
    input.note("remote_bundles", static_cast<double>(dispatcher_.counts().remote_bundles));
  }

 private:
  // The ingress waits once it is this many records, or one epoch if that is more, ahead of the
  // oldest ended epoch that is still being processed.
  static constexpr std::uint64_t kMinLead = 1'000'000;
  static constexpr Time kMaxSlides = 1000;  // An epoch of a query spans at most this many slides.
  static constexpr std::int64_t kSpinNs = 50'000;

  struct Evaluator {
    EvaluatorPosition position;
    Call call;
    std::vector<BatchHandle> to_retire;
    Transform::Closing closing{.watermark = 0};
    BatchHandle batch;
    std::span<const TimeScan::Advance> advances;
  };

  void evaluate(std::size_t index) noexcept {
    Evaluator self;
    self.call.evaluator = index;
    self.position.stage = plan_.steps.size();
    std::unique_lock lock(mutex_);
    while (!(ended_ && containers_.empty())) {
      Job job = dispatcher_.take(self.position, may_ingest());
      if (job.kind == Job::Kind::none) {
        wait(self, lock);
        continue;
      }
      reading_ = reading_ || job.kind == Job::Kind::ingress;
      ++busy_;
      if (idle_ != 0 && (may_ingest() || dispatcher_.has_work())) changed_.increment();
      lock.unlock();
      retire(self);
      self.position.node = topology_.node_of(index);
      work(self, job);
      lock.lock();
      --busy_;
      finish(self, job);
    }
    changed_.increment();
    lock.unlock();
    retire(self);
  }

  void retire(Evaluator& self) {
    for (const BatchHandle batch : self.to_retire) stream_->retire(batch);
    self.to_retire.clear();
  }

  /// Waits for work. The evaluator spins briefly first, because another evaluator's read usually
  /// ends sooner than this one could sleep and wake.
  void wait(Evaluator& self, std::unique_lock<TimedMutex>& lock) {
    const std::uint32_t seen = changed_.load();
    const bool spins = settings_->nthreads <= settings_->cores;
    ++idle_;
    lock.unlock();
    retire(self);
    for (const std::int64_t until = steady_ns() + kSpinNs;
         spins && changed_.load() == seen && steady_ns() < until;)
      threading::cpu_relax();
    changed_.sleep_while(seen);
    lock.lock();
    --idle_;
  }

  /// Returns whether an evaluator may read the stream. With no other work in progress it always
  /// may, so no limit can stall the run.
  bool may_ingest() {
    if (reading_ || ended_) return false;
    std::uint64_t oldest = ingress_.items();
    for (const Stage& stage : containers_.stages()) {
      for (const Stage::Input& input : stage.inputs) {
        if (!input.ordered.empty()) oldest = std::min(oldest, input.ordered.front()->end_item);
      }
    }
    const bool has_space =
        policy_.in_order || batch_refs_.size() - free_batch_refs_.size() <
                                settings_->queue.value_or(1) * settings_->nthreads;
    if (has_space && !ingress_.is_far_past(oldest) &&
        ingress_.items() - oldest < std::max(epoch_records_, kMinLead))
      return true;
    return busy_ == 0 && !dispatcher_.has_work();
  }

  void work(Evaluator& self, Job& job) noexcept {
    Transform* transform = plan_.steps[job.stage].transform;
    Call& call = self.call;
    call.cause =
        job.work_item.batch_ref != nullptr ? job.work_item.batch_ref->batch : BatchHandle();
    call.input = job.container != nullptr ? job.container->input : 0;
    self.closing = {.watermark = job.watermark};
    try {
      if (job.kind == Job::Kind::ingress) {
        self.batch = stream_->input().next();
        if (self.batch) self.advances = stream_->scan(*self.batch);
        // Once no item is due, the evaluator has drained the ingress. It moves on, so that it does
        // not sleep there while work waits.
        if (!policy_.priority && stream_->input().until_due_s() > 0) self.position.stage = 0;
      } else if (job.kind == Job::Kind::task) {
        transform->close(job.task, job.watermark, call);
      } else if (job.kind == Job::Kind::watermark) {
        if (transform != nullptr)
          self.closing = transform->begin_step(job.watermark, most_results_);
      } else if (transform != nullptr) {
        transform->process(job.work_item.bundle, call);
        job.work_item.bundle = {};
      } else {
        call.out.push_back({.rows = spare_buffer(self), .present = {}});
        stream_->prepare(*call.cause, job.work_item.slice, *call.out.back().rows);
      }
    } catch (...) {
      stream_->input().fail_with(std::current_exception());
    }
  }

  /// Returns a recycled row buffer. The last owner's deleter gives the buffer back under a lock,
  /// which orders that owner's reads before the next use.
  std::shared_ptr<RowBuffer> spare_buffer(Evaluator& self) {
    Spares& spares = spares_[self.call.evaluator];
    std::unique_lock lock(spares.mutex);
    if (spares.buffers.empty())
      spares.buffers.push_back(stream_->make_row_buffer(RowBuffer::Kind::records));
    RowBuffer* buffer = spares.buffers.back().release();
    spares.buffers.pop_back();
    lock.unlock();
    buffer->clear(~std::size_t{0});
    return {buffer, [&spares](RowBuffer* used) {
              const std::scoped_lock relock(spares.mutex);
              spares.buffers.emplace_back(used);
            }};
  }

  void finish(Evaluator& self, const Job& job) {
    for (Bundle& bundle : self.call.out) {
      containers_.pass_down(*job.container,
                            {.bundle = std::move(bundle),
                             .slice = {},
                             .batch_ref = job.work_item.batch_ref,
                             .sequence = job.work_item.sequence},
                            self.position.node);
    }
    self.call.out.clear();
    if (job.kind == Job::Kind::ingress) {
      ingest(self);
    } else if (job.kind == Job::Kind::bundle) {
      dispatcher_.finish_bundle(job);
      if (job.work_item.batch_ref != nullptr) drop_reference(self, *job.work_item.batch_ref);
    } else if (job.kind == Job::Kind::task) {
      dispatcher_.finish_task(job);
    } else {
      if (job.stage + 1 == plan_.steps.size()) predict_output(job.watermark);
      dispatcher_.finish_watermark(job, self.closing);
    }
  }

  void ingest(Evaluator& self) {
    reading_ = false;
    if (!self.batch) {
      ended_ = true;
      ingress_.end();
      return;
    }
    if (free_batch_refs_.empty()) free_batch_refs_.push_back(&batch_refs_.emplace_back());
    BatchReference& batch_ref = *free_batch_refs_.back() = {.batch = self.batch, .references = 1};
    free_batch_refs_.pop_back();
    ingress_.add(batch_ref, self.advances, self.position.node,
                 [this](Time watermark) { stream_->note_watermark(watermark); });
    drop_reference(self, batch_ref);
  }

  void drop_reference(Evaluator& self, BatchReference& batch_ref) {
    if (--batch_ref.references != 0) return;
    self.to_retire.push_back(batch_ref.batch);
    free_batch_refs_.push_back(&batch_ref);
  }

  /// Predicts the next output as the next end of any window. With no windows, the prediction is one
  /// step further on, by the distance between the last two outputs.
  void predict_output(Time at_sink) {
    Time moment = kEndOfTime;
    for (std::size_t step = plan_.inputs; step < plan_.steps.size() && at_sink != kEndOfTime;
         ++step) {
      const Time joint = containers_.stages()[step].joint;
      if (joint > -kMaxTime && joint < kMaxTime)
        moment = std::min(moment, plan_.steps[step].transform->next_window_end(joint));
    }
    const Time before = std::exchange(last_output_, at_sink);
    if (moment == kEndOfTime && at_sink < kMaxTime && before > -kMaxTime)
      moment = at_sink + std::min(at_sink - before, Windows::kLongest);
    dispatcher_.expect_output_at(moment);
  }

  struct alignas(threading::kCacheLine) Spares {
    std::mutex mutex;
    std::vector<std::unique_ptr<RowBuffer>>
        buffers;  // One evaluator made all of these, so they are on its NUMA node.
  };

  QueryStream* stream_;
  const Settings* settings_;
  Policy policy_;
  std::uint64_t epoch_records_;
  std::size_t most_results_ = results_at_once(settings_->params);
  NumaTopology topology_;
  std::vector<Spares> spares_ = std::vector<Spares>(settings_->nthreads);
  Plan plan_;

  alignas(threading::kCacheLine) TimedMutex mutex_;
  Containers containers_;
  Dispatcher dispatcher_;
  Ingress ingress_;
  std::deque<BatchReference> batch_refs_;
  std::vector<BatchReference*> free_batch_refs_;
  std::size_t busy_ = 0;
  std::size_t idle_ = 0;
  bool reading_ = false;
  bool ended_ = false;
  Time last_output_ = kStartOfTime;
  alignas(threading::kCacheLine) threading::FutexCounter changed_;
};

}  // namespace spb::ppis::epochs

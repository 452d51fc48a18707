// A pool of evaluators over the containers. One lock covers the containers and the dispatcher, and
// no transform runs under that lock. An evaluator with nothing else to do reads a batch, and then
// scans and prepares it while the next evaluator reads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engines/channels/graph.hpp"
#include "engines/epochs/admission.hpp"
#include "engines/epochs/dispatcher.hpp"
#include "engines/epochs/idle_evaluators.hpp"
#include "engines/epochs/plan.hpp"
#include "engines/epochs/spare_buffers.hpp"
#include "engines/epochs/timed_mutex.hpp"
#include "spbench/numa.hpp"

namespace spb::ppis::epochs {

class Engine {
 public:
  explicit Engine(QueryStream& stream)
      : stream_(&stream),
        settings_(&stream.input().settings()),
        policy_{.priority = settings_->params.flag("priority"),
                .in_order = settings_->params.flag("in_order")},
        simulated_nodes_(static_cast<std::size_t>(settings_->params.integer("numa_nodes"))),
        plan_(stream, settings_->nthreads),
        mutex_(stream.make_timer("Lock", true)),
        containers_(plan_.steps, simulated_nodes_ != 0 ? simulated_nodes_ : nodes_.size()),
        dispatcher_(containers_, policy_, plan_.serial),
        admission_(stream, containers_, plan_.inputs, policy_.in_order),
        idle_(settings_->nthreads) {}

  void run() {
    Graph<bool> pool(WaitPolicy::block);
    for (std::size_t index = 0; index < settings_->nthreads; ++index)
      pool.add("", [this, index](auto&) { evaluate(index); });
    pool.run([this](std::size_t index) { stream_->input().pin(index); });
    stream_->end();
    Stream& input = stream_->input();
    const Ingress& ingress = admission_.ingress();
    if (ingress.epochs() == plan_.inputs && ingress.items() != 0 && input.frequency() &&
        !stream_->windows().by_count) {
      input.warn("no_watermark",
                 "The whole run was one epoch, so every result waited for its end. Lower -param "
                 "epoch_records.");
    }
    input.note("epochs", static_cast<double>(ingress.epochs()));
    input.note("containers", static_cast<double>(containers_.counts().made));
    input.note("cancelled_containers", static_cast<double>(containers_.counts().cancelled));
    input.note("bundles", static_cast<double>(dispatcher_.counts().bundles));
    input.note("remote_bundles", static_cast<double>(dispatcher_.counts().remote_bundles));
  }

 private:
  using Lock = std::unique_lock<TimedMutex>;

  struct Evaluator {
    EvaluatorPosition position;
    Call call;
    std::vector<BatchHandle> to_retire;
    Transform::Closing closing{.watermark = 0};
    bool may_read = false;  // The admission has room for one batch of this evaluator's.
    std::optional<ReadBatch> read;
  };

  void evaluate(std::size_t index) noexcept {
    Evaluator self;
    self.call.evaluator = self.position.evaluator = index;
    self.position.stage = plan_.steps.size();
    Lock lock(mutex_);
    while (!(admission_.has_ended() && containers_.empty())) {
      Job job = dispatcher_.take(self.position, may_ingest());
      if (job.kind == Job::Kind::none) {
        wait(self, lock);
        continue;
      }
      if (job.kind == Job::Kind::ingress && !take_source()) continue;
      self.may_read = job.kind == Job::Kind::ingress || reads_after(job);
      if (self.may_read) admission_.reserve();
      ++busy_;
      unlock_and_wake(lock, job.kind == Job::Kind::task ? 2 : 1);
      retire(self);
      self.position.node = simulated_nodes_ != 0 ? index % simulated_nodes_ : nodes_.current();
      work(self, job);
      lock.lock();
      --busy_;
      finish(self, job);
    }
    IdleEvaluators::Waiter* next = idle_.take();
    lock.unlock();
    if (next != nullptr) next->wake();
    retire(self);
  }

  /// Each evaluator that is woken wakes others in turn, for as long as there is work for them.
  void unlock_and_wake(Lock& lock, std::size_t most) {
    std::array<IdleEvaluators::Waiter*, 2> woken{};
    if (idle_.any() && (may_ingest() || dispatcher_.has_work()))
      std::ranges::generate(std::span(woken).first(most), [this] { return idle_.take(); });
    lock.unlock();
    for (IdleEvaluators::Waiter* each : woken) {
      if (each != nullptr) each->wake();
    }
  }

  void retire(Evaluator& self) {
    for (const BatchHandle batch : self.to_retire) stream_->retire(batch);
    self.to_retire.clear();
  }

  void wait(Evaluator& self, Lock& lock) {
    IdleEvaluators::Waiter& waiter = idle_.add(self.call.evaluator);
    // The source is given up without the lock, by an evaluator that may not have seen this one yet.
    if (may_ingest()) {
      idle_.take();
      return;
    }
    lock.unlock();
    retire(self);
    waiter.wait(settings_->nthreads <= settings_->cores);
    lock.lock();
  }

  /// With no other work in progress, an evaluator always may read, so no limit can stall the run.
  bool may_ingest() {
    return !reading_.load() && (admission_.has_room() || (busy_ == 0 && !dispatcher_.has_work()));
  }
  bool take_source() noexcept { return !reading_.load() && !reading_.exchange(true); }

  /// Where the source never waits, an evaluator that has used up a bundle reads the next batch
  /// before it reports that. A batch of a query then takes the lock only once.
  bool reads_after(const Job& job) {
    return never_waits_ && job.kind == Job::Kind::bundle && job.work_item.batch_ref != nullptr &&
           job.stage >= plan_.inputs && job.stage != plan_.serial &&
           containers_.waiting() < settings_->nthreads && !dispatcher_.is_closing() &&
           admission_.has_room();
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
        read(self);
      } else if (job.kind == Job::Kind::task) {
        transform->close(job.task, job.watermark, call);
      } else if (job.kind == Job::Kind::watermark) {
        if (transform != nullptr)
          self.closing = transform->begin_step(job.watermark, most_results_);
      } else if (transform != nullptr) {
        transform->process(job.work_item.bundle, call);
        job.work_item.bundle = {};
        if (self.may_read && call.out.empty() && take_source()) read(self);
      } else {
        call.out.push_back({.rows = spares_[call.evaluator].take(*stream_), .present = {}});
        stream_->prepare(*call.cause, job.work_item.slice, *call.out.back().rows);
      }
    } catch (...) {
      stream_->input().fail_with(std::current_exception());
    }
  }

  /// The evaluator must have taken the source. It never gives up a source that has ended.
  void read(Evaluator& self) {
    ReadBatch& got = self.read.emplace(
        ReadBatch{.batch = stream_->input().next(), .rows = {}, .reader = self.position});
    if (!got.batch) return;
    // Once no item is due, the evaluator has drained the ingress. It moves on, so that it does not
    // sleep there while work waits.
    if (!policy_.priority && (stream_->is_live() || stream_->input().until_due_s() > 0))
      self.position.stage = 0;
    reading_.store(false);
    if (idle_.any()) {
      Lock lock(mutex_);
      unlock_and_wake(lock, 1);
    }
    if (plan_.inputs == 1 && !policy_.in_order)
      got.rows = spares_[self.call.evaluator].take(*stream_);
    stream_->scan_ahead(*got.batch, got.rows.get());
  }

  void finish(Evaluator& self, const Job& job) {
    for (Bundle& bundle : self.call.out) {
      containers_.pass_down(*job.container,
                            {.bundle = std::move(bundle),
                             .slice = {},
                             .batch_ref = job.work_item.batch_ref,
                             .sequence = job.work_item.sequence,
                             .maker = self.call.evaluator},
                            self.position.node);
    }
    self.call.out.clear();
    if (job.kind == Job::Kind::bundle) {
      dispatcher_.finish_bundle(job);
      if (job.work_item.batch_ref != nullptr)
        admission_.drop_reference(*job.work_item.batch_ref, self.to_retire);
    } else if (job.kind == Job::Kind::task) {
      dispatcher_.finish_task(job);
    } else if (job.kind == Job::Kind::watermark) {
      if (job.stage + 1 == plan_.steps.size()) predict_output(job.watermark);
      dispatcher_.finish_watermark(job, self.closing);
    }
    if (self.may_read) admission_.add(std::exchange(self.read, {}), self.to_retire);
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

  QueryStream* stream_;
  const Settings* settings_;
  Policy policy_;
  bool never_waits_ =
      policy_.priority && !policy_.in_order && !stream_->is_live() && !stream_->input().frequency();
  std::size_t most_results_ = results_at_once(settings_->params);
  NumaNodes nodes_;
  std::size_t
      simulated_nodes_;  // Evaluators are assigned to this many nodes in turn, unless it is 0.
  std::vector<SpareBuffers> spares_ = std::vector<SpareBuffers>(settings_->nthreads);
  Plan plan_;

  alignas(threading::kCacheLine) TimedMutex mutex_;
  std::size_t busy_ = 0;
  Containers containers_;
  Dispatcher dispatcher_;
  Admission admission_;
  IdleEvaluators idle_;
  Time last_output_ = kStartOfTime;
  alignas(threading::kCacheLine) std::atomic<bool> reading_{false};
};

}  // namespace spb::ppis::epochs

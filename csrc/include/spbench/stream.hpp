// What a PPI drives. Only the harness implements these classes, so later versions can add to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spbench/batch.hpp"
#include "spbench/control.hpp"
#include "spbench/errors.hpp"
#include "spbench/operator.hpp"
#include "spbench/params.hpp"

namespace spb {

/// One instance of an operator. Call it from one thread at a time.
class Replica : public Interface {
 public:
  virtual void operator()(Batch& batch) noexcept = 0;
};

/// One instance of a keyed operator, with its share of the keys. Call it from one thread at a time.
class Part : public Interface {
 public:
  /// Returns true for the call that completes the batch. That caller must pass the batch on.
  [[nodiscard]] virtual bool operator()(Batch& batch) noexcept = 0;
};

/// The instances of one operator, which the stream owns.
class ReplicaSet : public Interface {
 public:
  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual OperatorKind kind() const = 0;
  virtual Replica& at(std::size_t index) = 0;
  [[nodiscard]] virtual bool divisible() const = 0;
  virtual Part& part(std::size_t index) = 0;
  virtual std::span<const std::uint32_t> split(Batch& batch) noexcept = 0;
};

/// An operator of the application, as a PPI sees it. It is cheap to copy.
class OperatorHandle {
 public:
  explicit OperatorHandle(ReplicaSet& set) : set_(&set), first_(&set.at(0)) {}

  [[nodiscard]] const std::string& name() const { return set_->name(); }
  [[nodiscard]] OperatorKind kind() const { return set_->kind(); }
  /// Returns whether whole batches may go to any replica. If not, give the batches to replica 0, in
  /// stream order.
  [[nodiscard]] bool replicable() const { return kind() == OperatorKind::stateless; }
  /// Makes the replica on first use. Call this before the first Stream::next, or making the replica
  /// is measured.
  [[nodiscard]] Replica& replica(std::size_t index) const { return set_->at(index); }
  /// Calls replica 0.
  void operator()(Batch& batch) const noexcept { (*first_)(batch); }

  /// Returns whether the operator is keyed, and may be run as Settings::workers_of() parts in
  /// place of replica 0.
  [[nodiscard]] bool divisible() const { return set_->divisible(); }
  /// Makes the part on first use, as replica() does.
  [[nodiscard]] Part& part(std::size_t index) const { return set_->part(index); }
  /// Returns the parts that have items in the batch, each of which must be given the batch. Call
  /// this in stream order, and give each part its batches in that order.
  [[nodiscard]] std::span<const std::uint32_t> split(Batch& batch) const noexcept {
    return set_->split(batch);
  }

 private:
  ReplicaSet* set_;
  Replica* first_;
};

enum class WaitPolicy : std::uint8_t {
  block,      ///< Sleep at once, until woken.
  spin,       ///< Never sleep.
  backoff2,   ///< Poll 256 times, and then once a millisecond.
  backoff3,   ///< Poll 64 times, then 256 times with 50 us between, and then once a millisecond.
  automatic,  ///< Let the PPI switch between `block` and `spin`. This is `-wait auto`.
};

/// Totals since the start of the run.
struct Usage {
  double cpu_s = 0;                ///< The CPU time of the process and its children.
  std::optional<double> energy_j;  ///< The machine's energy, if its counters can be read.
  double waited_s = 0;             ///< The time that this stream's source waited for arrivals.
};

/// The flags that a PPI must honour itself. The PPI's registry entry says which of them it does.
struct Settings {
  std::size_t nthreads = 1;          ///< This is 1 when the PPI has nothing to replicate or divide.
  std::optional<std::size_t> queue;  ///< The value of `-queue`, or else the registry's default.
  WaitPolicy wait = WaitPolicy::block;
  Params params;
  std::vector<std::string> user_args;  ///< The values of `-user-arg`.
  /// The number of CPUs that the run may keep busy, by its affinity and its quota.
  std::size_t cores = 1;
  std::string cache_folder;  ///< This is like Setup::cache_folder, for this build of the PPI.
  /// This is like `cores`, but counts the hardware threads of one core only once.
  std::size_t physical_cores = 1;
  /// The value of `-workers`: the operators that have a number of workers of their own.
  std::map<std::string, std::size_t> workers{};  // NOLINT(readability-redundant-member-init)

  /// Returns how many workers an operator that is replicated or divided should have. Under
  /// `-workers`, a run fails unless the PPI makes just that many replicas or parts.
  [[nodiscard]] std::size_t workers_of(const std::string& name) const {
    const auto own = workers.find(name);
    return own != workers.end() ? own->second : nthreads;
  }
};

/// What Stream::next_with_idle_callback calls in place of waiting.
using IdleCallback = std::function<bool(double seconds)>;
using Meanwhile = IdleCallback;  ///< The name in the first release.

/// A paced, batched and measured stream. A PPI takes each batch from next(), passes it through
/// every operator in turn, and gives it to finish(). The harness checks that it did.
///
/// None of those three calls throws. When the application does, the harness keeps the error, skips
/// all further work and ends the stream. A PPI therefore drains a failed run as it does a good one.
class Stream : public Control {
 public:
  /// Waits for the next batch, and reads it. Returns the empty handle at the end, and from then on.
  /// The first call starts the clock. Any thread may call it, and several at once get disjoint
  /// items.
  virtual BatchHandle next() noexcept = 0;
  [[nodiscard]] virtual std::span<const OperatorHandle> operators() const noexcept = 0;
  /// Runs the sink, records the batch and recycles it. Any thread may call it.
  virtual void finish(BatchHandle batch) noexcept = 0;

  /// Whether finish() must get the batches one after another, by their sequence numbers.
  [[nodiscard]] virtual bool ordered() const noexcept = 0;
  [[nodiscard]] virtual const Settings& settings() const noexcept = 0;
  /// Call once on each of the pipeline's threads. With `-pin`, it binds the thread to a CPU. The
  /// lowest indices get a core each, so give those to the workers, and the next to the sink and the
  /// source.
  virtual void pin(std::size_t index) noexcept = 0;
  /// Declares that this thread drives the stream from now on, while the thread that the PPI was
  /// called on only waits. Call this before the first next(), so that the waiting thread is not
  /// counted as a worker.
  void mark_driver_thread() { take_over(); }
  /// Fails the run, for an error of the PPI's own on a thread that cannot throw.
  virtual void fail(const std::string& message) noexcept = 0;
  /// Fails the run as if the PPI had thrown `error`, which may be an InputError or a WrongOutput.
  virtual void fail_with(std::exception_ptr error) noexcept = 0;
  /// Declares that this thread only monitors the pipeline, and lives as long as the pipeline does.
  /// `threads_seen` then leaves the thread out. Its CPU time still counts.
  void mark_monitor_thread() noexcept { stand_aside(); }

  /// Works like next(), for a thread that is also the sink. In place of waiting for an arrival,
  /// this calls `on_idle` with the seconds that are left. `on_idle` may finish batches, and must
  /// return within that time. It returns true to be called again, or false if it has nothing more
  /// to wait for.
  BatchHandle next_with_idle_callback(const IdleCallback& on_idle) noexcept {
    return next_attending(on_idle);
  }
  /// How long next() would now wait for its first item.
  [[nodiscard]] virtual double until_due_s() = 0;
  /// Returns the totals so far. This makes a system call for each thread.
  [[nodiscard]] virtual Usage usage() = 0;

  /// These three calls store something with the run: a warning with a stable code, a figure of the
  /// PPI's own, and a change in how one of the PPI's queues waits.
  virtual void warn(const std::string& code, const std::string& message) = 0;
  virtual void note(const std::string& name, double value) = 0;
  virtual void note_switch(const std::string& queue, WaitPolicy policy,
                           const std::string& reason) = 0;

  /// Whether the input starts again at its end, as it does under `-items` and `-duration`.
  [[nodiscard]] virtual bool loops() const noexcept = 0;
  /// Returns the name of the stream's source in a run with several sources, and otherwise an empty
  /// string.
  [[nodiscard]] virtual const std::string& name() const noexcept = 0;

  // The first release's names of mark_driver_thread(), mark_monitor_thread() and
  // next_with_idle_callback(). A subclass overrides these.
  virtual void take_over() = 0;
  virtual void stand_aside() noexcept = 0;
  virtual BatchHandle next_attending(const IdleCallback& on_idle) noexcept = 0;
};

}  // namespace spb

// Between the harness and a PPI whose workers are other processes, called ranks. The PPI carries
// messages, and only the harness knows what is in them.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "spbench/stream.hpp"

namespace spb::detail {

using Message = std::vector<char>;
inline constexpr std::size_t kMaxMessageBytes = std::numeric_limits<int>::max();  // MPI's count

/// The operators from `first` up to `end`, which a worker applies in one go.
struct OperatorRange {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The harness on rank 0, beside its stream. For one thread. What goes wrong halts the run.
class RankCoordinator : public Interface {
 public:
  [[nodiscard]] virtual bool halted() const noexcept = 0;
  virtual void read_ready_message(std::size_t rank, std::span<const char> ready) noexcept = 0;
  virtual void make_request(const Batch& batch, OperatorRange range, Message& request) noexcept = 0;
  virtual void read_reply(std::size_t rank, Batch& batch, OperatorRange range,
                          std::span<const char> reply) noexcept = 0;
  /// `asked_s` and `answered_s` are the stream's times around the worker's RankWorker::write_time.
  virtual void read_time(std::size_t rank, double asked_s, double answered_s,
                         std::span<const char> time) noexcept = 0;
  virtual void read_report(std::size_t rank, std::span<const char> report) noexcept = 0;
};

/// The harness on any other rank. What goes wrong is in the message, for rank 0 to report.
class RankWorker : public Interface {
 public:
  /// Sets the application up.
  virtual void set_up(Message& ready) = 0;
  virtual void process(std::span<const char> request, Message& reply) = 0;
  /// Call often while waiting, so that CPU time is put down to when it was used.
  virtual void idle() = 0;
  virtual void write_time(Message& time) = 0;
  /// What this rank has used.
  virtual void write_report(Message& report) = 0;
};

/// This process's place among the ranks. All calls come from the thread that made it.
class RankGroup : public Interface {
 public:
  [[nodiscard]] virtual std::size_t rank() const noexcept = 0;
  [[nodiscard]] virtual std::size_t size() const noexcept = 0;
  /// On rank 0: drives the stream to its end. If the run has halted, the other ranks are left as
  /// they are, for the launcher to end once this process has exited.
  virtual void coordinate(Stream& stream, RankCoordinator& coordinator) = 0;
  /// On the others: returns after a run that has not halted.
  virtual void serve(RankWorker& worker, const Settings& settings) = 0;
  /// Waits for all ranks, after such a run.
  virtual void leave() = 0;
};

/// Such a PPI exports this as `spb_join_ranks`, in place of SPB_PPI.
using JoinRanks = RankGroup*();

}  // namespace spb::detail

// The interface between the harness and a PPI whose workers are other processes, called ranks. The
// PPI carries messages, and only the harness knows what is in them.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "spbench/stream.hpp"

namespace spb::detail {

using Message = std::vector<char>;
// MPI counts bytes in an int.
inline constexpr std::size_t kMaxMessageBytes = std::numeric_limits<int>::max();

/// The operators from `first` up to `end`, which a worker applies in one go.
struct OperatorRange {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The harness on rank 0, which also has the stream. Only one thread may call it. Any error halts
/// the run.
class RankCoordinator : public Interface {
 public:
  [[nodiscard]] virtual bool halted() const noexcept = 0;
  virtual void read_ready_message(std::size_t rank, std::span<const char> ready) noexcept = 0;
  virtual void make_request(const Batch& batch, OperatorRange range, Message& request) noexcept = 0;
  virtual void read_reply(std::size_t rank, Batch& batch, OperatorRange range,
                          std::span<const char> reply) noexcept = 0;
  /// `asked_s` and `answered_s` are the stream's times before and after the worker's
  /// RankWorker::write_time.
  virtual void read_time(std::size_t rank, double asked_s, double answered_s,
                         std::span<const char> time) noexcept = 0;
  virtual void read_report(std::size_t rank, std::span<const char> report) noexcept = 0;
};

/// The harness on every other rank. Any error goes into the next message, for rank 0 to report.
class RankWorker : public Interface {
 public:
  /// Sets the application up, and writes the message that says that this worker is ready.
  virtual void set_up(Message& ready) = 0;
  virtual void process(std::span<const char> request, Message& reply) = 0;
  /// Call this often while waiting, so that CPU time is attributed to the moment when it was used.
  virtual void idle() = 0;
  virtual void write_time(Message& time) = 0;
  /// Writes the resources that this rank has used.
  virtual void write_report(Message& report) = 0;
};

/// This process's membership of the ranks. All calls come from the thread that made the object.
class RankGroup : public Interface {
 public:
  [[nodiscard]] virtual std::size_t rank() const noexcept = 0;
  [[nodiscard]] virtual std::size_t size() const noexcept = 0;
  /// On rank 0, drives the stream to its end. If the run has halted, the other ranks are left as
  /// they are, for the launcher to end once this process has exited.
  virtual void coordinate(Stream& stream, RankCoordinator& coordinator) = 0;
  /// On every other rank, answers rank 0. The call returns only after a run that has not halted.
  virtual void serve(RankWorker& worker, const Settings& settings) = 0;
  /// Waits for all ranks, after a run that has not halted.
  virtual void leave() = 0;
};

/// A PPI on ranks exports a function of this type as `spb_join_ranks`, in place of using SPB_PPI.
using JoinRanks = RankGroup*();

}  // namespace spb::detail

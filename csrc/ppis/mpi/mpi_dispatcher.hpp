// The thread of rank 0 that calls MPI. It gives each batch to the worker that has the fewest
// batches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "harness/ranks/rank_group.hpp"
#include "ppis/mpi/connection.hpp"
#include "ppis/mpi/local_stages.hpp"
#include "ppis/mpi/poll_backoff.hpp"

namespace spb::ppis::mpi {

class MpiDispatcher {
 public:
  MpiDispatcher(Stream& stream, detail::RankCoordinator& coordinator, std::size_t workers)
      : stream_(&stream),
        coordinator_(&coordinator),
        backoff_(stream.settings()),
        depth_(stream.settings().queue.value_or(1) + 1) {
    for (std::size_t rank = 1; rank <= workers; ++rank) workers_.emplace_back(rank);
  }

  void run() {
    for (Worker& worker : workers_)
      coordinator_->read_ready_message(worker.rank, wait_for_reply(worker));
    if (coordinator_->halted()) return;
    stream_->pin(0);
    LocalStages stages(*stream_, depth_);
    dispatch_until_closed(stages);
    for (Worker& worker : workers_) collect_report(worker);
  }

 private:
  struct SentBatch {
    BatchHandle batch;
    detail::OperatorRange range;
  };
  struct Worker {
    explicit Worker(std::size_t number) : rank(number), connection(number) {}
    std::size_t rank;
    Connection connection;
    std::deque<SentBatch> in_flight;  // These are in the order in which they will come back.
  };
  static constexpr int kClockReadings = 5;

  void dispatch_until_closed(LocalStages& stages) noexcept {
    StageQueue& outgoing = stages.outgoing();
    for (;;) {
      const std::uint32_t seen = outgoing.changes().load();
      if (outgoing.closed()) return;
      for (Worker& worker : workers_) collect(worker, stages);
      send_batches(stages);
      if (std::ranges::all_of(workers_,
                              [](const Worker& each) { return each.in_flight.empty(); })) {
        outgoing.changes().sleep_while(seen);
      } else {
        backoff_.pause(outgoing.changes(), seen);
      }
    }
  }

  /// Once the run has halted, batches drain without waiting for the workers.
  void collect(Worker& worker, LocalStages& stages) {
    for (; !worker.in_flight.empty(); worker.in_flight.pop_front()) {
      const auto [batch, range] = worker.in_flight.front();
      if (!coordinator_->halted()) {
        const auto reply = worker.connection.receive();
        if (worker.connection.started_receiving() || reply) backoff_.reset();
        if (!reply) return;
        coordinator_->read_reply(worker.rank, *batch, range, reply->bytes);
      }
      stages.pass_on({.batch = batch, .done = range.end});
    }
  }

  void send_batches(LocalStages& stages) {
    for (;;) {
      Worker& worker = *std::ranges::min_element(
          workers_, {}, [](const Worker& w) { return w.in_flight.size(); });
      if (worker.in_flight.size() == depth_ && !coordinator_->halted()) return;
      const std::optional<QueuedBatch> queued = stages.outgoing().try_take();
      if (!queued) return;
      const detail::OperatorRange range = range_from(queued->done);
      worker.in_flight.push_back({.batch = queued->batch, .range = range});
      if (!coordinator_->halted())
        coordinator_->make_request(*queued->batch, range, worker.connection.send_buffer());
      if (!coordinator_->halted()) worker.connection.send(Tag::batch);
      backoff_.reset();
    }
  }

  [[nodiscard]] detail::OperatorRange range_from(std::size_t first) const {
    const std::span<const OperatorHandle> operators = stream_->operators();
    std::size_t end = first;
    while (end < operators.size() && operators[end].replicable()) ++end;
    return {.first = first, .end = end};
  }

  /// Asks a worker for its clock and its report. The clock is needed only to find the measured span
  /// in the worker's record of CPU time.
  void collect_report(Worker& worker) {
    for (int reading = 0; reading < kClockReadings; ++reading) {
      const double asked_s = stream_->elapsed_s();
      const std::span<const char> time = request_from(worker, Tag::time);
      coordinator_->read_time(worker.rank, asked_s, stream_->elapsed_s(), time);
    }
    coordinator_->read_report(worker.rank, request_from(worker, Tag::report));
  }

  std::span<const char> request_from(Worker& worker, Tag tag) {
    if (coordinator_->halted()) return {};
    worker.connection.send_buffer().clear();
    worker.connection.send(tag);
    return wait_for_reply(worker);
  }

  /// Returns an empty span if the run halts before the reply comes.
  std::span<const char> wait_for_reply(Worker& worker) {
    for (backoff_.reset(); !coordinator_->halted(); backoff_.pause()) {
      if (!worker.connection.flushed()) continue;
      if (const auto received = worker.connection.receive()) return received->bytes;
    }
    return {};
  }

  Stream* stream_;
  detail::RankCoordinator* coordinator_;
  PollBackoff backoff_;
  std::size_t depth_;  // A worker holds the batch that it is processing, and a queue of others.
  std::vector<Worker> workers_;
};

}  // namespace spb::ppis::mpi

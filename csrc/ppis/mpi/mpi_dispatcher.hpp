// The thread of rank 0 that calls MPI. It gives each batch to the worker that has the fewest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "harness/ranks/ranks.hpp"
#include "ppis/mpi/local_stages.hpp"
#include "ppis/mpi/poll_backoff.hpp"
#include "ppis/mpi/wire.hpp"

namespace spb::mpi {

class Courier {
 public:
  Courier(Stream& stream, detail::Depot& depot, std::size_t workers)
      : stream_(&stream),
        depot_(&depot),
        patience_(stream.settings()),
        depth_(stream.settings().queue.value_or(1) + 1) {
    for (std::size_t rank = 1; rank <= workers; ++rank) workers_.emplace_back(rank);
  }

  void run() {
    for (Worker& worker : workers_) depot_->take_greeting(worker.rank, answer_of(worker));
    if (depot_->halted()) return;
    stream_->pin(0);
    Stations stations(*stream_, depth_);
    carry(stations);
    for (Worker& worker : workers_) settle_with(worker);
  }

 private:
  struct Lent {
    BatchHandle batch;
    detail::Leg leg;
  };
  struct Worker {
    explicit Worker(std::size_t number) : rank(number), wire(number) {}
    std::size_t rank;
    Wire wire;
    std::deque<Lent> lent;  // in the order in which they will come back
  };
  static constexpr int kClockReadings = 5;

  void carry(Stations& stations) noexcept {
    Tray& outgoing = stations.outgoing();
    for (;;) {
      const std::uint32_t seen = outgoing.bell().load();
      if (outgoing.closed()) return;
      for (Worker& worker : workers_) collect(worker, stations);
      hand_out(stations);
      if (std::ranges::all_of(workers_, [](const Worker& each) { return each.lent.empty(); })) {
        outgoing.bell().sleep_while(seen);
      } else {
        patience_.pause(outgoing.bell(), seen);
      }
    }
  }

  /// Once the run has halted, batches drain without waiting for the workers.
  void collect(Worker& worker, Stations& stations) {
    for (; !worker.lent.empty(); worker.lent.pop_front()) {
      const auto [batch, leg] = worker.lent.front();
      if (!depot_->halted()) {
        const auto reply = worker.wire.receive();
        if (worker.wire.stirred() || reply) patience_.reset();
        if (!reply) return;
        depot_->take_reply(worker.rank, *batch, leg, reply->bytes);
      }
      stations.pass_on({.batch = batch, .done = leg.end});
    }
  }

  void hand_out(Stations& stations) {
    for (;;) {
      Worker& worker =
          *std::ranges::min_element(workers_, {}, [](const Worker& w) { return w.lent.size(); });
      if (worker.lent.size() == depth_ && !depot_->halted()) return;
      const std::optional<Visit> visit = stations.outgoing().try_take();
      if (!visit) return;
      const detail::Leg leg = leg_from(visit->done);
      worker.lent.push_back({.batch = visit->batch, .leg = leg});
      if (!depot_->halted()) depot_->make_request(*visit->batch, leg, worker.wire.draft());
      if (!depot_->halted()) worker.wire.send(Tag::batch);
      patience_.reset();
    }
  }

  [[nodiscard]] detail::Leg leg_from(std::size_t first) const {
    const std::span<const OperatorHandle> operators = stream_->operators();
    std::size_t end = first;
    while (end < operators.size() && operators[end].replicable()) ++end;
    return {.first = first, .end = end};
  }

  /// The worker's clock is needed only to find the measured span in its record of CPU time.
  void settle_with(Worker& worker) {
    for (int reading = 0; reading < kClockReadings; ++reading) {
      const double asked_s = stream_->elapsed_s();
      const std::span<const char> time = ask(worker, Tag::time);
      depot_->take_time(worker.rank, asked_s, stream_->elapsed_s(), time);
    }
    depot_->take_account(worker.rank, ask(worker, Tag::account));
  }

  std::span<const char> ask(Worker& worker, Tag tag) {
    if (depot_->halted()) return {};
    worker.wire.draft().clear();
    worker.wire.send(tag);
    return answer_of(worker);
  }

  /// Empty if the run halts first.
  std::span<const char> answer_of(Worker& worker) {
    for (patience_.reset(); !depot_->halted(); patience_.pause()) {
      if (!worker.wire.flushed()) continue;
      if (const auto letter = worker.wire.receive()) return letter->bytes;
    }
    return {};
  }

  Stream* stream_;
  detail::Depot* depot_;
  Patience patience_;
  std::size_t depth_;  // the batch that a worker is at, and its queue
  std::vector<Worker> workers_;
};

}  // namespace spb::mpi

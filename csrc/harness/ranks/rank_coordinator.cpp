#include "harness/ranks/rank_coordinator.hpp"

#include <algorithm>
#include <utility>

namespace spb::detail {

ChainCoordinator::ChainCoordinator(ChainStream& stream, std::size_t workers)
    : stream_(&stream),
      halt_(&stream.halt()),
      serialiser_(&serialiser_of(stream.chain())),
      reports_(workers) {
  for (const auto& set : stream.replicas()) {
    if (set->kind() == OperatorKind::stateless)
      set->set_remote_replicas(stream.settings().nthreads);
  }
}

template <class Read>
void ChainCoordinator::read_message(std::size_t rank, std::span<const char> message,
                                    Read read) noexcept {
  if (halted()) return;
  try {
    Unpacker in(message);
    if (in.value<char>() == 0) {
      read(in, reports_.at(rank - 1));
      check_unpacked(in);
      return;
    }
    const auto kind = in.value<Failure::Kind>();
    std::string cause;
    in.list(cause);
    halt_->raise(kind, "on rank " + std::to_string(rank) + ", " + cause);
  } catch (...) {
    halt_->raise_current("unpacking a worker's reply");
  }
}

void ChainCoordinator::read_ready_message(std::size_t rank, std::span<const char> ready) noexcept {
  read_message(rank, ready, [this](Unpacker& in, RankReport& report) {
    in.list(report.host);
    in.list(report.cpus);
    const auto process = in.value<pid_t>();
    if (report.host != host_name()) return;
    // A rank on this machine is a part of the run, and no disturbance.
    stream_->context().process.add_peer(process);
    stream_->context().disturbance.add_cpus(report.cpus);
  });
}

void ChainCoordinator::make_request(const Batch& batch, OperatorRange range,
                                    Message& request) noexcept {
  try {
    request.clear();
    Packer out(request);
    out.value(Request{.sequence = batch.sequence(),
                      .first_item = batch.first_item(),
                      .size = batch.size(),
                      .range = range});
    serialiser_->pack(batch, range.first, out);
    check_size(request, batch);
  } catch (...) {
    halt_->raise_current("packing a batch");
  }
}

void ChainCoordinator::read_reply(std::size_t rank, Batch& batch, OperatorRange range,
                                  std::span<const char> reply) noexcept {
  read_message(rank, reply, [&](Unpacker& in, const RankReport& /*report*/) {
    serialiser_->unpack(batch, range.end, in);
    auto& slot = static_cast<Slot&>(batch);
    calls_.assign(range.end - range.first, {});
    CallStamp call{.thread = kRankThreads + static_cast<std::uint32_t>(rank)};
    if (stream_->config().time_operators) {
      // A worker's clock gives only how long its calls took. They are taken to have ended as the
      // reply came, so the messages of both ways count as a wait before the first of them.
      in.list(calls_);
      call.end = stream_->context().now();
      for (const RemoteCall& each : calls_) call.end -= each.time;
      call.end = std::max(call.end, slot.path.ready());
    }
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      call.start = std::exchange(call.end, call.end + calls_[i].time);
      stream_->replicas()[range.first + i]->record_remote_call(slot, rank - 1, call,
                                                               calls_[i].core);
    }
  });
}

void ChainCoordinator::read_time(std::size_t rank, double asked_s, double answered_s,
                                 std::span<const char> time) noexcept {
  read_message(rank, time, [&](Unpacker& in, RankReport& report) {
    const auto theirs = in.value<Nanos>();
    const Nanos round_trip = to_nanos(answered_s) - to_nanos(asked_s);
    if (round_trip >= report.round_trip) return;
    report.round_trip = round_trip;
    report.clock_offset = theirs - (to_nanos(asked_s) + (round_trip / 2));
  });
}

void ChainCoordinator::read_report(std::size_t rank, std::span<const char> report) noexcept {
  read_message(rank, report, [](Unpacker& in, RankReport& kept) {
    kept.peak_resident_bytes = in.value<std::uint64_t>();
    if (kept.peak_resident_bytes == 0U) kept.peak_resident_bytes.reset();
    in.value(kept.threads);
    in.list(kept.samples);
  });
}

}  // namespace spb::detail

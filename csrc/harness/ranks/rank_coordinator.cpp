#include "harness/ranks/rank_coordinator.hpp"

#include "harness/ranks/rank_messages.hpp"

namespace spb::detail {

RankDepot::RankDepot(ChainStream& stream, std::size_t workers)
    : stream_(&stream),
      halt_(&stream.halt()),
      serialiser_(&serialiser_of(stream.chain())),
      accounts_(workers) {
  for (const auto& set : stream.replicas()) {
    if (set->kind() == OperatorKind::stateless) set->run_elsewhere(stream.settings().nthreads);
  }
}

template <class Read>
void RankDepot::take(std::size_t rank, std::span<const char> message, Read read) noexcept {
  if (halted()) return;
  try {
    Unpacker in(message);
    if (in.value<char>() == 0) {
      read(in, accounts_.at(rank - 1));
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

void RankDepot::take_greeting(std::size_t rank, std::span<const char> greeting) noexcept {
  take(rank, greeting, [](Unpacker& in, RankAccount& account) {
    in.list(account.host);
    in.list(account.cpus);
  });
}

void RankDepot::make_request(const Batch& batch, Leg leg, Message& request) noexcept {
  try {
    request.clear();
    Packer out(request);
    out.value(Request{.sequence = batch.sequence(),
                      .first_item = batch.first_item(),
                      .size = batch.size(),
                      .leg = leg});
    serialiser_->pack(batch, leg.first, out);
    check_size(request, batch);
  } catch (...) {
    halt_->raise_current("packing a batch");
  }
}

void RankDepot::take_reply(std::size_t rank, Batch& batch, Leg leg,
                           std::span<const char> reply) noexcept {
  take(rank, reply, [&](Unpacker& in, const RankAccount& /*account*/) {
    serialiser_->unpack(batch, leg.end, in);
    for (const auto& set : stream_->replicas().subspan(leg.first, leg.end - leg.first)) {
      set->done_elsewhere(static_cast<Slot&>(batch), set->timed() ? in.value<Nanos>() : 0);
    }
  });
}

void RankDepot::take_time(std::size_t rank, double asked_s, double answered_s,
                          std::span<const char> time) noexcept {
  take(rank, time, [&](Unpacker& in, RankAccount& account) {
    const auto theirs = in.value<Nanos>();
    const Nanos round_trip = to_nanos(answered_s) - to_nanos(asked_s);
    if (round_trip >= account.round_trip) return;
    account.round_trip = round_trip;
    account.clock_lead = theirs - (to_nanos(asked_s) + (round_trip / 2));
  });
}

void RankDepot::take_account(std::size_t rank, std::span<const char> account) noexcept {
  take(rank, account, [](Unpacker& in, RankAccount& kept) {
    kept.peak_resident_bytes = in.value<std::uint64_t>();
    if (kept.peak_resident_bytes == 0U) kept.peak_resident_bytes.reset();
    in.value(kept.threads);
    in.list(kept.samples);
  });
}

}  // namespace spb::detail

// The messages between the harness on rank 0 and on the worker ranks.
//
// Rank 0 sends a Request followed by the packed batch. Every message from a worker starts with a
// byte that says whether the worker has failed. The rest is either the failure or one of these:
//   ready   the worker's host, its allowed CPUs and its process id
//   reply   the packed batch and, if operators are timed, a RemoteCall for each
//   time    the worker's clock
//   report  the worker's peak memory, its threads, and its CpuSamples
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "harness/ranks/rank_group.hpp"
#include "harness/timing/core_sampler.hpp"
#include "spbench/application.hpp"
#include "spbench/serialise.hpp"

namespace spb::detail {

struct Request {
  std::uint64_t sequence = 0;
  std::uint64_t first_item = 0;
  std::size_t size = 0;
  OperatorRange range;
};

struct RemoteCall {
  Nanos time = 0;
  CoreTimes core;  // The call changed the estimate for all calls by this much.
};

inline const Serialiser& serialiser_of(const Application& application) {
  const auto* serialiser = dynamic_cast<const Serialiser*>(&application);
  if (serialiser == nullptr || dynamic_cast<const Chain*>(&application) == nullptr) {
    throw InputError(
        "the application cannot run on ranks: its entry has `serialises`, and it does not derive "
        "from both spb::Chain and spb::Serialiser.");
  }
  return *serialiser;
}

inline void check_size(const Message& message, const Batch& batch) {
  if (message.size() <= kMaxMessageBytes) return;
  throw InputError("a batch of " + std::to_string(batch.size()) + " items takes " +
                   std::to_string(message.size()) +
                   " bytes, and a message holds under 2 GiB. Lower -batch-size.");
}

inline void check_unpacked(const Unpacker& in) {
  if (!in.at_end()) throw std::length_error("less was unpacked than had been packed");
}

}  // namespace spb::detail

// The flows that one worker has seen lately, and the totals of those that have ended.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "apps/common/packets/detector.hpp"
#include "apps/common/packets/packet.hpp"

namespace spb::apps {

struct Counts {
  std::uint64_t packets = 0;
  std::uint64_t bytes = 0;
  std::uint64_t flows = 0;

  void add(const Counts& other) noexcept {
    packets += other.packets;
    bytes += other.bytes;
    flows += other.flows;
  }
};
using CountsByName = std::map<std::string, Counts>;

/// A flow ends when it has been idle for too long in capture time. Neither the pace of a run nor
/// the other flows of a worker therefore change where a flow ends. `Extra` is what an application
/// keeps for each flow.
template <class Extra>
class FlowTable {
 public:
  struct Flow {
    FlowKey key;
    std::uint64_t hash = 0;
    std::uint64_t last_ms = 0;
    Counts counts{.flows = 1};
    Detection detection;
    Extra extra;
  };

  /// `on_end`, which may be empty, is called with each flow that ends, after its protocol is
  /// settled.
  FlowTable(std::uint64_t idle_ms, std::function<void(Flow&)> on_end)
      : idle_ms_(idle_ms), on_end_(std::move(on_end)) {}

  /// Counts the packet in its flow, and examines the packet unless the flow's protocol is settled.
  Flow& add(const Packet& packet) {
    while (!by_age_.empty() && packet.time_ms - by_age_.front().last_ms > idle_ms_) end_oldest();
    Flow& flow = find(packet);
    flow.last_ms = packet.time_ms;
    flow.counts.add({.packets = 1, .bytes = packet.wire_bytes});
    detector_.examine(flow.detection, packet);
    return flow;
  }

  /// Ends every flow, and adds the counts of each protocol to `totals`.
  void add_totals_to(CountsByName& totals) {
    while (!by_age_.empty()) end_oldest();
    for (const auto& [protocol, counts] : ended_) totals[detector_.name_of(protocol)].add(counts);
  }

 private:
  using Place = std::list<Flow>::iterator;

  Flow& find(const Packet& packet) {
    for (auto [at, end] = by_hash_.equal_range(packet.hash); at != end; ++at) {
      if (at->second->key != packet.key) continue;
      by_age_.splice(by_age_.end(), by_age_, at->second);
      return by_age_.back();
    }
    Flow& flow = by_age_.emplace_back();
    flow.key = packet.key;
    flow.hash = packet.hash;
    by_hash_.emplace(packet.hash, std::prev(by_age_.end()));
    return flow;
  }

  void end_oldest() {
    Flow& flow = by_age_.front();
    detector_.settle(flow.detection);
    if (on_end_) on_end_(flow);
    ended_[flow.detection.protocol].add(flow.counts);
    auto at = by_hash_.equal_range(flow.hash).first;
    while (at->second != by_age_.begin()) ++at;
    by_hash_.erase(at);
    by_age_.pop_front();
  }

  std::uint64_t idle_ms_;
  std::function<void(Flow&)> on_end_;
  Detector detector_;
  std::list<Flow> by_age_;
  std::unordered_multimap<std::uint64_t, Place> by_hash_;
  std::map<std::uint16_t, Counts> ended_;
};

}  // namespace spb::apps

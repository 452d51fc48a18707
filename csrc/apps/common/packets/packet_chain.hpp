// What the two applications on packets share: the source, Identify, and the totals.
#pragma once

#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "apps/common/csv.hpp"
#include "apps/common/packets/capture.hpp"
#include "apps/common/packets/flow_table.hpp"
#include "spbench/application.hpp"
#include "spbench/items.hpp"

namespace spb::apps {

/// `Item` is Packet or derives from it. `Extra` is what the application keeps for each flow.
template <class Item, class Extra>
class PacketChain : public Chain {
 public:
  using Table = FlowTable<Extra>;

  explicit PacketChain(const Setup& setup)
      : idle_ms_(static_cast<std::uint64_t>(std::llround(setup.params.number("idle_s") * 1000))),
        // The pause ends every flow, so each pass has flows of its own.
        capture_(setup, idle_ms_ + 1) {}

  std::unique_ptr<Payload> make_payload() final { return std::make_unique<Items<Item>>(); }
  std::unique_ptr<BatchSource> make_source() final { return std::make_unique<Reader>(*this); }
  [[nodiscard]] Remarks remarks() const final {
    Remarks remarks;
    capture_.add_remarks(remarks);
    Detector::add_remarks(remarks);
    return remarks;
  }

  /// Returns a CSV table with a line for each protocol, and for each kind of packet that has no
  /// flow. Call this once, at the end of the run.
  std::string totals() {
    CountsByName all;
    for (Table& table : tables_) table.add_totals_to(all);
    constexpr std::array kNames{"", "(later fragment)", "(not IP)", "(malformed)"};
    for (std::size_t kind = 1; kind < kNames.size(); ++kind) {
      if (by_kind_.at(kind).packets != 0) all[kNames.at(kind)] = by_kind_.at(kind);
    }
    std::string lines = "protocol,packets,bytes,flows\n";
    for (const auto& [name, counts] : all)
      append_row(lines, name, counts.packets, counts.bytes, counts.flows);
    return lines;
  }

 protected:
  /// Makes the Identify operator, which is keyed by flow. `then` is called with each item and its
  /// flow, which may be null. `on_end` is called with each flow that ends.
  template <class Then>
  OperatorSpec identify(Then then, std::function<void(typename Table::Flow&)> on_end = {}) {
    class Identify final : public Operator {
     public:
      Identify(Table& table, Then after) : table_(&table), then_(after) {}
      void process(Batch& batch) override {
        for (Item& item : Items<Item>::of(batch)) take(item);
      }
      void process_part(Batch& batch, std::span<const std::uint32_t> items) override {
        for (const std::uint32_t index : items) take(Items<Item>::of(batch)[index]);
      }

     private:
      void take(Item& item) {
        then_(item, item.kind == Packet::Kind::of_a_flow ? &table_->add(item) : nullptr);
      }
      Table* table_;
      Then then_;
    };
    return {.name = "Identify",
            .kind = OperatorKind::keyed,
            .make =
                [this, then, on_end = std::move(on_end)] {
                  const std::scoped_lock lock(mutex_);
                  return std::make_unique<Identify>(tables_.emplace_back(idle_ms_, on_end), then);
                },
            .key = [](const Batch& batch,
                      std::size_t item) { return Items<Item>::of(batch)[item].hash; }};
  }

 private:
  class Reader final : public BatchSource {
   public:
    explicit Reader(PacketChain& chain) : chain_(&chain) {}

    ReadResult read(Batch& batch, std::size_t count) override {
      Capture& capture = chain_->capture_;
      ReadResult result;
      for (; result.items < count && !capture.at_end(); ++result.items) {
        Packet& packet = Items<Item>::place(batch, result.items);
        capture.read(packet);
        result.bytes += packet.frame.size();
        chain_->by_kind_.at(static_cast<std::size_t>(packet.kind))
            .add({.packets = 1, .bytes = packet.wire_bytes});
      }
      result.end = capture.at_end();
      return result;
    }
    void rewind() override { chain_->capture_.rewind(); }
    [[nodiscard]] std::optional<std::uint64_t> length() const override {
      return chain_->capture_.length();
    }

   private:
    PacketChain* chain_;
  };

  std::uint64_t idle_ms_;
  Capture capture_;
  std::array<Counts, 4> by_kind_{};
  std::mutex mutex_;
  std::deque<Table> tables_;
};

}  // namespace spb::apps

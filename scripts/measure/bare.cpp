// Passes empty items between two threads with no harness, and prints how many a second. harness.py
// builds and runs it. Usage: bare KIND ITEMS PAUSES, where KIND is stamped-ring, ring or tbb-farm,
// and a ring that is empty or full runs PAUSES pause instructions between two polls.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <x86intrin.h>

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::uint64_t kCapacity = 2048;

struct alignas(64) RingSlot {
  std::uint64_t stamp = 0;
};

/// A single-producer queue of pointers to slots, which are reused in the order of the ring.
struct Ring {
  alignas(128) std::atomic<std::uint64_t> tail{0};
  alignas(128) std::atomic<std::uint64_t> head{0};
  alignas(128) std::array<RingSlot*, kCapacity> cells{};
  std::array<RingSlot, 2 * kCapacity> slots{};
};

void pause_for(int pauses) {
  for (int i = 0; i < pauses; ++i) _mm_pause();
}

/// The producer stores a cycle count in each slot, or else the item's number. The consumer adds the
/// difference from its own to a histogram. Returns the histogram's count.
template <bool kStamped>
std::uint64_t through_ring(std::uint64_t items, int pauses) {
  const auto ring = std::make_unique<Ring>();
  const std::jthread producer([ring = ring.get(), items, pauses] {
    for (std::uint64_t item = 0, head = 0; item < items; ++item) {
      while (item - head == kCapacity) {
        head = ring->head.load(std::memory_order_acquire);
        if (item - head == kCapacity) pause_for(pauses);
      }
      RingSlot& slot = ring->slots[item % ring->slots.size()];
      slot.stamp = kStamped ? __rdtsc() : item;
      ring->cells[item % kCapacity] = &slot;
      ring->tail.store(item + 1, std::memory_order_release);
    }
  });
  std::array<std::uint64_t, 65> histogram{};
  for (std::uint64_t item = 0, tail = 0; item < items; ++item) {
    while (item == tail) {
      tail = ring->tail.load(std::memory_order_acquire);
      if (item == tail) pause_for(pauses);
    }
    const std::uint64_t stamp = ring->cells[item % kCapacity]->stamp;
    ++histogram[std::bit_width((kStamped ? __rdtsc() : item) - stamp)];
    ring->head.store(item + 1, std::memory_order_release);
  }
  return std::accumulate(histogram.begin(), histogram.end(), std::uint64_t{0});
}

/// The filters and the tokens are those of synthetic_tbb_farm on two threads.
std::uint64_t through_tbb_farm(std::uint64_t items) {
  using tbb::filter_mode;
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
  alignas(128) std::uint64_t sent = 0;
  alignas(128) std::uint64_t arrived = 0;
  const auto source = [&sent, items](tbb::flow_control& control) {
    if (sent == items) control.stop();
    return sent++;
  };
  const auto work = [](std::uint64_t item) { return (3 * item) + 1; };
  const auto sink = [&arrived](std::uint64_t item) {
    arrived += item == (3 * arrived) + 1 ? 1 : 0;
  };
  tbb::task_arena(2).execute([&] {
    tbb::parallel_pipeline(
        20, tbb::make_filter<void, std::uint64_t>(filter_mode::serial_in_order, source) &
                tbb::make_filter<std::uint64_t, std::uint64_t>(filter_mode::parallel, work) &
                tbb::make_filter<std::uint64_t, void>(filter_mode::serial_in_order, sink));
  });
  return arrived;
}

std::uint64_t through(const std::string& kind, std::uint64_t items, int pauses) {
  if (kind == "stamped-ring") return through_ring<true>(items, pauses);
  if (kind == "ring") return through_ring<false>(items, pauses);
  return kind == "tbb-farm" ? through_tbb_farm(items) : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::uint64_t items = std::stoull(words.at(1));
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t arrived = through(words.at(0), items, std::stoi(words.at(2)));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << static_cast<double>(items) / elapsed.count() << '\n';
  return arrived == items ? 0 : 1;
}

// Finds how much of its calls' time a stage spent on a core, and how much waiting for one.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <utility>

#include "spbench/detail/units.hpp"
#include "spbench/digest.hpp"

namespace spb::detail {

/// The time of calls on this many items, where a call that has no items counts as one.
struct CoreSample {
  double items = 0;
  double cpu = 0;
  double own = 0;  // This is the calls' time, less their waits for a core. It includes sleep.

  void operator+=(const CoreSample& other) noexcept {
    items += other.items;
    cpu += other.cpu;
    own += other.own;
  }
};

/// Asking the kernel takes some microseconds, so it is done for about one call in every 2 ms of
/// calls, chosen at random. The sample gives what a call costs when it has a core. That varies far
/// less than the waits for a core do, which are rare and long, and which follow as the difference
/// from the time of all calls. One thread at a time may use a sampler.
class CoreSampler {
 public:
  /// Call this before a call's start is stamped. Returns whether the call is sampled.
  [[gnu::always_inline]] bool begin() noexcept {
    sampling_ = calls_to_skip_-- == 0;
    if (sampling_) [[unlikely]] {
      read_before();
    }
    return sampling_;
  }
  /// Call this after the call's end is stamped.
  [[gnu::always_inline]] void end(Nanos time, std::size_t items) noexcept {
    items = std::max<std::size_t>(items, 1);
    time_ += time;
    items_ += items;
    ++calls_;
    if (sampling_) [[unlikely]] {
      read_after(time, items);
    } else if (time_ > overdue_) [[unlikely]] {
      choose_next();
    }
  }
  /// Returns the estimate for all calls so far, which is empty if the kernel tells nothing.
  [[nodiscard]] CoreSample estimate() const noexcept {
    if (sample_.items == 0) return {};
    const auto items = static_cast<double>(items_);
    return {.items = items,
            .cpu = sample_.cpu * items / sample_.items,
            .own = sample_.own * items / sample_.items};
  }

 private:
  static constexpr Nanos kTimeBetweenSamples = 2'000'000;

  static Nanos thread_cpu() noexcept {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  }

  /// The file is opened each time, because a run may have more threads than it may have open files.
  static std::optional<Nanos> thread_run_delay() noexcept {
    std::array<char, 80> text{};
    const int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0) return std::nullopt;
    const bool has_text = read(file, text.data(), text.size() - 1) > 0;
    close(file);
    if (!has_text) return std::nullopt;
    char* second = nullptr;
    std::strtoll(text.data(), &second, 10);  // NOLINT(cert-err33-c): the first field is not needed
    return std::strtoll(second, nullptr, 10);
  }

  [[gnu::noinline]] void read_before() noexcept {
    run_delay_ = thread_run_delay();
    cpu_ = thread_cpu();
  }

  [[gnu::noinline]] void read_after(Nanos time, std::size_t items) noexcept {
    const Nanos cpu = std::clamp<Nanos>(thread_cpu() - cpu_, 0, std::max<Nanos>(time, 0));
    const std::optional<Nanos> run_delay = cpu < time ? thread_run_delay() : run_delay_;
    // A sampled call stands for all calls since the last sampled one.
    const auto weight = static_cast<double>(calls_ - std::exchange(last_sampled_, calls_));
    choose_next();
    if (!run_delay || !run_delay_) return;
    const Nanos own = std::max(time - (*run_delay - *run_delay_), cpu);
    sample_ += {.items = weight * static_cast<double>(items),
                .cpu = weight * static_cast<double>(cpu),
                .own = weight * static_cast<double>(own)};
  }

  /// The choice is made again if the calls that are skipped turn out to be much longer.
  [[gnu::noinline]] void choose_next() noexcept {
    const Nanos mean = std::max<Nanos>(time_ / static_cast<Nanos>(calls_), 1);
    const auto calls_between = static_cast<std::uint64_t>(kTimeBetweenSamples / mean);
    calls_to_skip_ = mix(calls_) % ((2 * calls_between) + 1);
    overdue_ = time_ + (4 * kTimeBetweenSamples);
  }

  std::uint64_t calls_to_skip_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t items_ = 0;
  Nanos time_ = 0;
  Nanos overdue_ = 0;
  bool sampling_ = false;
  std::uint64_t last_sampled_ = 0;
  CoreSample sample_;
  Nanos cpu_ = 0;
  std::optional<Nanos> run_delay_;
};

}  // namespace spb::detail

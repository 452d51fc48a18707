// What blocking costs on this machine. The cost is measured once, and kept in a file.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "engines/channels/channel.hpp"
#include "engines/channels/tuner.hpp"

namespace spb::ppis {

/// Times the paper's worst case, in which each value finds the channel empty and the consumer
/// waiting. A pop lasts from the end of the push until the consumer has the value. The results are
/// medians, because one interrupt can take as long as a thousand calls.
inline ChannelCosts time_calls(WaitPolicy policy) {
  constexpr std::size_t kValues = 1001;
  constexpr std::int64_t kGapNs = 60'000;  // This gap lets the consumer fall asleep.
  Notifier not_full;
  Notifier not_empty;
  Channel<std::size_t> channel(kValues, policy, not_full, not_empty);
  std::vector<std::int64_t> pushes(kValues);
  std::vector<std::int64_t> pushed_at(kValues);
  std::vector<std::int64_t> pops(kValues);
  {
    const std::jthread consumer([&] {
      while (const auto value = channel.pop()) pops[*value] = steady_ns();
    });
    for (std::size_t value = 0; value < kValues; ++value) {
      std::int64_t start = steady_ns();
      for (const std::int64_t until = start + kGapNs; start < until;) start = steady_ns();
      channel.push(value);
      pushed_at[value] = steady_ns();
      pushes[value] = pushed_at[value] - start;
    }
    channel.close();
  }
  std::ranges::transform(pops, pushed_at, pops.begin(), std::minus{});
  const auto median_s = [](std::vector<std::int64_t>& times) {
    std::ranges::nth_element(times, times.begin() + (kValues / 2));
    return static_cast<double>(std::max<std::int64_t>(times[kValues / 2], 0)) / 1e9;
  };
  return {.push_s = median_s(pushes), .pop_s = median_s(pops)};
}

inline ChannelCosts measure_costs() {
  const ChannelCosts blocking = time_calls(WaitPolicy::block);
  const ChannelCosts spinning = time_calls(WaitPolicy::spin);
  return {.push_s = std::max(blocking.push_s - spinning.push_s, 0.0),
          .pop_s = std::max(blocking.pop_s - spinning.pop_s, 0.0)};
}

/// Several hosts may share `folder`. If the folder cannot be written, the next run measures again.
inline ChannelCosts calibrated_costs(const std::filesystem::path& folder) {
  std::string host(256, '\0');
  gethostname(host.data(), host.size() - 1);
  const std::filesystem::path file = folder / ("costs-" + host.substr(0, host.find('\0')) + ".txt");
  std::int64_t push_ns = -1;
  std::int64_t pop_ns = -1;
  if (!(std::ifstream(file) >> push_ns >> pop_ns) || push_ns <= 0 || pop_ns < 0) {
    const ChannelCosts costs = measure_costs();
    push_ns = std::llround(costs.push_s * 1e9);
    pop_ns = std::llround(costs.pop_s * 1e9);
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    const std::string draft = file.string() + "." + std::to_string(getpid());
    std::ofstream(draft) << push_ns << ' ' << pop_ns << '\n';
    std::filesystem::rename(draft, file, ignored);
  }
  return {.push_s = static_cast<double>(push_ns) / 1e9, .pop_s = static_cast<double>(pop_ns) / 1e9};
}

}  // namespace spb::ppis

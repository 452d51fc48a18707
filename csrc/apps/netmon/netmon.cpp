// The mean round-trip time between each pair of servers, from generated probes.
#include <cstdint>
#include <memory>
#include <string>

#include "apps/common/zipf.hpp"
#include "spbench/query.hpp"

namespace spb::apps::netmon {
namespace {

constexpr std::uint64_t kBufferProbes = 4'000'000;
constexpr std::uint32_t kNetwork = 10U << 24U;
constexpr std::uint32_t kServers = 4096;

struct Probe {
  Time time;
  std::uint32_t from;
  std::uint32_t to;
  std::uint32_t round_trip_us;

  static constexpr const char* kColumns = "time,from,to,round_trip_us";
  static auto fields(auto& each) {
    return std::tie(each.time, each.from, each.to, each.round_trip_us);
  }
};

struct Mean {
  std::uint64_t probes = 0;
  std::uint64_t total_us = 0;
};

struct Address {
  std::uint32_t bits;

  [[nodiscard]] std::uint64_t hash() const noexcept { return mix(bits); }
  [[nodiscard]] std::string text() const {
    std::string dotted = std::to_string(bits >> 24U);
    for (const unsigned shift : {16U, 8U, 0U})
      dotted.append(".").append(std::to_string((bits >> shift) & 0xFFU));
    return dotted;
  }
};

/// Each pair has a usual time of 100 to 600 us. One probe in a hundred takes up to 20 times that.
Probe make_probe(std::uint64_t random, const Zipf& pairs) {
  const auto pair = static_cast<std::uint32_t>(pairs.rank(random));
  const std::uint64_t usual = 100 + (mix(pair) % 500);
  const std::uint64_t noise = mix(random);
  return {.time = 0,
          .from = kNetwork + (pair % kServers),
          .to = kNetwork + (((pair % kServers) + 1 + (pair / kServers)) % kServers),
          .round_trip_us = static_cast<std::uint32_t>(
              usual + ((noise >> 32U) % (noise % 100 == 0 ? 20 * usual : 50)))};
}

void add_probe(Mean& mean, std::uint32_t round_trip_us) {
  ++mean.probes;
  mean.total_us += round_trip_us;
}

std::unique_ptr<Query> make_query(const Setup& setup) {
  const Zipf pairs(setup.params.number("pairs"), setup.params.number("skew"));
  return from(setup, generate(setup, kBufferProbes,
                              [&](std::uint64_t position) {
                                return make_probe(mix(mix(setup.seed) + position), pairs);
                              }))
      .key_by([](const Probe& probe) { return (std::uint64_t{probe.from} << 32U) | probe.to; },
              &Probe::round_trip_us)
      .window()
      .fold(Mean{}, [](Mean& mean, std::uint32_t round_trip_us) { add_probe(mean, round_trip_us); })
      .combine([](Mean& mean, const Mean& more) {
        mean = {.probes = mean.probes + more.probes, .total_us = mean.total_us + more.total_us};
      })
      .write("from,to,probes,mean_us", [](Lines& line, std::uint64_t pair, const Mean& mean) {
        line(Address{static_cast<std::uint32_t>(pair >> 32U)},
             Address{static_cast<std::uint32_t>(pair)}, mean.probes,
             static_cast<double>(mean.total_us) / static_cast<double>(mean.probes));
      });
}

}  // namespace
}  // namespace spb::apps::netmon

SPB_APPLICATION(setup) { return spb::apps::netmon::make_query(setup); }

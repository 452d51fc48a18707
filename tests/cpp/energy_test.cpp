// RAPL, on a made-up powercap folder.
#include "harness/probes/energy.hpp"

#include <fstream>

#include "support.hpp"

namespace spb::detail::testing {
namespace {

constexpr std::uint64_t kRange = 262'143'328'850;

struct Powercap : TempFolder {
  void add(const std::string& zone, const std::string& name, std::uint64_t microjoules = 0) const {
    std::filesystem::create_directories(folder / zone);
    std::ofstream(folder / zone / "name") << name << '\n';
    std::ofstream(folder / zone / "max_energy_range_uj") << kRange << '\n';
    set(zone, microjoules);
  }
  void set(const std::string& zone, std::uint64_t microjoules) const {
    std::ofstream(folder / zone / "energy_uj") << microjoules % kRange << '\n';
  }
};

TEST(Energy, AddsEachSocketAndItsMemoryOnce) {
  const Powercap powercap;
  const std::vector<std::pair<std::string, std::string>> zones{
      {"intel-rapl:0", "package-0"}, {"intel-rapl:1", "package-1"},
      {"intel-rapl:1:1", "dram"},    {"intel-rapl:0:0", "core"},
      {"intel-rapl:2", "psys"},      {"intel-rapl-mmio:0", "package-0"}};
  for (const auto& [zone, name] : zones) powercap.add(zone, name, 500);
  EnergyMeter meter(powercap.folder);
  std::uint64_t more = 1;
  for (const auto& each : zones) powercap.set(each.first, 500 + std::exchange(more, more * 10));
  EXPECT_EQ(meter.microjoules(), 111U);
}

TEST(Energy, IsExactAcrossManyWraps) {
  const Powercap powercap;
  std::array<std::uint64_t, 2> used{kRange - 5, 7};
  powercap.add("intel-rapl:0", "package-0", used[0]);
  powercap.add("intel-rapl:1", "package-1", used[1]);
  EnergyMeter meter(powercap.folder);
  Random random(1);
  for (int step = 0; step < 100; ++step) {
    powercap.set("intel-rapl:0", used[0] += random.between<std::uint64_t>(0, kRange - 1));
    powercap.set("intel-rapl:1", used[1] += random.between<std::uint64_t>(0, kRange / 9));
    ASSERT_EQ(meter.microjoules(), used[0] + used[1] - kRange - 2);
  }
}

TEST(Energy, IsUnknownUnlessEverySocketCanBeRead) {
  const Powercap powercap;
  EXPECT_FALSE(EnergyMeter(powercap.folder / "absent").microjoules());
  powercap.add("intel-rapl:0", "package-0");
  powercap.add("intel-rapl:1", "package-1");
  EnergyMeter meter(powercap.folder);
  std::filesystem::remove(powercap.folder / "intel-rapl:1/energy_uj");
  EXPECT_FALSE(meter.microjoules());
  EXPECT_FALSE(EnergyMeter(powercap.folder).microjoules());
  powercap.set("intel-rapl:1", 9);
  EXPECT_EQ(meter.microjoules(), 9U);
}

}  // namespace
}  // namespace spb::detail::testing

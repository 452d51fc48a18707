// The energy that the machine's processors and memory have used, from RAPL through powercap.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace spb::detail {

/// For one thread at a time. A counter wraps within minutes, so read it every few seconds.
class EnergyMeter {
 public:
  /// Where the kernel has the zones, unless SPBENCH_POWERCAP names another folder.
  static std::filesystem::path usual_folder();

  explicit EnergyMeter(const std::filesystem::path& folder);

  /// Since the meter was made, over every socket. Empty unless all of their counters can be read.
  [[nodiscard]] std::optional<std::uint64_t> microjoules();

 private:
  struct Zone {
    std::filesystem::path counter;
    std::uint64_t range = 0;
    std::uint64_t last = 0;
  };
  std::vector<Zone> zones_;
  std::uint64_t total_ = 0;
};

}  // namespace spb::detail

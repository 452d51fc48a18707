// The energy that the machine's processors and memory have used, from RAPL through powercap.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace spb::detail {

/// Only one thread at a time may use the meter. A counter wraps within minutes, so read the meter
/// every few seconds.
class EnergyMeter {
 public:
  /// Returns the kernel's folder of zones, unless SPBENCH_POWERCAP names another.
  static std::filesystem::path usual_folder();

  explicit EnergyMeter(const std::filesystem::path& folder);

  /// Returns the energy that all sockets have used since the meter was made, or nothing unless all
  /// their counters can be read.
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

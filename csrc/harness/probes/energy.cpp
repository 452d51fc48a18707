#include "harness/probes/energy.hpp"

#include <cstdlib>
#include <fstream>
#include <string>
#include <utility>

namespace spb::detail {
namespace {

template <class T>
std::optional<T> first_word(const std::filesystem::path& file) {
  T word{};
  return std::ifstream(file) >> word ? std::optional(word) : std::nullopt;
}

}  // namespace

std::filesystem::path EnergyMeter::usual_folder() {
  const char* given =
      std::getenv("SPBENCH_POWERCAP");  // NOLINT(concurrency-mt-unsafe): none is set
  return given != nullptr && *given != '\0' ? given : "/sys/class/powercap";
}

EnergyMeter::EnergyMeter(const std::filesystem::path& folder) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    // AMD's zones have this name too. The zones under intel-rapl-mmio repeat the same packages.
    if (!entry.path().filename().string().starts_with("intel-rapl:")) continue;
    // A package includes its `core` and `uncore`, and not its memory. `psys` includes everything.
    const std::string name = first_word<std::string>(entry.path() / "name").value_or("");
    if (!name.starts_with("package-") && name != "dram") continue;
    const auto range = first_word<std::uint64_t>(entry.path() / "max_energy_range_uj");
    const auto value = first_word<std::uint64_t>(entry.path() / "energy_uj");
    if (!range || !value) {  // A total that lacks one socket would look right, and be wrong.
      zones_.clear();
      return;
    }
    zones_.push_back({.counter = entry.path() / "energy_uj", .range = *range, .last = *value});
  }
}

std::optional<std::uint64_t> EnergyMeter::microjoules() {
  bool whole = !zones_.empty();
  for (Zone& zone : zones_) {
    const auto value = first_word<std::uint64_t>(zone.counter);
    whole = whole && value && *value <= zone.range;
    if (!value || *value > zone.range) continue;
    const std::uint64_t before = std::exchange(zone.last, *value);
    total_ += *value >= before ? *value - before : *value + (zone.range - before);
  }
  return whole ? std::optional(total_) : std::nullopt;
}

}  // namespace spb::detail

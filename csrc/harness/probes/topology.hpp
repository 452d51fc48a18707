// Which CPUs share a core, a cache or a socket, and the order in which threads are pinned to them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

namespace spb::detail {

/// The CPUs of one physical core.
using Core = std::vector<int>;

/// Groups the CPUs by core. The fastest kind of core comes first, and cores that share a socket,
/// and then a last-level cache, stay together. `root` has the folder sys. Where that says nothing,
/// each CPU is a core.
[[nodiscard]] std::vector<Core> find_cores(std::span<const int> cpus,
                                           const std::filesystem::path& root = "/");

/// Returns these CPUs and all that share a core with one of them, in rising order.
[[nodiscard]] std::vector<int> with_siblings(std::span<const int> cpus,
                                             const std::filesystem::path& root = "/");

/// Returns the CPU of each thread, for as many threads as there are before the order repeats. The
/// first threads get a core each. Further threads go back through the cores from the last, so the
/// sink and the source, which come after the workers, share a core with each other before they
/// share one with a worker.
[[nodiscard]] std::vector<int> pinning_order(std::span<const Core> cores);

}  // namespace spb::detail

// Whether an input fits in memory, for `-in-memory`.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "spbench/errors.hpp"

namespace spb {

/// Returns the number that follows the word `key` in a file. With no key, the number is the file's
/// first word.
inline std::optional<std::uint64_t> number_in(const std::filesystem::path& path,
                                              const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  if (std::uint64_t number = 0; file >> number) return number;
  return std::nullopt;
}

/// Returns how many more bytes the process can allocate: the least that the machine, a container's
/// limit and `ulimit -v` leave. `root` is the folder that holds /proc and /sys.
inline std::uint64_t available_memory(const std::filesystem::path& root = "/") {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  const auto limit_to = [&least](std::uint64_t limit, std::uint64_t used) {
    least = std::min(least, limit - std::min(limit, used));
  };
  if (const auto kib = number_in(root / "proc/meminfo", "MemAvailable:")) limit_to(*kib * 1024, 0);
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    limit_to(space.rlim_cur, number_in(root / "proc/self/status", "VmSize:").value_or(0) * 1024);
  }
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    // Any ancestor of the group may have a limit. The kernel can evict cached files, so only
    // anonymous memory counts as used.
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);;
         group = group.parent_path()) {
      const auto folder = mount / group;
      if (const auto limit =
              number_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes"))) {
        limit_to(*limit,
                 number_in(folder / "memory.stat", unified ? "anon" : "total_rss").value_or(0));
      }
      if (group == group.parent_path()) break;
    }
  }
  return least;
}

/// Throws InputError if `bytes` of the input at `path` do not fit in `available`.
inline void require_memory(const std::string& path, std::uint64_t bytes,
                           std::uint64_t available = available_memory()) {
  if (bytes <= available) return;
  throw InputError("the input " + path + " needs more than the " +
                   std::to_string(available / 1'000'000) +
                   " MB of memory that are available. Run without -in-memory.");
}

}  // namespace spb

// The memory that is available, from a made-up /proc and /sys.
#include "spbench/memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace spb::apps {
namespace {

std::uint64_t available_with(std::map<std::string, std::string> files) {
  const auto root =
      std::filesystem::temp_directory_path() / ("spbench-memory-" + std::to_string(getpid()));
  files["proc/meminfo"] = "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable: 8000 kB\n";
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const std::uint64_t bytes = available_memory(root);
  std::filesystem::remove_all(root);
  return bytes;
}

TEST(Memory, IsTheLeastThatTheMachineAndEachControlGroupLeave) {
  EXPECT_EQ(available_with({}), 8000 * 1024);
  EXPECT_EQ(available_with({{"proc/self/cgroup", "0::/jobs/one\n"},
                            {"sys/fs/cgroup/jobs/one/memory.max", "max\n"},
                            {"sys/fs/cgroup/jobs/memory.max", "5000\n"},
                            {"sys/fs/cgroup/jobs/memory.stat", "anon 1000\nfile 3900\n"}}),
            4000);
  EXPECT_EQ(available_with({{"proc/self/cgroup", "5:cpu:/x\n4:memory:/not/mounted\n"},
                            {"sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"},
                            {"sys/fs/cgroup/memory/memory.stat", "rss 7\ntotal_rss 500\n"}}),
            2500);
}

}  // namespace
}  // namespace spb::apps

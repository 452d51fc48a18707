// The threads of a process, and the processes below this one, as /proc lists them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace spb::detail {

inline std::vector<pid_t> list_threads(const std::string& process = "self") {
  std::vector<pid_t> threads;
  std::error_code ignored;  // Without /proc no threads are counted, and all else still works.
  for (std::filesystem::directory_iterator entry("/proc/" + process + "/task", ignored), end;
       entry != end; entry.increment(ignored)) {
    threads.push_back(std::stoi(entry->path().filename().string()));
  }
  return threads;
}

/// Returns the descendants that have not been waited for, each before its own children.
inline std::vector<pid_t> list_descendants() {
  std::vector<pid_t> found;
  for (std::size_t next = 0; next <= found.size(); ++next) {
    const std::string parent = next == 0 ? "self" : std::to_string(found[next - 1]);
    for (const pid_t thread : list_threads(parent)) {
      std::ifstream children("/proc/" + parent + "/task/" + std::to_string(thread) + "/children");
      for (pid_t child = 0; children >> child;) found.push_back(child);
    }
  }
  return found;
}

/// Returns the fields of a task's stat file that follow its name. The first is its state.
inline std::vector<std::string> stat_fields(pid_t task) {
  std::ostringstream stat;
  stat << std::ifstream("/proc/" + std::to_string(task) + "/stat").rdbuf();
  std::istringstream words(stat.str().substr(stat.str().rfind(')') + 1));
  std::vector<std::string> fields;
  for (std::string field; words >> field;) fields.push_back(field);
  return fields;
}

/// Returns the number after `key` in the process's status file.
inline std::optional<std::uint64_t> status_number(const std::string& process, std::string_view key,
                                                  int base) {
  std::ifstream status("/proc/" + process + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size()), nullptr, base);
  }
  return std::nullopt;
}

/// Returns a size from a process's status file, such as "VmRSS:".
inline std::optional<std::uint64_t> status_bytes(const std::string& process, std::string_view key) {
  const std::optional<std::uint64_t> kilobytes = status_number(process, key, 10);
  return kilobytes ? std::optional(*kilobytes * 1024) : std::nullopt;
}

}  // namespace spb::detail

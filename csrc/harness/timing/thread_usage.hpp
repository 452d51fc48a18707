// What the kernel has counted for the calling thread.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <optional>

#include "spbench/detail/units.hpp"

namespace spb::detail {

inline Nanos thread_cpu() noexcept {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

/// Returns how often another thread has taken this one's core.
inline long thread_preemptions() noexcept {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

/// Returns how long this thread has been ready to run and had no core. The file is opened each
/// time, because a run may have more threads than it may have open files.
inline std::optional<Nanos> thread_run_delay() noexcept {
  std::array<char, 80> text{};
  const int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  const bool has_text = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  char* second = nullptr;
  if (!has_text || std::strtoll(text.data(), &second, 10) < 0) return std::nullopt;
  return std::strtoll(second, nullptr, 10);
}

}  // namespace spb::detail

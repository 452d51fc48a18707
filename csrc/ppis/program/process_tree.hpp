// A program's process, and all that it starts.
#pragma once

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "harness/probes/descendants.hpp"
#include "ppis/program/descriptors.hpp"

namespace spb::ppis::program {

/// This process must have no other children. Any thread may call any function.
class ProcessTree {
 public:
  /// `streams` become the program's standard input, output and error. No shell reads the command.
  void start(std::vector<std::string> command, const std::string& folder,
             std::vector<std::string> variables, const std::array<int, 3>& streams) {
    const std::scoped_lock lock(mutex_);
    if (was_ended_) throw std::runtime_error("stopped");
    // Orphans then become children of this process, which can count their time and end them.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; const int descriptor : streams)
      posix_spawn_file_actions_adddup2(&actions, descriptor, number++);
#if __GLIBC_PREREQ(2, 29)
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
#else
    // The run's own paths are absolute, so this process can move with the program.
    if (chdir(folder.c_str()) != 0) throw InputError("-program: cannot enter " + folder + ".");
#endif
    // Python ignores SIGPIPE, and a program would inherit that.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t every;
    sigfillset(&every);
    posix_spawnattr_setsigdefault(&attributes, &every);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    for (char** each = environ; *each != nullptr; ++each) {
      const std::string_view name(*each, std::strcspn(*each, "=") + 1);
      if (std::ranges::none_of(variables, [&](const auto& own) { return own.starts_with(name); }))
        variables.emplace_back(*each);
    }
    const int error = posix_spawnp(&first_, command.front().c_str(), &actions, &attributes,
                                   pointers(command).data(), pointers(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) {
      first_ = 0;
      throw InputError("-program: cannot run " + command.front() + ": " +
                       std::generic_category().message(error) + ".");
    }
    inherited_peak_ = detail::status_bytes("self", "VmHWM:").value_or(0);
  }

  /// Returns the wait status of the program's first process, once that has ended.
  std::optional<int> status() {
    const std::scoped_lock lock(mutex_);
    reap();
    return status_;
  }

  /// Throws if the first process has ended in any way but with code 0.
  void check_status() {
    const int ended = status().value_or(0);
    if (WIFSIGNALED(ended)) {
      const char* name = strsignal(WTERMSIG(ended));  // NOLINT(concurrency-mt-unsafe)
      throw std::runtime_error("the program was ended by signal " +
                               std::to_string(WTERMSIG(ended)) + " (" + name + ")");
    }
    if (WEXITSTATUS(ended) != 0)
      throw std::runtime_error("the program exited with code " +
                               std::to_string(WEXITSTATUS(ended)));
  }

  /// Whether every thread of the program is asleep.
  [[nodiscard]] static bool is_idle() {
    for (const pid_t process : detail::list_descendants()) {
      for (const pid_t thread : detail::list_threads(std::to_string(process))) {
        const std::vector<std::string> fields = detail::stat_fields(thread);
        if (!fields.empty() && (fields.front() == "R" || fields.front() == "D")) return false;
      }
    }
    return true;
  }

  /// The kernel adds a child's CPU time to its parent's only if the parent waits for it.
  [[nodiscard]] static bool ignores_sigchld() {
    return std::ranges::any_of(detail::list_descendants(), [](pid_t process) {
      const auto ignored = detail::status_number(std::to_string(process), "SigIgn:", 16);
      return ((ignored.value_or(0) >> unsigned{SIGCHLD - 1}) & 1U) != 0;
    });
  }

  /// Returns what all processes have now, or the peak of any one of them if that is more.
  std::uint64_t peak_resident_bytes() {
    std::uint64_t now = 0;
    std::uint64_t largest = 0;
    for (const pid_t process : detail::list_descendants()) {
      now += detail::status_bytes(std::to_string(process), "VmRSS:").value_or(0);
      largest =
          std::max(largest, detail::status_bytes(std::to_string(process), "VmHWM:").value_or(0));
    }
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    // The kernel's figure for an ended child starts from that of this process.
    const std::uint64_t ended = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
    const std::scoped_lock lock(mutex_);
    return std::max({now, largest, ended > inherited_peak_ + kSlackBytes ? ended : 0});
  }

  /// Asks every process to end, and soon kills those that have not.
  void end() noexcept {
    using namespace std::chrono_literals;
    const std::scoped_lock lock(mutex_);
    if (std::exchange(was_ended_, true) || first_ == 0) return;
    const auto start = std::chrono::steady_clock::now();
    try {
      for (int signal = SIGTERM; reap() && std::chrono::steady_clock::now() < start + 2s;) {
        if (!status_) kill(first_, signal);
        for (const pid_t process : detail::list_descendants()) kill(process, signal);
        std::this_thread::sleep_for(2ms);
        signal = std::chrono::steady_clock::now() < start + 200ms ? 0 : SIGKILL;
      }
    } catch (const std::exception&) {
      kill(first_, SIGKILL);  // The run's parent ends the others, by their process group.
    }
  }

 private:
  static constexpr std::uint64_t kSlackBytes = 1U << 20U;

  static std::vector<char*> pointers(std::vector<std::string>& texts) {
    std::vector<char*> found(texts.size() + 1);
    std::ranges::transform(texts, found.begin(), [](std::string& each) { return each.data(); });
    return found;
  }

  /// Waits for the children that have ended. Returns whether any is left.
  bool reap() noexcept {
    int ended = 0;
    pid_t child = 0;
    while (first_ != 0 && (child = waitpid(-1, &ended, WNOHANG)) > 0) {
      if (child == first_) status_ = ended;
    }
    return first_ != 0 && child == 0;
  }

  std::mutex mutex_;
  pid_t first_ = 0;
  std::optional<int> status_;
  std::uint64_t inherited_peak_ = 0;
  bool was_ended_ = false;
};

}  // namespace spb::ppis::program

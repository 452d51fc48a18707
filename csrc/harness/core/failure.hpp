// The first thing that went wrong in a run.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "harness/core/futex.hpp"

namespace spb::detail {

struct Failure {
  enum class Kind : std::uint8_t { failed, bad_input, wrong_output, stopped };
  Kind kind;
  std::string message;
};

/// The flag that stops a run. Once it is raised, every part of the stream skips its work, so that
/// the pipeline drains at once.
class Halt {
 public:
  [[nodiscard]] bool raised() const noexcept { return raised_.load(std::memory_order_relaxed); }
  /// Keeps only the first failure, because later ones are its consequences.
  void raise(Failure::Kind kind, std::string message) noexcept;
  /// Halts the run with the exception that is being handled. `place` names the stage, such as "the
  /// source".
  void raise_current(std::string_view place) noexcept;
  [[nodiscard]] std::optional<Failure> failure() const;

  /// This counter is incremented on a failure, and on any other change that a sleeping source must
  /// see.
  [[nodiscard]] threading::FutexCounter& wake() noexcept { return wake_; }

 private:
  std::atomic<bool> raised_{false};
  alignas(threading::kCacheLine) threading::FutexCounter wake_;
  mutable std::mutex mutex_;
  std::optional<Failure> failure_;
};

}  // namespace spb::detail

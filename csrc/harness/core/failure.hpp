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

/// Once raised, every part of the stream skips its work, so that the pipeline drains at once.
class Halt {
 public:
  [[nodiscard]] bool raised() const noexcept { return raised_.load(std::memory_order_relaxed); }
  /// Later failures are consequences of the first, and are dropped.
  void raise(Failure::Kind kind, std::string message) noexcept;
  /// Raises the exception being handled. `place` names the stage, such as "the source".
  void raise_current(std::string_view place) noexcept;
  [[nodiscard]] std::optional<Failure> failure() const;

  /// Moves on a failure, and on anything else that a sleeping source must look at.
  [[nodiscard]] threading::FutexCounter& wake() noexcept { return wake_; }

 private:
  std::atomic<bool> raised_{false};
  alignas(threading::kCacheLine) threading::FutexCounter wake_;
  mutable std::mutex mutex_;
  std::optional<Failure> failure_;
};

}  // namespace spb::detail

// What the functions of a keyed state get, with each value and each timer.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spbench/detail/transforms.hpp"
#include "spbench/lines.hpp"

namespace spb {

template <class State, class Out>
class KeyContext {
 public:
  KeyContext(std::optional<State>& its_state, Time now, std::vector<Time>& timers, RowBuffer& out)
      : state(its_state), now_(now), timers_(&timers), emit_(out) {}

  /// Returns the time of the value, or of the timer.
  [[nodiscard]] Time now() const noexcept { return now_; }

  /// The timer goes off after all of the key's values before `time`, and before all others.
  void set_timer(Time time) {
    if (time <= now_ || time >= kMaxTime)
      throw WrongOutput("a timer must be later than " + std::to_string(now_) + ", which is now");
    timers_->push_back(time);
  }

  /// Gives a result with these bounds. Its latency counts from the record that took the watermark
  /// to `end`, which may be at most 1 ms before now.
  void emit(Time start, Time end, Out value) {
    if (start >= end || end < now_ - 1 || end >= kMaxTime) {
      throw WrongOutput("a result at " + std::to_string(now_) + " cannot have the bounds " +
                        std::to_string(start) + " and " + std::to_string(end));
    }
    emit_({.start = start, .value = std::move(value)}, end - 1);
  }

  /// The key's state is empty at first. A key with no state and no timer takes no memory.
  std::optional<State>& state;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)

 private:
  Time now_;
  std::vector<Time>* timers_;
  Emit<Spanning<Out>> emit_;
};

}  // namespace spb

// How a thread waits for another.
#pragma once

#include <cstdint>

#include "harness/core/futex.hpp"
#include "spbench/stream.hpp"

namespace spb::ppis {

/// Returns once `ready` accepts the counter's value. `block` sleeps at once and `spin` never does,
/// so that a comparison of the two measures what their names say. Any other policy blocks here.
template <class Ready>
void await(threading::FutexCounter& word, WaitPolicy policy, Ready ready) noexcept {
  for (std::uint32_t seen = word.load(); !ready(seen); seen = word.load()) {
    if (policy == WaitPolicy::spin) {
      threading::cpu_relax();
    } else {
      word.sleep_while(seen);
    }
  }
}

}  // namespace spb::ppis

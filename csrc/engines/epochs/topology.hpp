// Which NUMA node an evaluator is on.
#pragma once

#include <sched.h>

#include <cstddef>
#include <filesystem>
#include <string>

namespace spb::ppis::epochs {

class NumaTopology {
 public:
  /// Evaluators are assigned to `simulated` nodes in turn. If `simulated` is 0, the machine's own
  /// nodes are used.
  explicit NumaTopology(std::size_t simulated) : simulated_(simulated != 0), nodes_(simulated) {
    std::error_code absent;
    for (std::size_t node = 0; !simulated_ && node < kMaxNodes; ++node) {
      if (node == 0 ||
          std::filesystem::exists("/sys/devices/system/node/node" + std::to_string(node), absent))
        nodes_ = node + 1;
    }
  }

  [[nodiscard]] std::size_t nodes() const noexcept { return nodes_; }
  /// Call this on the evaluator's own thread. The answer may change unless the thread is pinned.
  [[nodiscard]] std::size_t node_of(std::size_t evaluator) const noexcept {
    unsigned node = 0;
    if (!simulated_ && nodes_ > 1) getcpu(nullptr, &node);
    return (simulated_ ? evaluator : node) % nodes_;
  }

 private:
  static constexpr std::size_t kMaxNodes = 64;
  bool simulated_;
  std::size_t nodes_;
};

}  // namespace spb::ppis::epochs

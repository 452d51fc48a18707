// Between two sets of an all-to-all, a worker shares its thread with a node that takes from many
// inputs, and with a node that sends to many outputs. Include this header after FastFlow's settings
// are defined.
#pragma once

#include <ff/ff.hpp>

namespace spb::ppis {

struct Gather final : ff::ff_minode {
  void* svc(void* task) override { return task; }
};
struct Scatter final : ff::ff_monode {
  void* svc(void* task) override { return task; }
};

/// ff_comb's own blocking_mode leaves out the gathering node, which would then spin.
class CombinedNode final : public ff::ff_comb {
 public:
  CombinedNode(ff::ff_node* first, ff::ff_node* second) : ff::ff_comb(first, second) {}

 protected:
  void blocking_mode(bool blocking) override {
    ff::ff_comb::blocking_mode(blocking);
    ff::ff_minode::blocking_mode(blocking);  // NOLINT(bugprone-parent-virtual-call)
  }
};

}  // namespace spb::ppis

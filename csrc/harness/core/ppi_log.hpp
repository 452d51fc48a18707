// The warnings, notes and policy switches that a PPI reports during a run. Any thread may add to
// them.
#pragma once

#include <cmath>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/detail/units.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

struct PolicySwitch {
  Nanos time;
  std::string queue;
  WaitPolicy policy;
  std::string reason;
};

class PpiLog {
 public:
  struct Entries {
    std::vector<Remarks::Warning> warnings;
    std::map<std::string, double> notes;
    std::vector<PolicySwitch> switches;
  };

  template <class Use>
  auto with_entries(Use use) {
    const std::scoped_lock lock(mutex_);
    return use(entries_);
  }

  /// Throws InputError for a value that is not finite.
  void note(const std::string& name, double value) {
    if (!std::isfinite(value)) throw InputError("the note " + name + " is not a finite number");
    with_entries([&](Entries& entries) { entries.notes[name] = value; });
  }

 private:
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace spb::detail

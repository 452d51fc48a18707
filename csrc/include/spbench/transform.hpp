// A pipeline of transforms as an engine sees it, after Miao and others' StreamBox. pipeline.hpp
// builds one.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "spbench/batch.hpp"
#include "spbench/windows.hpp"

namespace spb {

/// query_kernels.hpp defines this class, under its name in the first release.
class Parcel;
using RowBuffer = Parcel;

/// Rows of one epoch, flat in memory. Several bundles may share them, and then none changes them.
struct Bundle {
  std::shared_ptr<RowBuffer> rows;
  /// A bit for each row, so that a filter moves none. Empty if all are there.
  std::vector<std::uint64_t> present;

  /// Calls `use` with the place of each row that is there, of `size` in all.
  template <class Use>
  void for_each(std::size_t size, Use use) const {
    for (std::size_t place = 0; present.empty() && place < size; ++place) use(place);
    for (std::size_t word = 0; word < present.size(); ++word) {
      for (std::uint64_t bits = present[word]; bits != 0; bits &= bits - 1) {
        use((64 * word) + static_cast<std::size_t>(std::countr_zero(bits)));
      }
    }
  }
};

/// One call of a transform.
struct Call {
  std::size_t evaluator = 0;  ///< No two calls with the same one run at once.
  std::size_t input = 0;      ///< Which of the transform's the bundle came by.
  BatchHandle cause;          ///< The batch that the bundle came of, if it did of one.
  std::vector<Bundle> out;    ///< What the call emits. It stays in the call's epoch.
};

/// process() runs on many threads at once, for any epochs, and while an earlier epoch is closed.
/// Watermarks come one at a time and rise, each after all bundles of its epoch. With two inputs it
/// is the lesser of theirs.
class Transform : public Interface {
 public:
  struct Closing {
    Time watermark;         ///< To pass on. If it has not risen, it is cancelled.
    std::size_t tasks = 0;  ///< Calls of close() to make first, which may run at once.
  };

  virtual void start(std::size_t /*evaluators*/) {}
  virtual void process(const Bundle& bundle, Call& call) = 0;
  virtual Closing begin_closing(Time watermark) { return {.watermark = watermark}; }
  virtual void close(std::size_t /*task*/, Time /*watermark*/, Call& /*call*/) {}
  /// The least watermark after this one at which it has windows to emit, if it knows.
  [[nodiscard]] Time next_window_end(Time watermark) const noexcept {
    return next_moment(watermark);
  }
  /// The first release's name of next_window_end(). A subclass overrides this one.
  [[nodiscard]] virtual Time next_moment(Time /*watermark*/) const noexcept { return kEndOfTime; }
};

/// The first steps are the stream's inputs, which have no transform. Each other takes from one or
/// two earlier steps, and the last one's rows are the results.
struct PipelineStep {
  std::string name;
  Transform* transform = nullptr;
  std::vector<std::size_t> from;
};

}  // namespace spb

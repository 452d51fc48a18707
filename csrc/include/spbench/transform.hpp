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

/// Rows of one epoch, flat in memory. Several bundles may share the rows, and then none may change
/// them.
struct Bundle {
  std::shared_ptr<RowBuffer> rows;
  /// A bit for each row that is present, so that a filter need not move rows. The vector is empty
  /// if all rows are present.
  std::vector<std::uint64_t> present;

  /// Calls `use` with the index of each row that is present. `size` is the number of rows in the
  /// buffer.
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
  std::size_t evaluator = 0;  ///< No two calls with the same evaluator run at once.
  std::size_t input = 0;      ///< The input of the transform on which the bundle arrived.
  BatchHandle cause;          ///< The batch that the bundle derives from, if there is one.
  std::vector<Bundle> out;    ///< What the call emits, which stays in the call's epoch.
};

/// process() runs on many threads at once, for any epochs, and also while an earlier epoch is being
/// closed. Watermarks come one at a time and rise, each after all bundles of its epoch. A transform
/// with two inputs gets the lesser of their watermarks.
class Transform : public Interface {
 public:
  struct Closing {
    Time watermark;         ///< The watermark to pass on. It is cancelled if it has not risen.
    std::size_t tasks = 0;  ///< The number of close() calls to make first, which may run at once.
    bool partial = false;   ///< Windows are left to close, so begin_step() must be called again.
  };

  /// Whether any of the transform's results may wait for a watermark.
  [[nodiscard]] virtual bool needs_watermarks() const noexcept { return true; }
  virtual void start(std::size_t /*evaluators*/) {}
  virtual void process(const Bundle& bundle, Call& call) = 0;
  virtual Closing begin_closing(Time watermark) { return {.watermark = watermark}; }
  /// An engine may call this in place of begin_closing(). The transform may then close only its
  /// first windows, to give about `most_results` rows.
  virtual Closing begin_step(Time watermark, std::size_t /*most_results*/) {
    return begin_closing(watermark);
  }
  virtual void close(std::size_t /*task*/, Time /*watermark*/, Call& /*call*/) {}
  /// Returns the least watermark after `watermark` at which the transform has windows to emit, or
  /// kEndOfTime if it does not know.
  [[nodiscard]] Time next_window_end(Time watermark) const noexcept {
    return next_moment(watermark);
  }
  /// The first release's name of next_window_end(). A subclass overrides this one.
  [[nodiscard]] virtual Time next_moment(Time /*watermark*/) const noexcept { return kEndOfTime; }
};

/// The first steps are the stream's inputs, which have no transform. Every other step takes from
/// one or two earlier steps, and the last step's rows are the results.
struct PipelineStep {
  std::string name;
  Transform* transform = nullptr;
  std::vector<std::size_t> from;
};

}  // namespace spb

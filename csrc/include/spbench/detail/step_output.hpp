// The output of one step of a pipeline that is being built.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "spbench/detail/built_pipeline.hpp"

namespace spb {

template <class Value>
class Values;

namespace detail {

/// The output of one step. All copies share the pipeline, until write() takes the pipeline away.
struct StepOutput {
  [[nodiscard]] PipelineBase& pipeline() const {
    if (!*shared) throw InputError("a pipeline is used after its write()");
    return **shared;
  }
  [[nodiscard]] StepOutput then(const std::string& name,
                                std::unique_ptr<Transform> transform) const {
    return {.shared = shared,
            .step = pipeline().add(name, std::move(transform), {step}),
            .length = length};
  }
  [[nodiscard]] StepOutput with(const StepOutput& other, const std::string& name,
                                std::unique_ptr<Transform> transform,
                                std::optional<Time> its_length) const {
    if (other.shared != shared) throw InputError(name + " takes two outputs of one pipeline");
    return {.shared = shared,
            .step = pipeline().add(name, std::move(transform), {step, other.step}),
            .length = its_length};
  }
  /// Returns the one length of the values' windows, which a transform needs if its output does not
  /// derive from a single value. Throws InputError if the lengths differ.
  [[nodiscard]] Time one_length(const std::string& name) const {
    if (!length)
      throw InputError(name +
                       " follows a union of windows of different lengths, so its values would have "
                       "no bounds. Put it before the union.");
    return *length;
  }
  template <class In, class Out, class Each>
  [[nodiscard]] StepOutput by_row(const std::string& name, Each each,
                                  std::optional<Time> own_length = std::nullopt) const {
    return then(name, std::make_unique<RowByRow<In, Out, Each>>(std::move(each), own_length));
  }

  std::shared_ptr<std::unique_ptr<PipelineBase>> shared;
  std::size_t step;
  // The length of the values' windows, if they all have the same length.
  std::optional<Time> length = 1;
};
using Tap = StepOutput;  // The name in the first release.

}  // namespace detail

}  // namespace spb

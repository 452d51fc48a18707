// The four patterns, as shapes that each PPI builds in its own way.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spbench/ppi.hpp"

namespace spb::ppis {

enum class Pattern : std::uint8_t { farm, pipeline, pipe_farm, farm_pipe };

/// Operators that one thread calls in a row.
struct Node {
  std::vector<Replica*> replicas;
  std::string name;  // This is the name of the first operator.

  void operator()(Batch& batch) const noexcept {
    for (Replica* replica : replicas) (*replica)(batch);
  }
};

/// A pipeline of nodes.
using Lane = std::vector<Node>;

/// A part of the graph in which each batch takes one of several equal lanes.
struct Section {
  std::vector<Lane> lanes;
  // The section is a farm, even if it has one lane. Otherwise it is a single node.
  bool replicated = false;
  bool in_order = false;  // The section's operator needs the batches in stream order.
  // If this is set, each lane runs one part of this operator, and has no replicas.
  const OperatorHandle* keyed = nullptr;
  std::vector<Part*> parts;  // These are the parts of `keyed`, one for each lane.

  /// Whether the section is a farm of replicas or of parts, from which batches leave in any order.
  [[nodiscard]] bool is_farm() const noexcept { return replicated || keyed != nullptr; }
  [[nodiscard]] std::size_t depth() const noexcept { return lanes.front().size(); }
};

inline constexpr std::size_t kMaxInFlight = std::size_t{1} << 21U;

/// What lies between the source and the sink.
struct Layout {
  std::vector<Section> sections;

  [[nodiscard]] std::size_t nodes() const noexcept {
    std::size_t count = 0;
    for (const Section& section : sections) count += section.lanes.size() * section.depth();
    return count;
  }

  /// Returns the operator that this section divides, or null if it divides none or is the sink.
  [[nodiscard]] const OperatorHandle* keyed_at(std::size_t section) const noexcept {
    return section < sections.size() ? sections[section].keyed : nullptr;
  }

  [[nodiscard]] bool follows_farm(std::size_t section) const noexcept {
    return section != 0 && sections[section - 1].is_farm();
  }

  /// Returns how many batches may be in flight with queues of this length. Bounded queues are not
  /// enough: behind one slow batch, the others would pile up without end where order is restored.
  /// The bound is well above what the queues hold, so it takes effect only in that case.
  [[nodiscard]] std::size_t window(std::size_t queue) const noexcept {
    return std::min<std::size_t>((nodes() + 1) * ((2 * queue) + 32), kMaxInFlight);
  }
};

inline constexpr std::size_t kMaxNodes = 8192;

inline void fill_lanes(Section& section, std::span<const OperatorHandle> operators,
                       std::size_t depth) {
  for (std::size_t lane = 0; lane < section.lanes.size(); ++lane) {
    section.lanes[lane].resize(depth);
    if (section.keyed != nullptr) {
      section.parts.push_back(&section.keyed->part(lane));
      continue;
    }
    for (std::size_t i = 0; i < operators.size(); ++i) {
      Node& node = section.lanes[lane][i % depth];
      if (node.replicas.empty()) node.name = operators[i].name();
      node.replicas.push_back(&operators[i].replica(lane));
    }
  }
}

/// This makes every replica and part, so call it before the first Stream::next.
inline Layout lay_out(Stream& stream, Pattern pattern) {
  const bool groups = pattern == Pattern::farm || pattern == Pattern::farm_pipe;
  Layout layout;
  for (std::span<const OperatorHandle> rest = stream.operators(); !rest.empty();) {
    Section section;
    section.in_order = !rest.front().replicable();
    section.replicated = !section.in_order && pattern != Pattern::pipeline;
    std::size_t taken = 1;
    while (section.replicated && groups && taken < rest.size() && rest[taken].replicable()) ++taken;

    const std::size_t workers = pattern == Pattern::pipe_farm
                                    ? stream.settings().workers_of(rest.front().name())
                                    : stream.settings().nthreads;
    if (rest.front().divisible() && workers > 1 && pattern != Pattern::pipeline)
      section.keyed = &rest.front();
    section.lanes.resize(section.is_farm() ? workers : 1);
    const std::size_t depth = pattern == Pattern::farm ? 1 : taken;
    if (layout.nodes() + (section.lanes.size() * depth) > kMaxNodes) {
      const std::string count = stream.settings().workers.empty()
                                    ? "-nthreads times the number of operators"
                                    : "the sum of all operators' workers";
      throw InputError(count + " is above " + std::to_string(kMaxNodes) +
                       ". Use fewer threads, or the farm pattern.");
    }
    fill_lanes(section, rest.first(taken), depth);
    layout.sections.push_back(std::move(section));
    rest = rest.subspan(taken);
  }
  return layout;
}

/// Declares the four patterns, all run by one function.
inline void declare_patterns(Ppi& ppi, void (*run)(Stream&, Pattern)) {
  ppi.chain("farm", [run](Stream& stream) { run(stream, Pattern::farm); });
  ppi.chain("pipeline", [run](Stream& stream) { run(stream, Pattern::pipeline); });
  ppi.chain("pipe-farm", [run](Stream& stream) { run(stream, Pattern::pipe_farm); });
  ppi.chain("farm-pipe", [run](Stream& stream) { run(stream, Pattern::farm_pipe); });
}

}  // namespace spb::ppis

// Which of a farm's workers need each row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "engines/windows/shape.hpp"
#include "spbench/query_kernels.hpp"

namespace spb::ppis::windows {

class Router {
 public:
  /// `grid` has the windows of the pattern that the farm is a part of.
  Router(Step::Role role, const Grid& grid, std::size_t degree)
      : role_(role), grid_(grid), degree_(static_cast<Time>(degree)), indices_(degree) {
    const Time pane = std::gcd(grid.window(), grid.slide());
    if (role == Step::Role::keys) owners_.assign(std::size_t{1} << kBucketBits, kUnassigned);
    if (role == Step::Role::panes) grid_ = grid.with(pane, pane);
    // The time of a partial result is its window's start.
    if (role == Step::Role::reduce) grid_ = grid.with(grid.slide(), grid.slide());
  }

  [[nodiscard]] Grid grid_of(std::size_t worker) const {
    return by_window() ? grid_.share(static_cast<Time>(worker), degree_) : grid_;
  }
  [[nodiscard]] bool broadcasts() const noexcept {
    return degree_ == 1 || (by_window() && grid_.window() >= degree_ * grid_.slide());
  }

  /// Returns the workers that need any of the rows. Clear their indices() before the next call.
  std::span<const std::uint32_t> route(const RowHeaders& headers, const RowIndices* indices) {
    chosen_.clear();
    if (role_ == Step::Role::keys) {
      for_each_row(indices, headers.size(),
                   [&](std::uint32_t row) { route_to(owner_of(headers[row].hash), row); });
    } else if (by_window()) {
      for_each_row(indices, headers.size(),
                   [&](std::uint32_t row) { route_by_window(headers[row], row); });
    } else if (grid_.by_count()) {
      for_each_row(indices, headers.size(),
                   [&](std::uint32_t row) { route_by_position(headers[row], row); });
    } else {
      for_each_row(indices, headers.size(), [&](std::uint32_t row) {
        route_to(next_worker_, row);
        next_worker_ = next_worker_ + 1 == indices_.size() ? 0 : next_worker_ + 1;
      });
    }
    return chosen_;
  }
  [[nodiscard]] RowIndices& indices(std::size_t worker) noexcept { return indices_[worker]; }

 private:
  static constexpr unsigned kBucketBits = 12;
  static constexpr std::uint32_t kUnassigned = ~std::uint32_t{0};

  [[nodiscard]] bool by_window() const noexcept {
    return role_ != Step::Role::keys && role_ != Step::Role::map;
  }

  /// Buckets of keys are assigned to workers in turn, as they first appear. By hash alone, two keys
  /// would leave one of two workers idle half of the time.
  std::size_t owner_of(std::uint64_t hash) noexcept {
    std::uint32_t& owner = owners_[hash >> (64U - kBucketBits)];
    if (owner == kUnassigned) [[unlikely]] {
      owner = static_cast<std::uint32_t>(next_worker_++ % indices_.size());
    }
    return owner;
  }

  [[gnu::always_inline]] void route_to(std::size_t worker, std::uint32_t row_index) {
    RowIndices& its = indices_[worker];
    if (its.empty()) [[unlikely]] {
      chosen_.push_back(static_cast<std::uint32_t>(worker));
    }
    its.push_back(row_index);
  }

  /// This is algorithm 2 of the WindFlow paper. Neighbouring rows mostly have the same time, so the
  /// results of the divisions are reused.
  void route_by_window(const RowHeader& header, std::uint32_t row) {
    const Time at = header.at - grid_.offset(header.hash);
    if (at != last_at_) {
      last_at_ = at;
      const Time first = grid_.first_start(at, 0);
      last_first_worker_ = floor_mod(first / grid_.slide(), degree_);
      last_windows_ = first > at ? 0 : std::min(((at - first) / grid_.slide()) + 1, degree_);
    }
    Time worker = grid_.first_worker(header.hash, degree_) + last_first_worker_;
    for (Time left = last_windows_; left != 0; --left, ++worker) {
      worker -= worker >= degree_ ? degree_ : 0;
      route_to(static_cast<std::size_t>(worker), row);
    }
  }

  /// Every worker must learn that a count window is complete, though only one worker gets its last
  /// record.
  void route_by_position(const RowHeader& header, std::uint32_t row) {
    const auto owner = static_cast<std::size_t>(header.at % degree_);
    if (grid_.first_start(header.at, grid_.offset(header.hash)) + grid_.window() != header.at + 1) {
      route_to(owner, row);
      return;
    }
    for (std::size_t worker = 0; worker < indices_.size(); ++worker)
      route_to(worker, worker == owner ? row : row | kOnlyCloses);
  }

  Step::Role role_;
  Grid grid_;
  Time degree_;
  std::vector<RowIndices> indices_;
  std::vector<std::uint32_t> chosen_;
  std::vector<std::uint32_t> owners_;
  std::size_t next_worker_ = 0;
  Time last_at_ = kStartOfTime;
  Time last_first_worker_ = 0;
  Time last_windows_ = 0;
};

}  // namespace spb::ppis::windows

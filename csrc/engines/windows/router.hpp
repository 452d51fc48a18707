// Which of a farm's workers need each row.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "engines/windows/shape.hpp"
#include "spbench/query_kernels.hpp"

namespace spb::ppis::windows {

/// The workers that need rows of one buffer.
struct Routes {
  std::vector<std::uint32_t> workers;
  std::vector<RowIndices> indices;  // There is a list for each of `workers`, and some are spare.
};

/// Any number of threads may route at once.
class Router {
 public:
  /// `grid` has the windows of the pattern that the farm is a part of.
  Router(Step::Role role, const Grid& grid, std::size_t degree)
      : role_(role),
        grid_(grid),
        degree_(static_cast<Time>(degree)),
        owners_(role == Step::Role::keys ? std::size_t{1} << kBucketBits : 0) {
    const Time pane = std::gcd(grid.window(), grid.slide());
    if (role == Step::Role::panes) grid_ = grid.with(pane, pane);
    // The time of a partial result is its window's start.
    if (role == Step::Role::reduce) grid_ = grid.with(grid.slide(), grid.slide());
  }

  [[nodiscard]] Grid grid_of(std::size_t worker) const {
    return by_window() ? grid_.share(static_cast<Time>(worker), degree_) : grid_;
  }
  /// Whether every worker needs every row, so that there is nothing to route.
  [[nodiscard]] bool broadcasts() const noexcept {
    return degree_ == 1 || (by_window() && grid_.window() >= degree_ * grid_.slide());
  }

  void route(const RowHeaders& headers, const RowIndices* indices, Routes& routes) {
    thread_local std::vector<RowIndices> by_worker;
    by_worker.resize(std::max(by_worker.size(), static_cast<std::size_t>(degree_)));
    routes.workers.clear();
    Lists lists{.by_worker = by_worker.data(), .workers = &routes.workers};
    const auto for_each = [&](auto use) { for_each_row(indices, headers.size(), use); };
    if (role_ == Step::Role::keys && degree_ <= kFewWorkers && indices == nullptr) {
      route_to_few(headers, lists);
    } else if (role_ == Step::Role::keys) {
      for_each([&](std::uint32_t row) { lists.add(owner_of(headers[row].hash), row); });
    } else if (by_window()) {
      WindowsAt last;
      for_each([&](std::uint32_t row) { route_by_window(headers[row], row, last, lists); });
    } else if (grid_.by_count()) {
      for_each([&](std::uint32_t row) { route_by_position(headers[row], row, lists); });
    } else {
      const auto degree = static_cast<std::size_t>(degree_);
      std::size_t worker = turns_.fetch_add(indices != nullptr ? indices->size() : headers.size(),
                                            std::memory_order_relaxed) %
                           degree;
      for_each([&](std::uint32_t row) {
        lists.add(worker, row);
        worker = worker + 1 == degree ? 0 : worker + 1;
      });
    }
    routes.indices.resize(std::max(routes.indices.size(), routes.workers.size()));
    for (std::size_t place = 0; place < routes.workers.size(); ++place) {
      routes.indices[place].clear();
      routes.indices[place].swap(lists.by_worker[routes.workers[place]]);
    }
  }

 private:
  static constexpr unsigned kBucketBits = 12;
  static constexpr Time kFewWorkers = 4;

  struct Lists {
    [[gnu::always_inline]] void add(std::size_t worker, std::uint32_t row) const {
      RowIndices& its = by_worker[worker];
      if (its.empty()) [[unlikely]] {
        workers->push_back(static_cast<std::uint32_t>(worker));
      }
      its.push_back(row);
    }

    RowIndices* by_worker;
    std::vector<std::uint32_t>* workers;
  };
  struct WindowsAt {
    Time at = kStartOfTime;
    Time first_worker = 0;
    Time count = 0;
  };

  [[nodiscard]] bool by_window() const noexcept {
    return role_ != Step::Role::keys && role_ != Step::Role::map;
  }

  /// Buckets of keys are assigned to workers in turn, as they first appear. By hash alone, two keys
  /// would leave one of two workers idle half of the time.
  std::size_t owner_of(std::uint64_t hash) {
    std::atomic<std::uint16_t>& bucket = owners_[hash >> (64U - kBucketBits)];
    const std::uint16_t owner = bucket.load(std::memory_order_relaxed);
    return (owner != 0 ? owner : assign(bucket)) - std::size_t{1};
  }
  [[gnu::noinline, gnu::cold]] std::uint16_t assign(std::atomic<std::uint16_t>& bucket) {
    const std::scoped_lock lock(assigning_);
    if (bucket == 0)
      bucket = static_cast<std::uint16_t>(1 + (turns_++ % static_cast<std::size_t>(degree_)));
    return bucket;
  }

  /// Appending each row to its worker's list would wait for the last append to the same list. With
  /// few workers, a pass without a branch for each of them is quicker.
  void route_to_few(const RowHeaders headers, Lists& lists) {
    thread_local std::vector<std::uint16_t> scratch;
    scratch.resize(std::max(scratch.size(), headers.size()));
    const std::span owners = std::span(scratch).first(headers.size());
    for (std::size_t row = 0; row < owners.size(); ++row)
      owners[row] = static_cast<std::uint16_t>(owner_of(headers[row].hash));
    const auto workers = static_cast<std::uint16_t>(degree_);
    for (std::uint16_t worker = 0; worker < workers; ++worker) {
      const auto count = static_cast<std::size_t>(std::ranges::count(owners, worker));
      if (count == 0) continue;
      lists.workers->push_back(worker);
      RowIndices& its = lists.by_worker[worker];
      its.resize(count);
      std::uint32_t* out = its.data();
      for (std::uint32_t row = 0; out != its.data() + count; ++row) {
        *out = row;
        out += owners[row] == worker ? 1 : 0;
      }
    }
  }

  /// This is algorithm 2 of the WindFlow paper. Neighbouring rows mostly have the same time, so the
  /// results of the divisions are reused.
  void route_by_window(const RowHeader& header, std::uint32_t row, WindowsAt& last,
                       Lists& lists) const {
    const Time at = header.at - grid_.offset(header.hash);
    if (at != last.at) {
      const Time first = grid_.first_start(at, 0);
      last = {.at = at,
              .first_worker = floor_mod(first / grid_.slide(), degree_),
              .count = first > at ? 0 : std::min(((at - first) / grid_.slide()) + 1, degree_)};
    }
    Time worker = grid_.first_worker(header.hash, degree_) + last.first_worker;
    for (Time left = last.count; left != 0; --left, ++worker) {
      worker -= worker >= degree_ ? degree_ : 0;
      lists.add(static_cast<std::size_t>(worker), row);
    }
  }

  /// Every worker must learn that a count window is complete, though only one worker gets its last
  /// record.
  void route_by_position(const RowHeader& header, std::uint32_t row, Lists& lists) const {
    const auto owner = static_cast<std::size_t>(header.at % degree_);
    if (grid_.first_start(header.at, grid_.offset(header.hash)) + grid_.window() != header.at + 1) {
      lists.add(owner, row);
      return;
    }
    for (std::size_t worker = 0; std::cmp_less(worker, degree_); ++worker)
      lists.add(worker, worker == owner ? row : row | kOnlyCloses);
  }

  Step::Role role_;
  Grid grid_;
  Time degree_;
  // Each is the number of a bucket's worker plus 1, or 0 until the bucket's first key comes.
  std::vector<std::atomic<std::uint16_t>> owners_;
  alignas(128) std::atomic<std::size_t> turns_{0};
  std::mutex assigning_;
};

}  // namespace spb::ppis::windows

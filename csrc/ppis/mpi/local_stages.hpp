// The threads of rank 0 that never call MPI: the source, each serial operator, and the sink. A wait
// for an arrival, or a slow sink, therefore holds up no message.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "engines/channels/credits.hpp"
#include "harness/core/wait_word.hpp"
#include "ppis/common/layout.hpp"
#include "ppis/common/reorder.hpp"
#include "spbench/stream.hpp"

namespace spb::mpi {

/// A batch, and how many operators it has been through.
struct Visit {
  BatchHandle batch;
  std::size_t done = 0;
};

/// From any thread to one. The source's credits bound it.
class Tray {
 public:
  void put(Visit visit) {
    {
      const std::scoped_lock lock(mutex_);
      visits_.push_back(visit);
    }
    bell_.increment();
  }
  void close() noexcept {
    closed_ = true;
    bell_.increment();
  }

  std::optional<Visit> try_take() {
    const std::scoped_lock lock(mutex_);
    if (visits_.empty()) return std::nullopt;
    const Visit visit = visits_.front();
    visits_.pop_front();
    return visit;
  }
  /// Empty once it is closed.
  std::optional<Visit> take() {
    for (;;) {
      const std::uint32_t seen = bell_.load();
      if (const auto visit = try_take(); visit || closed_) return visit;
      bell_.sleep_while(seen);
    }
  }
  [[nodiscard]] bool closed() const noexcept { return closed_; }
  [[nodiscard]] detail::WaitWord& bell() noexcept { return bell_; }

 private:
  std::mutex mutex_;
  std::deque<Visit> visits_;
  std::atomic<bool> closed_{false};
  detail::WaitWord bell_;
};

class Stations {
 public:
  /// Starts the threads, and so the run. `depth` is how many batches a worker or a stage may hold.
  Stations(Stream& stream, std::size_t depth)
      : stream_(&stream),
        operators_(stream.operators()),
        trays_(operators_.size() + 1),
        window_size_(std::min(holders(stream) * (depth + 32), detail::kMaxInFlight)),
        places_(std::min(holders(stream) * depth, window_size_), WaitPolicy::block),
        window_(window_size_, WaitPolicy::block) {
    try {
      for (std::size_t i = 0; i < operators_.size(); ++i) {
        if (!operators_[i].replicable()) threads_.emplace_back([this, i] { apply_in_order(i); });
      }
      threads_.emplace_back([this] { sink(); });
      threads_.emplace_back([this] { source(); });
    } catch (...) {
      close();
      throw;
    }
  }

  /// The batches that need a worker. It is closed when the last batch has been through the sink.
  [[nodiscard]] Tray& outgoing() noexcept { return outgoing_; }

  /// To whoever is next.
  void pass_on(Visit visit) {
    const bool leaves = visit.done < operators_.size() && operators_[visit.done].replicable();
    (leaves ? outgoing_ : trays_[visit.done]).put(visit);
  }

 private:
  static std::size_t holders(const Stream& stream) {
    const auto serial = std::ranges::count(stream.operators(), false, &OperatorHandle::replicable);
    return stream.settings().nthreads + static_cast<std::size_t>(serial);
  }

  void source() {
    for (;;) {
      window_.acquire();
      places_.acquire();
      const BatchHandle batch = stream_->next();
      if (!batch) break;
      pass_on({.batch = batch, .done = 0});
    }
    for (std::size_t held = 1; held < window_size_; ++held) window_.acquire();
    close();
  }

  void apply_in_order(std::size_t index) {
    detail::Reorder reorder(true);
    while (const auto visit = trays_[index].take()) {
      reorder.push(visit->batch, [&](BatchHandle batch) {
        operators_[index](*batch);
        pass_on({.batch = batch, .done = index + 1});
      });
    }
  }

  void sink() {
    detail::Reorder reorder(stream_->ordered());
    while (const auto visit = trays_.back().take()) {
      places_.release();
      reorder.push(visit->batch, [this](BatchHandle batch) {
        stream_->finish(batch);
        window_.release();
      });
    }
  }

  void close() noexcept {
    for (Tray& tray : trays_) tray.close();
    outgoing_.close();
  }

  Stream* stream_;
  std::span<const OperatorHandle> operators_;
  std::vector<Tray> trays_;  // before each operator, and the sink
  Tray outgoing_;
  std::size_t window_size_;
  detail::Credits places_;  // for batches that have not reached the sink's thread
  detail::Credits window_;  // and for those too that wait there behind a slow one
  std::vector<std::jthread> threads_;
};

}  // namespace spb::mpi

// The node that divides a batch among a farm's workers. Each thread routes its own rows and sends
// them itself, so only the numbering of the messages is done in turn.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "engines/windows/node.hpp"
#include "engines/windows/router.hpp"

namespace spb::ppis::windows {

class Emitter final : public Node {
 public:
  Emitter(Step::Role role, const Grid& grid, std::size_t degree, BatchContextPool& contexts)
      : router(role, grid, degree),
        contexts_(&contexts),
        by_count_(grid.by_count()),
        slide_(grid.slide()),
        sequences_(degree) {}

  /// Any thread may call this, for the emitter's own rows or for one sender's of an all-to-all.
  void route(const NodeMessage& message, Routes& routes) {
    const RowHeaders headers = message.buffer->headers();
    routes.workers.clear();
    if (message.indices != nullptr ? message.indices->empty() : headers.size() == 0) return;
    if (router.broadcasts()) {
      choose_all(routes);
    } else if (routing_timers.empty()) {
      router.route(headers, message.indices, routes);
    } else {
      route_timed(message, routes);
    }
  }

  Router router;
  Node* collector = nullptr;
  // Only the first emitter has this, and admits each batch to the stream.
  QueryStream* admits = nullptr;
  bool numbers = false;
  // If routing is timed apart from the turn, there is a timer for each thread that may call.
  std::vector<PartTimer*> routing_timers;

 protected:
  void before_turn(NodeMessage& message) override {
    Routes& routes = message.context->node_state(index).routes;
    if (message.buffer == nullptr) {
      join_routes(*message.context, message.sender->senders, routes);
    } else if (routes_ahead()) {
      route(message, routes);
    }
  }

  void handle(NodeMessage& message, MessageSender& out) override {
    BatchContext& context = *message.context;
    Routes& routes = context.node_state(index).routes;
    // Only the first emitter has its rows to itself.
    const TimedPart timed(timer, admits != nullptr ? message.buffer : nullptr);
    const bool has_changed = admits != nullptr && admit(context);
    if (message.buffer != nullptr && (has_changed || !routes_ahead()))
      route_in_turn(message, routes);

    const std::size_t routed = routes.workers.size();
    if (context.closes) add_closing_workers(context, routes);
    for (std::size_t place = 0; place < routes.workers.size(); ++place) {
      const std::uint32_t worker = routes.workers[place];
      NodeState& state = context.node_state(next[worker]->index);
      state.message = {.context = &context,
                       .sequence = sequences_[worker]++,
                       .buffer = message.buffer,
                       .indices = router.broadcasts() ? message.indices : &no_rows_};
      if (message.buffer == nullptr) {
        state.message.parts = &state.parts;
      } else if (place < routed && !router.broadcasts()) {
        state.message.indices = &routes.indices[place];
      }
    }
    if (context.closes) {
      NodeState& state = context.node_state(collector->index);
      state.awaited = routes.workers.size();
      state.senders.clear();
      state.message = {.context = &context, .sequence = collected_++, .completes = true};
    }
    defer(message, out);
  }

  void after_turn(NodeMessage& message, MessageSender& out) override {
    BatchContext& context = *message.context;
    const std::span<const std::uint32_t> workers = context.node_state(index).routes.workers;
    // The emitter's own reference to a batch that closes no window passes to one of the workers.
    if (workers.empty()) {
      contexts_->drop_reference(context);
    } else if (!context.closes && workers.size() > 1) {
      context.references.fetch_add(workers.size() - 1, std::memory_order_relaxed);
    }
    for (const std::uint32_t worker : workers) {
      next[worker]->send(context.node_state(next[worker]->index).message, out, workers.size() == 1);
    }
  }

 private:
  [[nodiscard]] bool routes_ahead() const noexcept { return group == kCallersGroup && !numbers; }

  void choose_all(Routes& routes) const {
    routes.workers.resize(next.size());
    std::iota(routes.workers.begin(), routes.workers.end(), 0U);
  }

  void route_in_turn(const NodeMessage& message, Routes& routes) {
    if (router.broadcasts()) {
      route(message, routes);
    } else {
      router.route(message.buffer->headers(), message.indices, routes);
    }
  }

  void route_timed(const NodeMessage& message, Routes& routes) {
    std::unique_lock lock(timers_mutex_);
    PartTimer* const own = routing_timers[timers_in_use_++];
    lock.unlock();
    {
      const bool owns_rows = admits != nullptr || message.sender != nullptr;
      const TimedPart timed(own, owns_rows ? message.buffer : nullptr);
      router.route(message.buffer->headers(), message.indices, routes);
    }
    lock.lock();
    std::iter_swap(std::ranges::find(routing_timers, own), &routing_timers[--timers_in_use_]);
  }

  /// Gives each worker the rows that the senders of an all-to-all have routed to it.
  void join_routes(BatchContext& context, std::span<NodeState* const> senders, Routes& routes) {
    routes.workers.clear();
    for (const NodeState* sender : senders) {
      for (std::size_t place = 0; place < sender->routes.workers.size(); ++place) {
        const std::uint32_t worker = sender->routes.workers[place];
        std::vector<ChosenRows>& parts = context.node_state(next[worker]->index).parts;
        if (parts.empty()) routes.workers.push_back(worker);
        parts.push_back(
            {.buffer = sender->results.get(),
             .indices = router.broadcasts() ? nullptr : &sender->routes.indices[place]});
      }
    }
  }

  /// Returns whether records have turned out to be late, so that the rows are others now.
  bool admit(BatchContext& context) {
    context.closes = true;
    context.references.store(1, std::memory_order_relaxed);
    if (context.resumed || !context.batch) return false;
    const std::size_t prepared = context.records->headers().size();
    const auto [watermark, closes] = admits->admit(*context.batch, *context.records);
    const std::size_t rows = context.records->headers().size();
    if (numbers) admits->assign_positions(*context.records);
    context.target = watermark;
    if (!context.in_steps) {
      context.watermark = watermark;
      context.closes = by_count_ ? rows != 0 : closes;
    }
    if (closes) {
      const Time before = std::exchange(closed_to_, watermark);
      contexts_->count_slides(
          context, before == kStartOfTime
                       ? 1
                       : (std::min(watermark, before + (kMaxTime / 2)) - before) / slide_);
    }
    return rows != prepared;
  }

  /// A worker that gets no row can close only a time window, or flush.
  void add_closing_workers(const BatchContext& context, Routes& routes) {
    if (by_count_ && context.batch) {
      // The collector can be reached only through a worker.
      if (routes.workers.empty()) routes.workers.push_back(0);
      return;
    }
    has_rows_.assign(next.size(), false);
    for (const std::uint32_t worker : routes.workers) has_rows_[worker] = true;
    for (std::uint32_t worker = 0; worker < next.size(); ++worker) {
      if (!has_rows_[worker]) routes.workers.push_back(worker);
    }
  }

  BatchContextPool* contexts_;
  bool by_count_;
  Time slide_;
  RowIndices no_rows_;
  alignas(128) Time closed_to_ = kStartOfTime;
  std::vector<std::uint64_t> sequences_;
  std::uint64_t collected_ = 0;
  std::vector<bool> has_rows_;
  std::mutex timers_mutex_;
  std::size_t timers_in_use_ = 0;
};

}  // namespace spb::ppis::windows

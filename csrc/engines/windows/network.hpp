// The nodes that a Shape describes, and all that a runtime needs to know of them. A runtime gives
// each group of nodes a thread or a serial task, runs the sources, and carries messages between
// groups.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engines/channels/notifier.hpp"
#include "engines/windows/collectors.hpp"
#include "engines/windows/extra_readers.hpp"
#include "engines/windows/nodes.hpp"
#include "engines/windows/shape.hpp"
#include "spbench/ppi.hpp"

namespace spb::ppis::windows {

/// Nodes that share a thread or a serial task. The sources' groups come first. Each group sends
/// only to groups of the next layer.
struct NodeGroup {
  std::string name;
  std::size_t layer;
  std::vector<std::size_t> successors;  // These group numbers are consecutive and rising.
};

class Network {
 public:
  Network(QueryStream& stream, const std::string& pattern, bool has_pool = false)
      : stream_(&stream),
        shape_(pattern, stream.input().settings().nthreads, stream.input().settings().params,
               has_pool),
        extra_readers_(shape_.extra_readers()),
        reading_(readers()),
        contexts_(stream, count_nodes(), in_flight(stream.input().settings()), readers()) {
    make_nodes();
    place_nodes();
  }

  [[nodiscard]] Stream& input() const noexcept { return stream_->input(); }
  [[nodiscard]] const std::vector<NodeGroup>& groups() const noexcept { return groups_; }
  [[nodiscard]] std::size_t sources() const noexcept { return shape_.steps().front().count; }
  /// Returns how many threads may be in read() at once.
  [[nodiscard]] std::size_t readers() const noexcept { return shape_.readers(); }
  [[nodiscard]] BatchContextPool& contexts() noexcept { return contexts_; }

  /// Returns a ticket if the calling reader is to pause, until BatchContextPool::on_capacity starts
  /// it again.
  std::optional<std::uint64_t> try_pause() {
    // The next step of a batch must not wait for the reader that is left, which may await an
    // arrival.
    const bool may_pause = prepare_cost_.is_cheap() && !contexts_.has_batch_in_steps();
    return may_pause ? extra_readers_.try_pause() : std::nullopt;
  }

  /// Reads one batch into `context`, or takes the next step of the batch that it has, and sends it
  /// on. Returns false once this source has no more to do.
  bool read(BatchContext& context, MessageSender& out) {
    context.records->clear(~std::size_t{0});
    if (context.resumed) {
      context.watermark = open_windows().step_towards(context.target, slide_, most_results_);
      context.continues = context.watermark != context.target;
    } else if (!read_batch(context)) {
      contexts_.release(context);
      return false;
    }
    const bool more = context.batch || context.continues;
    NodeMessage& message = context.node_state(0).message;
    message = {.context = &context,
               .sequence = context.batch ? context.batch.sequence()
                                         : batches_.load(std::memory_order_relaxed),
               .buffer = context.records.get(),
               .continues = context.continues};
    nodes_[1].front()->send(message, out);
    return more;
  }

  /// The whole loop of a source that has its own thread. BatchContextPool::on_capacity must notify
  /// `not_full`.
  void read_all(MessageSender& out, Notifier& not_full) {
    const WaitPolicy asked = input().settings().wait;
    const WaitPolicy policy = asked == WaitPolicy::automatic ? WaitPolicy::block : asked;
    for (bool more = true; more;) {
      if (const auto ticket = try_pause()) {
        not_full.wait([&] { return extra_readers_.has_resumed(*ticket); },
                      [] { return WaitPolicy::block; });
      } else if (BatchContext* context = contexts_.try_acquire()) {
        more = read(*context, out);
      } else {
        not_full.wait([this] { return !contexts_.full(); }, [policy] { return policy; });
      }
    }
  }

 private:
  using Kind = Step::Kind;
  using Role = Step::Role;
  using Placement = Step::Placement;
  using Row = std::vector<std::unique_ptr<Node>>;

  // A batch is taken in steps if it may close this many slides, or this many steps' results.
  static constexpr Time kManySlides = 256;
  static constexpr std::size_t kManySteps = 16;

  /// The last source to find the stream ended gets an empty batch, which flushes the windows.
  /// Returns false to the others.
  bool read_batch(BatchContext& context) {
    context.batch = input().next();
    context.watermark = kStartOfTime;
    context.target = kEndOfTime;
    if (!context.batch || !prepare_cost_.is_cheap()) {
      if (const std::size_t paused = extra_readers_.resume(!context.batch))
        contexts_.on_capacity(paused);
    }
    if (context.batch) {
      prepare_cost_.call(context.batch.sequence(),
                         [&] { stream_->prepare(*context.batch, *context.records); });
      batches_.fetch_add(1, std::memory_order_relaxed);
    } else if (reading_.fetch_sub(1) == 1) {
      // The last message must not carry the stamps of the batch that this context had before.
      context.records = stream_->make_row_buffer(RowBuffer::Kind::records);
    } else {
      return false;
    }
    context.continues = !context.batch || may_close_many(context);
    if (context.continues) contexts_.take_in_steps(context);
    return true;
  }

  [[nodiscard]] bool may_close_many(BatchContext& context) const {
    if (overlap_ < 2) return false;
    const Time lead = stream_->lead_of(*context.batch);
    if (lead < 2 * slide_) return false;
    const Time slides = std::min(lead / slide_, overlap_);
    const std::size_t keys = open_windows().keys + context.records->headers().size();
    return slides > kManySlides ||
           static_cast<std::size_t>(slides) * keys > kManySteps * most_results_;
  }

  [[nodiscard]] OpenWindows open_windows() const noexcept {
    OpenWindows all;
    for (const Worker* worker : workers_) all.add(worker->open_windows());
    return all;
  }

  static std::size_t in_flight(const Settings& settings) {
    return std::max(std::min<std::size_t>(settings.queue.value_or(1) * settings.nthreads, 16'384),
                    settings.queue.value_or(1));
  }

  [[nodiscard]] std::size_t count_nodes() const {
    std::size_t count = 0;
    for (const Step& step : shape_.steps()) count += step.kind != Kind::source ? step.count : 0;
    return count;
  }

  /// Returns the windows that reach node `place` of a step. Inside a farm, these are only that
  /// worker's share.
  [[nodiscard]] Grid grid_at(const Row* farm, std::size_t place, std::size_t count) const {
    if (farm == nullptr) return Grid(stream_->windows());
    const std::size_t degree = count / farm->size();
    return static_cast<const Emitter&>(*(*farm)[place / degree]).router.grid_of(place % degree);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(std::size_t at, std::size_t place,
                                                const Row* farm) {
    const std::vector<Step>& steps = shape_.steps();
    const Step& step = steps[at];
    const Params& params = input().settings().params;
    const bool by_count = stream_->windows().by_count;
    const bool workers_number = steps[1].role == Role::keys && steps[2].kind == Kind::worker;
    if (step.kind == Kind::emitter) {
      auto emitter = std::make_unique<Emitter>(step.role, grid_at(farm, place, step.count),
                                               steps[at + 1].count / step.count, contexts_);
      emitter->admits = at == 1 ? stream_ : nullptr;
      emitter->numbers = by_count && !workers_number;
      return emitter;
    }
    if (step.kind == Kind::worker) {
      StageSpec spec{
          .name = step.name, .grid = grid_at(farm, place, step.count), .numbers = workers_number};
      if (step.role == Role::windows_of_panes) spec.input = StageSpec::Input::panes;
      if (step.role == Role::reduce) spec.input = StageSpec::Input::parts;
      const bool is_last = steps[at + 2].kind == Kind::sink;
      spec.sorted = params.flag("ordered") && is_last;
      auto worker = std::make_unique<Worker>(*stream_, spec, contexts_);
      worker->sorts = spec.sorted && step.count > 1;
      worker->formats = !params.flag("ordered") && is_last && step.count > 1;
      workers_.push_back(worker.get());
      return worker;
    }
    if (step.kind == Kind::sink) return std::make_unique<SinkNode>(*stream_, contexts_);
    return make_collector(at);
  }

  [[nodiscard]] std::unique_ptr<Node> make_collector(std::size_t at) const {
    const std::vector<Step>& steps = shape_.steps();
    const bool ordered = input().settings().params.flag("ordered");
    const Step& after = steps[at + 1];
    if (after.kind == Kind::sink && !ordered) return std::make_unique<ForwardingCollector>();
    if (is_all_to_all(at)) return std::make_unique<AllToAll>();
    if (after.kind == Kind::emitter) {  // The panes of a count window must come in order.
      return std::make_unique<Collector>(stream_->windows().by_count &&
                                         after.role == Role::windows_of_panes);
    }
    auto collector = std::make_unique<Collector>(ordered);
    if (after.kind == Kind::sink && steps[at - 1].count > 1) collector->formats = stream_;
    return collector;
  }

  /// Whether the collector of that step runs in several workers, together with the next emitter.
  [[nodiscard]] bool is_all_to_all(std::size_t at) const {
    const std::vector<Step>& steps = shape_.steps();
    return steps[at].kind == Kind::collector && steps[at].place == Placement::caller &&
           steps[at + 1].kind == Kind::emitter && steps[at + 1].place == Placement::caller &&
           steps[at - 1].count > steps[at].count && workers_.back()->folds_together();
  }

  /// Returns how many threads may call one node of that step at once.
  // NOLINTNEXTLINE(misc-no-recursion): it goes back one step each time
  [[nodiscard]] std::size_t count_callers(std::size_t at) const {
    const std::vector<Step>& steps = shape_.steps();
    if (steps[at].place != Placement::caller) return 1;
    if (at == 1) return readers();
    const Step& before = steps[at - 1];
    // Emitters and all-to-alls send outside their turns.
    if (before.kind == Kind::emitter || is_all_to_all(at - 1)) return count_callers(at - 1);
    return before.count / std::min(steps[at].count, before.count);
  }

  /// The emitter and the collector of a second or an inner farm end in that farm's number.
  void add_timers(Node& node, std::size_t at, const Row* farm) const {
    const std::span<const Step> steps = shape_.steps();
    const Kind kind = steps[at].kind;
    if (kind == Kind::worker && static_cast<Worker&>(node).sorts)
      node.timer = stream_->make_timer("Sort", false);
    if (kind != Kind::emitter && kind != Kind::collector) return;
    const bool emits = kind == Kind::emitter;
    const std::size_t emitter = emits ? at : static_cast<std::size_t>(farm - nodes_.data());
    const auto earlier = std::ranges::count(steps.first(emitter), Kind::emitter, &Step::kind);
    const std::string number = earlier != 0 ? std::to_string(earlier + 1) : "";
    const bool routes_apart = emits && steps[at].place == Placement::caller;
    for (std::size_t left = routes_apart ? count_callers(at) : 0; left != 0; --left) {
      if (PartTimer* timer = stream_->make_timer("Routing" + number, false))
        static_cast<Emitter&>(node).routing_timers.push_back(timer);
    }
    node.timer =
        stream_->make_timer((emits ? "Emitter" : "Collector") + number, steps[at].count == 1);
  }

  void make_nodes() {
    const std::vector<Step>& steps = shape_.steps();
    nodes_.resize(steps.size());
    // This is a stack of the emitters whose collectors are still to come.
    std::vector<const Row*> farms{nullptr};
    std::size_t index = 0;
    for (std::size_t at = 1; at < steps.size(); ++at) {
      const Step& step = steps[at];
      const Row& before = nodes_[at - 1];
      for (std::size_t place = 0; place < step.count; ++place) {
        Node& node = *nodes_[at].emplace_back(make_node(at, place, farms.back()));
        node.index = index++;
        add_timers(node, at, farms.back());
        node.shared = count_callers(at) > 1;
        if (step.kind == Kind::collector) {
          static_cast<Emitter&>(*(*farms.back())[place]).collector = &node;
        }
      }
      for (std::size_t from = 0; from < before.size(); ++from) {
        const auto [first, count] = reach(from, before.size(), step.count);
        for (std::size_t i = 0; i < count; ++i)
          before[from]->next.push_back(nodes_[at][first + i].get());
      }
      if (step.kind == Kind::emitter) farms.push_back(&nodes_[at]);
      if (step.kind == Kind::collector) farms.pop_back();
    }
  }

  /// Returns the nodes of the next step that node `from` sends to, as a first index and a count.
  static std::pair<std::size_t, std::size_t> reach(std::size_t from, std::size_t senders,
                                                   std::size_t receivers) {
    return {from * receivers / senders, std::max<std::size_t>(receivers / senders, 1)};
  }

  void place_nodes() {
    const std::vector<Step>& steps = shape_.steps();
    const std::vector<Layer> layers = shape_.layers();
    std::vector<std::size_t> first_group(steps.size());
    for (std::size_t at = 0, layer = 0; at < steps.size(); ++at) {
      if (steps[at].place != Placement::own) continue;
      first_group[at] = groups_.size();
      for (std::size_t place = 0; place < steps[at].count; ++place) {
        if (at != 0) nodes_[at][place]->group = groups_.size();
        std::string name = layers[layer].name;
        if (steps[at].count > 1) name.append("#").append(std::to_string(place));
        groups_.push_back({.name = std::move(name), .layer = layer, .successors = {}});
      }
      ++layer;
    }
    for (std::size_t at = steps.size() - 1; at-- > 0;) {
      for (std::size_t place = 0; place < steps[at].count; ++place) {
        if (steps[at].place == Placement::next)
          nodes_[at][place]->group = nodes_[at][place]->next.front()->group;
        if (steps[at].place != Placement::own) continue;
        find_successors(first_group[at] + place,
                        at == 0 ? std::vector{nodes_[1].front().get()} : nodes_[at][place]->next);
      }
    }
  }

  void find_successors(std::size_t group, std::vector<Node*> reached) {
    std::vector<std::size_t>& successors = groups_[group].successors;
    while (!reached.empty()) {
      const Node* node = reached.back();
      reached.pop_back();
      if (node->group != Node::kCallersGroup) {
        successors.push_back(node->group);
      } else {
        reached.insert(reached.end(), node->next.begin(), node->next.end());
      }
    }
    std::ranges::sort(successors);
  }

  QueryStream* stream_;
  Time slide_ = stream_->windows().slide;
  // A record is in up to this many time windows.
  Time overlap_ =
      stream_->windows().by_count ? 1 : (stream_->windows().window + slide_ - 1) / slide_;
  std::size_t most_results_ = results_at_once(input().settings().params);
  Shape shape_;
  ExtraReaders extra_readers_;
  CallCost prepare_cost_;
  std::atomic<std::size_t> reading_;
  std::atomic<std::uint64_t> batches_{0};
  BatchContextPool contexts_;
  std::vector<Row> nodes_;  // There is one row for each step. The row of the sources is empty.
  std::vector<const Worker*> workers_;
  std::vector<NodeGroup> groups_;
};

/// Declares the four parallel patterns, all run by one function.
inline void declare_patterns(Ppi& ppi, void (*run)(Network&), bool has_pool = false) {
  for (const char* pattern : kPatterns) {
    ppi.query(pattern, [=](QueryStream& stream) {
      Network network(stream, pattern, has_pool);
      run(network);
    });
  }
}

}  // namespace spb::ppis::windows

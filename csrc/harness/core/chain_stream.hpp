// The Stream of a Chain, which joins the source stage, the operators and the sink stage.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/core/config.hpp"
#include "harness/core/context.hpp"
#include "harness/core/replicas.hpp"
#include "harness/core/sink_stage.hpp"
#include "harness/core/slot_pool.hpp"
#include "harness/core/source_stage.hpp"
#include "spbench/application.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

/// What the benchmark itself set before the stream's first read, in place of the run's options.
struct Preset {
  struct Auto {
    std::size_t cap;
    bool operator==(const Auto&) const = default;
  };
  std::optional<std::variant<std::monostate, double, TimePattern>> rate;
  std::optional<std::variant<std::monostate, std::size_t, Auto, TimePattern>> batch_size;
  std::optional<double> batch_interval_s;
  bool changed_later = false;
};

class ChainStream final : public Stream {
 public:
  ChainStream(Chain& chain, const StreamConfig& config, Context& context);

  BatchHandle next() noexcept override { return source_stage_.next(nullptr); }
  BatchHandle next_attending(const IdleCallback& on_idle) noexcept override {
    return source_stage_.next(&on_idle);
  }
  void finish(BatchHandle batch) noexcept override { sink_stage_.finish(batch); }
  [[nodiscard]] std::span<const OperatorHandle> operators() const noexcept override {
    return handles_;
  }
  [[nodiscard]] bool ordered() const noexcept override { return sink_stage_.ordered(); }
  [[nodiscard]] const Settings& settings() const noexcept override { return config_.settings; }
  void pin(std::size_t index) noexcept override;
  void take_over() override { context_->process.replace_launcher(); }
  void fail(const std::string& message) noexcept override;
  void fail_with(std::exception_ptr error) noexcept override;
  void stand_aside() noexcept override { context_->process.add_monitor_thread(); }
  [[nodiscard]] double until_due_s() override;
  [[nodiscard]] Usage usage() override;
  void warn(const std::string& code, const std::string& message) override;
  void note(const std::string& name, double value) override;
  void note_switch(const std::string& queue, WaitPolicy policy, const std::string& reason) override;
  [[nodiscard]] bool loops() const noexcept override { return source_stage_.loops(); }
  [[nodiscard]] const std::string& name() const noexcept override { return config_.name; }

  void set_frequency(double items_per_s) override;
  void set_frequency_pattern(const TimePattern& pattern) override;
  void set_unpaced() override;
  void set_batch_size(std::size_t items) override;
  void set_batch_pattern(const TimePattern& pattern) override;
  void set_batch_auto(std::size_t cap) override;
  void unset_batch_size() override;
  void set_batch_interval(double seconds) override;
  [[nodiscard]] std::optional<double> frequency() override;
  [[nodiscard]] std::size_t batch_size() override;
  [[nodiscard]] double batch_interval_s() override;
  [[nodiscard]] Reading instant(double window_s) override;
  [[nodiscard]] Reading average() override;
  [[nodiscard]] std::uint64_t backlog() override;
  [[nodiscard]] double elapsed_s() override { return to_seconds(context_->now()); }

  [[nodiscard]] const StreamConfig& config() const noexcept { return config_; }
  [[nodiscard]] const Chain& chain() const noexcept { return *chain_; }
  [[nodiscard]] Context& context() noexcept { return *context_; }
  [[nodiscard]] Halt& halt() noexcept { return context_->halt; }
  [[nodiscard]] std::span<const std::unique_ptr<Replicas>> replicas() noexcept { return replicas_; }
  [[nodiscard]] SourceStage& source_stage() noexcept { return source_stage_; }
  [[nodiscard]] SinkStage& sink_stage() noexcept { return sink_stage_; }
  /// Returns the times of the source, each operator and the sink, or nothing if they were not
  /// timed.
  [[nodiscard]] std::vector<StageTimes> stage_times() const;
  /// Whether `nthreads` makes any difference.
  [[nodiscard]] bool scales() const noexcept { return scales_; }
  /// Returns the operator's number of workers under a pattern that has a farm for each operator.
  [[nodiscard]] std::size_t workers_of(const OperatorHandle& op) const {
    return scales(op) ? config_.settings.workers_of(op.name()) : 1;
  }
  [[nodiscard]] const Preset& preset() const noexcept { return preset_; }

 private:
  [[nodiscard]] bool scales(const OperatorHandle& op) const {
    return op.replicable() || (config_.routes_keys && op.divisible());
  }
  template <class Setting, class Value, class Change>
  void apply_change(Setting& setting, const Value& value, Change change);
  template <class Value>
  void change_rate(const Value& value, const std::optional<Curve>& rate);

  Context* context_;
  const Chain* chain_;
  StreamConfig config_;
  std::vector<std::unique_ptr<Replicas>> replicas_;
  std::vector<OperatorHandle> handles_;
  bool scales_ = false;
  Preset preset_;  // The batcher's lock guards this.
  alignas(threading::kCacheLine) SlotPool pool_;
  alignas(threading::kCacheLine) SinkStage sink_stage_;
  alignas(threading::kCacheLine) SourceStage source_stage_;
};

}  // namespace spb::detail

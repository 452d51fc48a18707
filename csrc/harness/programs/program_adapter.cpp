#include "harness/programs/program_adapter.hpp"

#include <atomic>
#include <cmath>
#include <ctime>
#include <sstream>
#include <thread>
#include <utility>

#include "harness/programs/buffering.hpp"
#include "spbench/output_file.hpp"

namespace spb::detail {
namespace {

constexpr Nanos kWatchGap = 20'000'000;
// Where the output does not end, this long is waited for a line too many after the last answer.
constexpr Nanos kWaitForExtraLine = 200'000'000;
// Output that answers no known line may go on for this many idle limits after the last read.
constexpr int kOpenEndedLimits = 10;
// If no more of the input than this follows the last answered line, that answer ends the span.
constexpr double kNegligibleShare = 0.02;

Nanos cpu_of_this_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

std::string in_seconds(double seconds) {
  std::ostringstream text;
  text << seconds << " s";
  return text.str();
}

/// The caller's thread sends, and never waits for an answer. A second thread receives.
class ProgramAdapter final : public StreamAdapter {
 public:
  ProgramAdapter(Application& application, ProgramSpec spec, Wire& wire, const StreamConfig& config,
                 Context& context)
      : spec_(std::move(spec)),
        wire_(&wire),
        context_(&context),
        form_(&line_form_of(application)),
        matcher_(make_matcher(application, spec_.match, wire, config, context)),
        output_(spec_.output_path, spec_.defers_output) {
    context.process.count_only_children();
  }

  [[nodiscard]] ChainStream& input() noexcept override { return matcher_->input(); }

  void drive() override {
    guarded([&] { wire_->open([this] { return context_->halt.raised(); }); });
    if (context_->halt.raised()) return;
    {
      const std::jthread receiver([this] { guarded([&] { receive_all(); }); });
      guarded([&] { send_all(); });
    }
    if (!context_->halt.raised()) input().sink_stage().end_results();
  }

  void complete(Summary& summary) override {
    output_.close();
    summary.to = end_;
    summary.times.latency.clear();
    summary.times.response.clear();
    input().sink_stage().with_recorder(
        [&](const Recorder& recorder, Nanos) { recorder.results()->summarise(summary.times); });
    matcher_->complete(summary);
    summary.figures["results"] = results_;
    summary.figures["program_peak_bytes"] = std::max(peak_bytes_, wire_->peak_resident_bytes());
    summary.figures["sender_cpu_s"] = to_seconds(sender_cpu_);
    summary.figures["share_unconfirmed"] = share_unconfirmed_;
    summary.figures["discards_children"] = std::uint64_t{discards_children_ ? 1U : 0U};
    summary.replicable = spec_.reads_nthreads;
    if (!spec_.reads_nthreads) summary.nthreads = 1;
    if (buffering_.is_buffered()) {
      summary.figures["block_lines"] = buffering_.lines_in_a_block();
      summary.figures["block_hold_s"] = to_seconds(buffering_.longest_hold());
    }
    // Lines pile up in the buffers between the processes, which only their answers can show.
    if (const Histogram& latency = summary.times.latency; latency.count() != 0) {
      summary.shortest_transit = latency.min();
      summary.longest_transit = latency.max();
      summary.figures["last_answer_s"] = to_seconds(last_answer_);
      if (!matcher_->finishes_batches()) summary.in_flight_at_end = sendings_answered_late_;
    }
  }

 private:
  /// A wire's errors are whole clauses, so nothing is put before them.
  void guarded(auto work) noexcept {
    try {
      work();
    } catch (const InputError& error) {
      context_->halt.raise(Failure::Kind::bad_input, error.what());
    } catch (const WrongOutput& error) {
      context_->halt.raise(Failure::Kind::wrong_output, error.what());
    } catch (const std::runtime_error& error) {
      context_->halt.raise(Failure::Kind::failed, error.what());
    } catch (...) {
      context_->halt.raise_current("the exchange with the program");
    }
  }

  UsageSample sample() { return {.time = context_->now(), .usage = context_->process.usage()}; }

  void send_all() {
    const Nanos cpu_before = cpu_of_this_thread();
    CsvBuffer scratch;
    while (const BatchHandle batch = input().next()) {
      const std::string_view lines = form_->write(*batch, scratch);
      matcher_->sending(batch, lines);
      is_sending_.store(true, std::memory_order_relaxed);
      wire_->send(lines);
      is_sending_.store(false, std::memory_order_relaxed);
      matcher_->sent(batch);
    }
    if (context_->halt.raised()) return;
    sender_cpu_ = cpu_of_this_thread() - cpu_before;
    input_end_ = sample();
    input_ended_.store(true, std::memory_order_release);
    peak_bytes_ = wire_->peak_resident_bytes();  // The program may be gone soon after its input.
    discards_children_ = wire_->discards_children();
    wire_->end_input();
  }

  void receive_all() {
    bool ended = false;
    for (Nanos watched = 0; !ended && !context_->halt.raised();) {
      const Wire::Received received = wire_->receive();
      if (!received.lines.empty()) take(received.lines);
      ended = received.ended;
      if (!ended && context_->now() - watched >= kWatchGap) {
        watched = context_->now();
        if (has_gone_quiet(watched)) break;
      }
    }
    if (context_->halt.raised()) return;
    const bool had_all_input = input_ended_.load(std::memory_order_acquire);
    if (had_all_input) end_ = end_of_span(ended);
    wire_->check_ending();
    if (!had_all_input) throw std::runtime_error("the program ended before its input did");
    matcher_->check_end();
  }

  void take(std::string_view lines) {
    runs_.clear();
    results_ += matcher_->match(lines, runs_);
    last_output_ = input().sink_stage().with_recorder([&](Recorder& recorder, Nanos now) {
      recorder.record_results(now, runs_);
      return now;
    });
    matcher_->recorded();
    buffering_.add(last_output_, runs_);
    if (!runs_.empty()) last_answer_ = last_output_;
    if (input_ended_.load(std::memory_order_acquire) && !matcher_->finishes_batches()) {
      sendings_answered_late_ += runs_.size();
      last_result_ = sample();
    }
    output_.write(lines);
  }

  /// The span ends as soon as all of the input is known to have been processed.
  UsageSample end_of_span(bool output_ended) {
    SinkStage& sink = input().sink_stage();
    if (matcher_->finishes_batches()) {
      return sink.with_recorder([&](const Recorder& recorder, Nanos) {
        return UsageSample{.time = recorder.last_sink(), .usage = sink.usage_at_end()};
      });
    }
    if (const double share = matcher_->share_unconfirmed(last_result_.has_value());
        share > kNegligibleShare) {
      if (output_ended) return sample();
      share_unconfirmed_ = share;
    }
    return last_result_.value_or(input_end_);
  }

  /// Returns true if silence has ended the output. Throws if the program has stalled.
  bool has_gone_quiet(Nanos now) {
    const bool input_ended = input_ended_.load(std::memory_order_acquire);
    const Wire::Intake intake = wire_->intake();
    const std::optional<std::uint64_t> answered = matcher_->answered();
    const bool is_awaited = input_ended || is_sending_.load(std::memory_order_relaxed);
    if (std::exchange(intake_, intake) != intake || !is_awaited) last_progress_ = now;
    if (std::exchange(answered_, answered) != answered) last_progress_ = now;

    const Nanos limit = to_nanos(spec_.idle_s);
    const bool has_read_all = input_ended && intake.unread == 0;
    const Nanos silence = now - std::max(last_progress_, last_output_);
    const Nanos enough = matcher_->is_complete() ? std::min(kWaitForExtraLine, limit) : limit;
    if (has_read_all && !wire_->output_ends() && silence >= enough) return true;
    const bool still_writes = has_read_all && silence < limit;
    if (now - last_progress_ < limit * (still_writes ? kOpenEndedLimits : 1)) return false;
    std::string what = "has neither read nor answered for " + in_seconds(spec_.idle_s);
    if (has_read_all) {
      what = "has not ended " + in_seconds(std::round(to_seconds(now - last_progress_))) +
             " after it read the last of its input";
    }
    throw std::runtime_error("the program " + what + ". If it is only slow, raise -idle-timeout");
  }

  ProgramSpec spec_;
  Wire* wire_;
  Context* context_;
  const LineForm* form_;
  std::unique_ptr<Matcher> matcher_;

  // The sending thread writes these members.
  alignas(threading::kCacheLine) std::atomic<bool> is_sending_{false};
  alignas(threading::kCacheLine) std::atomic<bool> input_ended_{false};
  UsageSample input_end_;
  Nanos sender_cpu_ = 0;
  std::uint64_t peak_bytes_ = 0;
  bool discards_children_ = false;

  // The receiving thread writes these members.
  alignas(threading::kCacheLine) OutputFile output_;
  std::vector<ResultRun> runs_;
  BufferingDetector buffering_;
  std::uint64_t results_ = 0;
  std::uint64_t sendings_answered_late_ = 0;  // These were answered after the input had ended.
  Nanos last_output_ = 0;
  Nanos last_answer_ = 0;
  Nanos last_progress_ = 0;
  Wire::Intake intake_;
  std::optional<std::uint64_t> answered_;
  std::optional<UsageSample> last_result_;  // It is set only by results after the input's end.
  UsageSample end_;
  double share_unconfirmed_ = 0;
};

}  // namespace

const LineForm& line_form_of(const Application& application) {
  if (const LineForm* form = application.line_form()) return *form;
  throw InputError(
      "the application's records have no form as lines. Give their type the members kColumns and "
      "fields, as docs/reference/programs.md shows.");
}

MakeAdapter adapt_to_program(ProgramSpec spec, Wire& wire) {
  return [spec = std::move(spec), &wire](Application& application, const StreamConfig& config,
                                         Context& context) {
    return std::make_unique<ProgramAdapter>(application, spec, wire, config, context);
  };
}

}  // namespace spb::detail

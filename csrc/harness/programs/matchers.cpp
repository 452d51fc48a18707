#include "harness/programs/matchers.hpp"

#include <algorithm>
#include <charconv>
#include <deque>
#include <mutex>
#include <utility>

#include "harness/core/stamps.hpp"
#include "harness/programs/id_table.hpp"
#include "harness/programs/result_digest.hpp"
#include "harness/windows/window_stream.hpp"

namespace spb::detail {
namespace {

void add_answer(std::vector<ResultRun>& runs, const Stamp& stamp) {
  if (runs.empty() || runs.back().stamp != stamp) runs.push_back({.stamp = stamp, .count = 0});
  ++runs.back().count;
}

std::uint64_t count_lines(std::string_view lines) {
  return static_cast<std::uint64_t>(std::ranges::count(lines, '\n'));
}

std::uint64_t count_measured(std::span<const ResultRun> runs) {
  std::uint64_t measured = 0;
  for (const auto& [stamp, count] : runs) measured += stamp.measured ? count : 0;
  return measured;
}

/// The chain with no operators that reads an application's lines.
class LineInput final : public Chain {
 public:
  explicit LineInput(Application& application) : application_(&application) {}

  std::unique_ptr<Payload> make_payload() override { return application_->make_payload(); }
  std::unique_ptr<BatchSource> make_source() override { return application_->make_source(); }
  std::vector<OperatorSpec> operators() override { return {}; }
  std::unique_ptr<BatchSink> make_sink() override {
    struct NoSink final : BatchSink {
      void write(Batch& /*batch*/) override {}
      std::uint64_t close() override { return 0; }
    };
    return std::make_unique<NoSink>();
  }

 private:
  Application* application_;
};

/// Takes any output, and times none of it. The matchers of other lines add to this.
class NoMatcher : public Matcher {
 public:
  NoMatcher(Application& application, StreamConfig config, Context& context)
      : chain_(application), warmup_(config.limits.warmup) {
    config.is_adapter_input = true;
    input_ = std::make_unique<ChainStream>(chain_, config, context);
  }

  [[nodiscard]] ChainStream& input() noexcept final { return *input_; }
  void sending(BatchHandle /*batch*/, std::string_view /*lines*/) override {}
  std::uint64_t match(std::string_view lines, std::vector<ResultRun>& /*runs*/) override {
    digest_.add(lines);
    return input_->context().now() >= warmup_ ? count_lines(lines) : 0;
  }
  void complete(Summary& summary) override { summary.digest = digest_.value(); }

 protected:
  Digest digest_;

 private:
  LineInput chain_;
  Nanos warmup_;
  std::unique_ptr<ChainStream> input_;
};

/// The nth line out answers the nth line in.
class OrderMatcher final : public NoMatcher {
 public:
  using NoMatcher::NoMatcher;

  void sending(BatchHandle batch, std::string_view /*lines*/) override {
    const std::scoped_lock lock(lock_);
    waiting_.push_back(batch);
    sent_ += batch->size();
  }
  void sent(BatchHandle /*batch*/) override {}

  std::uint64_t match(std::string_view lines, std::vector<ResultRun>& runs) override {
    digest_.add(lines);
    for (std::uint64_t left = count_lines(lines); left != 0;) {
      if (!current_) take_next_batch(lines, left);
      const auto& slot = static_cast<const Slot&>(*current_);
      const std::uint64_t taken = std::min<std::uint64_t>(left, slot.size() - place_);
      Stamps stamps(slot);
      if (slot.has_spans) {
        for (std::uint64_t i = 0; i < taken; ++i) add_answer(runs, stamps.of(place_ + i));
      } else {
        runs.push_back({.stamp = stamps.of(0), .count = taken});
      }
      left -= taken;
      answered_ += taken;
      place_ += taken;
      if (place_ == slot.size()) done_.push_back(std::exchange(current_, {}));
    }
    return count_measured(runs);
  }
  void recorded() override {
    for (const BatchHandle batch : done_) input().finish(batch);
    done_.clear();
  }

  [[nodiscard]] std::optional<std::uint64_t> answered() override { return answered_; }
  [[nodiscard]] bool finishes_batches() const noexcept override { return true; }
  [[nodiscard]] bool is_complete() override {
    const std::scoped_lock lock(lock_);
    return answered_ == sent_;
  }
  void check_end() override {
    if (is_complete()) return;
    throw WrongOutput("the program wrote " + std::to_string(answered_) + " lines for the " +
                      std::to_string(sent_) + " that it was sent" + kAdvice);
  }
  void complete(Summary& summary) override {
    NoMatcher::complete(summary);
    summary.figures["unanswered"] = std::uint64_t{0};
  }

 private:
  static constexpr const char* kAdvice =
      ". -match order needs one line out for each line in. Otherwise give -match a regular "
      "expression, or none";

  /// `left` is the number of the last lines in `lines` that have not been matched yet.
  void take_next_batch(std::string_view lines, std::uint64_t left) {
    const std::scoped_lock lock(lock_);
    if (waiting_.empty()) {
      for (std::uint64_t matched = count_lines(lines) - left; matched != 0; --matched)
        lines.remove_prefix(lines.find('\n') + 1);
      throw WrongOutput("the program wrote more lines than the " + std::to_string(sent_) +
                        " that it had been sent, such as " +
                        quoted_start(lines.substr(0, lines.find('\n'))) + kAdvice +
                        ". -ready passes over what it prints as it starts");
    }
    current_ = waiting_.front();
    waiting_.pop_front();
    place_ = 0;
  }

  SpinLock lock_;
  std::deque<BatchHandle> waiting_;
  std::uint64_t sent_ = 0;
  // Only the receiving thread uses these.
  BatchHandle current_;
  std::uint64_t place_ = 0;
  std::uint64_t answered_ = 0;
  std::vector<BatchHandle> done_;
};

/// An input line shares an id with its answers.
class IdMatcher final : public NoMatcher {
 public:
  IdMatcher(Application& application, const MatchSpec& spec, Wire& wire, const StreamConfig& config,
            Context& context)
      : NoMatcher(application, config, context),
        window_(spec.window),
        in_input_(wire.make_id_finder(spec.how)),
        in_output_(wire.make_id_finder(spec.how)),
        table_(spec.window) {}

  void sending(BatchHandle batch, std::string_view lines) override {
    found_.clear();
    for_each_line(lines,
                  [&](std::string_view line) { found_.emplace_back(in_input_->find(line), line); });
    Stamps stamps(static_cast<const Slot&>(*batch));
    const std::scoped_lock lock(mutex_);
    for (std::uint64_t item = 0; const auto& [id, line] : found_) {
      const Stamp stamp = stamps.of(item++);
      id ? table_.add(*id, line, stamp) : table_.add_without_id(stamp);
    }
  }

  std::uint64_t match(std::string_view lines, std::vector<ResultRun>& runs) override {
    const std::scoped_lock lock(mutex_);
    for_each_line(lines, [&](std::string_view line) {
      const std::optional<std::string_view> id = in_output_->find(line);
      const Stamp* stamp = id ? table_.answer(*id) : nullptr;
      if (stamp == nullptr) throw_unknown(line, id.has_value());
      add_answer(runs, *stamp);
      sum_ += mix(Digest::of(line));
    });
    return count_measured(runs);
  }

  [[nodiscard]] std::optional<std::uint64_t> answered() override {
    const std::scoped_lock lock(mutex_);
    return table_.answered_lines();
  }
  [[nodiscard]] double share_unconfirmed(bool /*wrote_after_input*/) override {
    const std::scoped_lock lock(mutex_);
    return table_.share_past_answers();
  }
  void complete(Summary& summary) override {
    if (!table_.has_had_ids()) throw InputError("-match: no line of the input has such an id.");
    const Histogram& latency = summary.times.latency;
    summary.figures["unanswered"] = table_.finish(latency.count() != 0 ? latency.max() : 0);
    summary.digest = sum_;
  }

 private:
  [[noreturn]] void throw_unknown(std::string_view line, bool has_id) const {
    const std::string wrote = "the program wrote " + quoted_start(line);
    if (!has_id) {
      throw WrongOutput(wrote +
                        ", in which -match finds no id. Its output must be only answers, so have "
                        "it write anything else to standard error");
    }
    if (!table_.has_forgotten()) throw WrongOutput(wrote + ", whose id no input line has had");
    throw WrongOutput(wrote + ", whose id none of the last " + std::to_string(window_) +
                      " input lines has. If it is that far behind, raise -match-window");
  }

  std::uint64_t window_;
  std::unique_ptr<IdFinder> in_input_;
  std::unique_ptr<IdFinder> in_output_;
  std::vector<std::pair<std::optional<std::string_view>, std::string_view>> found_;
  std::mutex mutex_;
  IdTable table_;
  std::uint64_t sum_ = 0;  // This digest does not depend on the order of the answers.
};

/// A result counts from the record that took the watermark to its window's end.
class WindowMatcher final : public Matcher {
 public:
  WindowMatcher(Query& query, const StreamConfig& config, Context& context)
      : stream_(query, config, context), has_one_grid_(query.pipeline().empty()) {
    const auto waits = [](const PipelineStep& step) {
      return step.transform != nullptr && step.transform->needs_watermarks();
    };
    if (!has_one_grid_ && std::ranges::none_of(query.pipeline(), waits))
      lead_ = query.windows().lateness + 1;
    if (query.windows().by_count) {
      throw InputError(
          "a program's results are timed by the ends of their windows, which count windows do not "
          "show. Use windows of time.");
    }
  }

  [[nodiscard]] ChainStream& input() noexcept override { return stream_.input(); }
  void sending(BatchHandle batch, std::string_view /*lines*/) override {
    stream_.scan(*batch);
    stream_.forget_old_triggers();
  }

  std::uint64_t match(std::string_view lines, std::vector<ResultRun>& runs) override {
    std::uint64_t results = 0;
    for_each_line(lines, [&](std::string_view line) {
      if (line.starts_with("window_start,")) return;
      if (const Time end = end_of(line); end != last_end_ || !last_stamp_) {
        last_end_ = end;
        last_stamp_ = stream_.trigger_of(end - lead_);
      }
      if (last_stamp_) add_answer(runs, *last_stamp_);
      results += !last_stamp_ || last_stamp_->measured ? 1U : 0U;
      digest_.add(line);
    });
    return results;
  }

  [[nodiscard]] double share_unconfirmed(bool wrote_after_input) override {
    return wrote_after_input ? 0 : 1;
  }
  void complete(Summary& summary) override {
    summary.figures["late_records"] = stream_.late_records();
    summary.digest = digest_.value();
  }

 private:
  [[nodiscard]] Time checked_end(Time start, Time end, std::string_view line) const {
    const Windows& windows = stream_.windows();
    if (!has_one_grid_ || (start == end - windows.window && start % windows.slide == 0)) return end;
    throw WrongOutput("the program wrote " + quoted_start(line) + ", and the query's windows are " +
                      std::to_string(windows.window) + " ms long, and start at multiples of " +
                      std::to_string(windows.slide));
  }

  [[nodiscard]] Time end_of(std::string_view line) const {
    const char* const stop = std::to_address(line.end());
    Time start = 0;
    Time end = 0;
    const auto first = std::from_chars(std::to_address(line.begin()), stop, start);
    if (first.ec == std::errc() && first.ptr != stop && *first.ptr == ',') {
      const auto second = std::from_chars(first.ptr + 1, stop, end);
      if (second.ec == std::errc() && (second.ptr == stop || *second.ptr == ',') && start < end &&
          start > -kMaxTime)
        return checked_end(start, end, line);
    }
    throw WrongOutput("the program wrote " + quoted_start(line) +
                      ", and a result must start with its window's start and end in milliseconds");
  }

  WindowStream stream_;
  bool has_one_grid_;
  // A result that needs no watermark counts from the first record that reached its time, which
  // took the watermark to this long before the result's end.
  Time lead_ = 0;
  ResultDigest digest_;
  Time last_end_ = 0;
  std::optional<Stamp> last_stamp_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(Application& application, const MatchSpec& spec, Wire& wire,
                                      const StreamConfig& config, Context& context) {
  if (auto* query = dynamic_cast<Query*>(&application))
    return std::make_unique<WindowMatcher>(*query, config, context);
  if (spec.how == "order") return std::make_unique<OrderMatcher>(application, config, context);
  if (spec.how == "none") return std::make_unique<NoMatcher>(application, config, context);
  return std::make_unique<IdMatcher>(application, spec, wire, config, context);
}

}  // namespace spb::detail

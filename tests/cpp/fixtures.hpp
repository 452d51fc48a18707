// A clock that only moves when told to, and an application that the tests can script.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/core/run.hpp"
#include "support.hpp"

namespace spb::detail::testing {

inline constexpr Nanos kUs = 1'000;
inline constexpr Nanos kMs = 1'000'000;
inline constexpr Nanos kSec = 1'000'000'000;

/// For a stream that one thread drives. A wait takes no real time.
class FakeClock final : public Clock {
 public:
  void advance(Nanos time) { time_ += time; }
  void wait_until(Nanos deadline, threading::FutexCounter& /*wake*/,
                  std::uint32_t /*seen*/) noexcept override {
    time_ = std::max<Nanos>(time_, deadline + lateness);
  }
  [[nodiscard]] const char* name() const noexcept override { return "fake"; }

  Nanos lateness = 0;  // of every wake-up

 protected:
  Nanos read() noexcept override { return time_; }

 private:
  std::atomic<Nanos> time_{7 * kSec};
};

using DriveStream = std::function<void(Stream&)>;
using Hook = std::function<void(Batch&)>;

/// What a scripted application does, and what its sink saw.
struct Script {
  std::uint64_t length = 100;
  bool knows_length = true;
  bool announces_end = true;
  bool ordered = true;
  std::vector<OperatorKind> kinds{OperatorKind::stateless};
  std::function<void(std::size_t count)> on_read;
  std::function<void(Batch&, std::size_t position)> on_operator;
  Hook on_write;
  std::uint64_t keys = 0;  // of a keyed operator. With none, it has no key

  std::vector<std::size_t> sizes;
  std::vector<std::uint64_t> positions;  // of each item, within its pass over the input
};

class Scripted final : public Chain {
 public:
  explicit Scripted(Script& script) : script_(&script) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Items>(); }
  std::unique_ptr<BatchSource> make_source() override { return std::make_unique<Reader>(*script_); }
  std::unique_ptr<BatchSink> make_sink() override { return std::make_unique<Writer>(*script_); }
  [[nodiscard]] bool ordered() const override { return script_->ordered; }
  std::vector<OperatorSpec> operators() override {
    std::vector<OperatorSpec> specs;
    for (const OperatorKind kind : script_->kinds) {
      const std::size_t position = specs.size();
      specs.push_back(
          {.name = "Op" + std::to_string(position), .kind = kind, .make = [this, position] {
             return std::make_unique<Worker>(*script_, position);
           }});
      if (script_->keys == 0) continue;
      specs.back().key = [keys = script_->keys](const Batch& batch, std::size_t item) {
        return (batch.first_item() + item) % keys;
      };
    }
    return specs;
  }

 private:
  struct Items final : Payload {
    std::vector<std::uint64_t> positions;
  };

  struct Reader final : BatchSource {
    explicit Reader(Script& given) : script(&given) {}
    ReadResult read(Batch& batch, std::size_t count) override {
      auto& positions = batch.payload<Items>().positions;
      positions.resize(batch.size());
      count = std::min<std::uint64_t>(count, script->length - next);
      if (script->on_read) script->on_read(count);
      for (std::size_t i = 0; i < count; ++i) positions.push_back(next++);
      return {.items = count,
              .bytes = 10 * count,
              .end = script->announces_end && next == script->length};
    }
    void rewind() override { next = 0; }
    [[nodiscard]] std::optional<std::uint64_t> length() const override {
      return script->knows_length ? std::optional(script->length) : std::nullopt;
    }
    Script* script;
    std::uint64_t next = 0;
  };

  struct Worker final : Operator {
    Worker(Script& given, std::size_t at) : script(&given), position(at) {}
    void process(Batch& batch) override {
      ++calls;  // plain, so that ThreadSanitizer sees a replica that two threads share
      if (script->on_operator) script->on_operator(batch, position);
    }
    /// Each item must follow the one before it of the same key, here.
    void process_part(Batch& batch, std::span<const std::uint32_t> items) override {
      for (const std::uint32_t item : items) {
        const std::uint64_t number = batch.first_item() + item;
        if (seen[number % script->keys]++ != number / script->keys)
          throw WrongOutput("a key went astray");
      }
      process(batch);
    }
    std::map<std::uint64_t, std::uint64_t> seen;
    Script* script;
    std::size_t position;
    std::uint64_t calls = 0;
  };

  struct Writer final : BatchSink {
    explicit Writer(Script& given) : script(&given) {}
    void write(Batch& batch) override {
      if (script->on_write) script->on_write(batch);
      script->sizes.push_back(batch.size());
      for (const auto each : batch.payload<Items>().positions) script->positions.push_back(each);
    }
    std::uint64_t close() override { return script->positions.size(); }
    Script* script;
  };

  Script* script_;
};

inline void process(Stream& stream, BatchHandle batch) {
  for (const auto& op : stream.operators()) op(*batch);
  stream.finish(batch);
}

inline void drive_sequentially(Stream& stream) {
  while (const BatchHandle batch = stream.next()) process(stream, batch);
}

/// One run of a script, by default sequential and on the fake clock.
struct Trial {
  /// Each item takes this long in the first operator.
  void cost(Nanos time) {
    script.on_operator = [this, time](Batch& batch, std::size_t position) {
      if (position == 0) clock.advance(time * static_cast<Nanos>(batch.size()));
    };
  }
  void use_real_clock() { real_clock = make_clock(); }

  /// True if the run ended well.
  bool execute(const DriveStream& drive = drive_sequentially) {
    detail::Run run({config}, real_clock ? *real_clock : clock);
    summary = run.execute([this](std::size_t) { return std::make_unique<Scripted>(script); },
                          [&](std::span<Stream* const> streams) { drive(*streams.front()); });
    failure = run.failure().value_or(Failure{.kind = Failure::Kind::failed, .message = ""});
    trace = run.poll().rows.whole;
    return summary != nullptr;
  }

  [[nodiscard]] const Histogram& latency() const { return summary->times.latency; }
  [[nodiscard]] const Histogram& response() const { return summary->times.response; }

  Script script;
  StreamConfig config;
  FakeClock clock;
  std::unique_ptr<Clock> real_clock;
  std::unique_ptr<Summary> summary;
  Failure failure{.kind = Failure::Kind::failed, .message = ""};
  std::vector<TraceRow> trace;
};

inline std::vector<std::uint64_t> counting_to(std::uint64_t count,
                                              std::uint64_t modulo = kUnlimited) {
  std::vector<std::uint64_t> values(count);
  for (std::uint64_t i = 0; i < count; ++i) values[i] = i % modulo;
  return values;
}

}  // namespace spb::detail::testing

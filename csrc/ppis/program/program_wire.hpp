// What all transports share: starting the program, and waiting until it is ready.
#pragma once

#include <algorithm>
#include <atomic>
#include <cctype>
#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <sstream>
#include <thread>

#include "ppis/program/descriptors.hpp"
#include "ppis/program/expression.hpp"
#include "ppis/program/process_tree.hpp"

namespace spb::ppis::program {

class ProgramWire : public Wire {
 public:
  explicit ProgramWire(WireSpec spec) : spec_(std::move(spec)) {}

  void open(std::function<bool()> stopped) final {
    stopped_ = std::move(stopped);
    opened_at_ = Clock::now();
    connect();
    if (!has_command()) return;
    if (spec_.ready.empty()) {
      wait_until_idle();
      return;
    }
    LineExpression ready("-ready", spec_.ready);
    wait_during_start("print a line that matches -ready", [&] {
      const std::string_view lines = early_output();
      if (lines.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      detail::for_each_line(lines, [&](std::string_view line) {
        if (ready.matches(line)) is_ready_ = true;
      });
      return is_ready_.load();
    });
  }

  void check_ending() override {
    if (has_command()) process_.check_status();
  }
  void release() noexcept override {
    process_.end();
    const std::scoped_lock lock(log_mutex_);
    log_relay_ = {};  // This waits until the program's last words are in the log.
  }
  [[nodiscard]] std::uint64_t peak_resident_bytes() final { return process_.peak_resident_bytes(); }
  [[nodiscard]] bool discards_children() final { return ProcessTree::ignores_sigchld(); }
  [[nodiscard]] std::unique_ptr<detail::IdFinder> make_id_finder(const std::string& pattern) final {
    auto finder = std::make_unique<LineExpression>("-match", pattern);
    if (finder->has_group()) return finder;
    throw InputError("-match " + pattern +
                     ": give order, none, or an expression with the id in a group, as id=(\\d+).");
  }

 protected:
  using Clock = std::chrono::steady_clock;
  /// Each name is a placeholder of the command, and a variable that starts with SPBENCH_.
  using Facts = std::map<std::string, std::string>;

  [[nodiscard]] bool has_command() const noexcept { return !spec_.command.empty(); }
  [[nodiscard]] bool has_exited() { return has_command() && process_.status(); }
  void throw_if_stopped() const {
    if (stopped_()) throw std::runtime_error("stopped");
  }

  /// The program's output goes to the log, unless `output` is given.
  void start_program(Facts facts, int input = -1, int output = -1) {
    if (!has_command()) return;
    facts["transport"] = spec_.transport;
    std::vector<std::string> command = spec_.command;
    std::vector<std::string> variables;
    for (const auto& [name, value] : facts) {
      const std::string placeholder = "{" + name + "}";
      for (std::string& word : command) {
        for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos;
             at += value.size())
          word.replace(at, placeholder.size(), value);
      }
      std::string& variable = variables.emplace_back("SPBENCH_");
      for (const char each : name) variable += static_cast<char>(std::toupper(each));
      variable.append("=").append(value);
    }
    const FileDescriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    const int log = spec_.ready.empty() ? STDERR_FILENO : watch_log();
    process_.start(command, spec_.folder, variables,
                   {input < 0 ? nothing.get() : input, output < 0 ? log : output, log});
    if (log_) log_->write_end.close();
  }

  /// Calls `is_done`, which may wait a moment, until it returns true.
  void wait_during_start(const std::string& awaited, const std::function<bool()>& is_done) {
    for (bool exited = false; !is_done(); exited = has_exited()) {
      throw_if_stopped();
      if (exited) {
        process_.check_status();
        throw std::runtime_error("the program ended, and did not " + awaited);
      }
      if (Clock::now() - opened_at_ > std::chrono::duration<double>(spec_.startup_s)) {
        std::ostringstream message;
        message << "the program did not " << awaited << " within " << spec_.startup_s
                << " s. If it is only slow, raise -startup-timeout";
        throw std::runtime_error(message.str());
      }
    }
  }

  /// Writes all of the text. Returns false if the other end has been closed.
  bool write_all(int descriptor, std::string_view text) {
    while (!text.empty()) {
      const ssize_t count = ::write(descriptor, std::to_address(text.begin()), text.size());
      if (count > 0) {
        text.remove_prefix(static_cast<std::size_t>(count));
        sent_.fetch_add(static_cast<std::uint64_t>(count), std::memory_order_relaxed);
      } else if (errno != EAGAIN && errno != EINTR) {
        return false;
      } else if (!wait_for(descriptor, POLLOUT)) {
        throw_if_stopped();
      }
    }
    return true;
  }

  WireSpec spec_;
  ProcessTree process_;
  std::atomic<std::uint64_t> sent_{0};

 private:
  /// Starts the program if there is a command, and sets up the way to it.
  virtual void connect() = 0;
  /// Returns the lines that have come from the program's output, which may say that it is ready.
  virtual std::string_view early_output() { return {}; }

  /// A program that has loaded itself sleeps until its first input. One that polls never does.
  void wait_until_idle() {
    using namespace std::chrono_literals;
    const Clock::time_point start = Clock::now();
    for (Clock::time_point busy_at = start; Clock::now() < std::min(busy_at + 30ms, start + 5s);) {
      throw_if_stopped();
      std::this_thread::sleep_for(2ms);
      if (!ProcessTree::is_idle()) busy_at = Clock::now();
    }
  }

  /// Returns a descriptor whose lines go on to the log, and are searched for the ready line.
  int watch_log() {
    log_ = std::make_unique<Pipe>();
    auto ready = std::make_shared<LineExpression>("-ready", spec_.ready);
    const std::scoped_lock lock(log_mutex_);
    log_relay_ =
        std::jthread([this, ready](const std::stop_token& stop) { relay_log(*ready, stop); });
    return log_->write_end.get();
  }

  void relay_log(LineExpression& ready, const std::stop_token& stop) {
    const int log = log_->read_end.get();
    std::string line;
    std::array<char, 65536> bytes{};
    while (wait_for(log, POLLIN) || !stop.stop_requested()) {
      if (!wait_for(log, POLLIN, 0)) continue;
      const ssize_t count = ::read(log, bytes.data(), bytes.size());
      if (count <= 0 || ::write(STDERR_FILENO, bytes.data(), static_cast<size_t>(count)) < 0) break;
      for (const char each : std::span(bytes.data(), is_ready_ ? 0 : static_cast<size_t>(count))) {
        if (each != '\n' && line.size() < bytes.size()) line += each;
        if (each == '\n' && matches_quietly(ready, std::exchange(line, {}))) is_ready_ = true;
      }
    }
  }

  static bool matches_quietly(LineExpression& ready, const std::string& line) {
    try {
      return ready.matches(line);
    } catch (const InputError&) {
      return false;  // A line that is too hard for the expression is not the one that it is for.
    }
  }

  std::function<bool()> stopped_;
  Clock::time_point opened_at_;
  std::atomic<bool> is_ready_{false};
  std::unique_ptr<Pipe> log_;
  std::mutex log_mutex_;
  std::jthread log_relay_;
};

}  // namespace spb::ppis::program

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPB_WIRE(spec) \
  extern "C" SPB_EXPORT ::spb::detail::Wire* spb_wire_v1(const ::spb::detail::WireSpec& spec)
// NOLINTEND(bugprone-macro-parentheses)

#include "classic/runtime/runtime.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "spbench/ppi.hpp"

// These functions are declared by their symbols, because C++ lets a program neither call `main` nor
// define `exit`. The benchmark keeps a true `main`, which may end without a return. This `exit` has
// hidden visibility, so only the benchmark calls it.
int benchmark_main(int argc, char** argv, char** environment) asm("main");
[[noreturn]] void benchmark_exit(int code) asm("exit");  // NOLINT(misc-use-internal-linkage)
void benchmark_exit(int code) { spb::classic::Runtime::get().exit_benchmark(code); }
extern char this_library asm("__dso_handle") __attribute__((visibility("hidden")));

int spb::nthreads = 1;

namespace spb::classic {

Runtime& Runtime::get() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

void Runtime::run(std::span<Stream* const> streams) {
  for (Stream* stream : streams) streams_.emplace_back(*stream);
  nthreads = static_cast<int>(streams.front()->settings().nthreads);
  std::thread([this] { call_main(); }).detach();
  std::unique_lock lock(mutex_);
  over_changed_.wait(lock, [&] { return over_; });
}

void Runtime::call_main() {
  std::vector<std::string> words = classic_stream(0).stream->settings().user_args;
  words.insert(words.begin(), "benchmark");
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  try {
    classic_stream(0).stream->mark_driver_thread();
    for (const auto& action : deferred_) action();
    exit_benchmark(benchmark_main(static_cast<int>(words.size()), argv.data(), environ));
  } catch (...) {
    fail_run(std::current_exception());
  }
}

void Runtime::exit_benchmark(int code) {
  if (streams_.empty()) _exit(code);  // The caller is the constructor of a global.
  // This runs the destructors of globals and the atexit handlers, which may write the benchmark's
  // own files.
  abi::__cxa_finalize(&this_library);
  try {
    check_end(code);
  } catch (...) {
    fail_run(std::current_exception());
  }
  finish_and_block();
}

void Runtime::check_end(int code) {
  if (code != 0) {
    classic_stream(0).stream->fail("the benchmark ended with the exit code " +
                                   std::to_string(code));
  } else if (!ended_) {
    classic_stream(0).stream->fail("the benchmark ended without calling spb::end_bench()");
  }
  const auto started = std::ranges::count_if(
      streams_, [](const ClassicStream& each) { return each.started.load(); });
  if (streams_.size() > 1 && std::cmp_less(started, streams_.size())) {
    throw InputError("the run has " + std::to_string(streams_.size()) +
                     " sources, and the benchmark started " + std::to_string(started) +
                     ". Give one -input for each of its sources.");
  }
  // A source may not have seen the end of its stream yet. If it has a batch instead, the harness
  // reports that batch as lost.
  for (ClassicStream& each : streams_) {
    if (each.started && code == 0 && ended_) each.ahead.take();
  }
}

void Runtime::fail_run(std::exception_ptr error) {
  if (streams_.empty()) std::rethrow_exception(std::move(error));
  streams_.front().stream->fail_with(std::move(error));
  finish_and_block();
}

void Runtime::finish_and_block() {
  std::cout.flush();
  std::unique_lock lock(mutex_);
  over_ = true;
  over_changed_.notify_all();
  lock.unlock();
  for (;;) pause();
}

void Runtime::when_running(const std::function<void()>& action) {
  if (streams_.empty()) {
    deferred_.push_back(action);
    return;
  }
  try {
    action();
  } catch (...) {
    fail_run(std::current_exception());
  }
}

ClassicStream& Runtime::classic_stream(int source) {
  if (std::cmp_less(source, streams_.size())) return streams_[static_cast<std::size_t>(source)];
  fail_run(std::make_exception_ptr(InputError(
      streams_.empty() ? "the benchmark reads from spb:: before its main has started"
                       : "the benchmark has at least " + std::to_string(source + 1) +
                             " sources, and the run has " + std::to_string(streams_.size()) +
                             ". Give one -input for each of its sources.")));
}

void Runtime::register_thread() noexcept {
  thread_local bool registered = false;
  if (!std::exchange(registered, true)) classic_stream(0).stream->pin(threads_++);
}

Item Runtime::item_of(BatchHandle batch, int source) noexcept {
  Item item;
  if (!batch) return item;
  item.batch_size = static_cast<int>(batch->size());
  item.batch_index = static_cast<int>(batch.sequence());
  item.batch_ = batch.get();
  item.sequence_ = batch.sequence();
  item.source_ = static_cast<std::size_t>(source);
  return item;
}

BatchHandle Runtime::batch_of(const Item& item) {
  register_thread();
  const BatchHandle batch(item.batch_);
  if (batch.sequence() != item.sequence_) {
    fail_run(std::make_exception_ptr(WrongOutput("the benchmark repeated batch " +
                                                 std::to_string(item.sequence_) +
                                                 ": it used it, or a copy of it, after the sink")));
  }
  return batch;
}

void Runtime::apply(std::string_view name, const Item& item) {
  if (item.empty()) return;
  auto& operators = streams_[item.source_].operators;
  const auto found = std::ranges::find(operators, name, &ReplicaPool::name);
  if (found == operators.end()) {
    fail_run(
        std::make_exception_ptr(InputError("the benchmark calls " + std::string(name) +
                                           ", which is no operator of this run. Compress is for "
                                           "runs without -d, and Decompress for those with it.")));
  }
  (*found)(*batch_of(item));
}

void Runtime::sink(const Item& item) {
  if (!item.empty()) streams_[item.source_].stream->finish(batch_of(item));
}

}  // namespace spb::classic

SPB_PPI(ppi) {
  const auto run = [](std::span<spb::Stream* const> streams) {
    spb::classic::Runtime::get().run(streams);
  };
  ppi.chains("classic", run);
  ppi.chains("sequential", run);
}

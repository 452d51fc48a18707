// Passes pointers from one thread to another, and prints how many a second. power.py
// builds and runs it. Usage: channel KIND CAPACITY ITEMS
#include "engines/channels/channel.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#if __has_include(<ff/ff.hpp>)
#define NO_DEFAULT_MAPPING
#include <ff/ff.hpp>
#endif

namespace {

using spb::WaitPolicy;

// NOLINTBEGIN(performance-no-int-to-ptr): FastFlow carries only pointers
void* token(std::uint64_t number) { return reinterpret_cast<void*>(number); }
// NOLINTEND(performance-no-int-to-ptr)
std::uint64_t number_of(void* token) { return reinterpret_cast<std::uint64_t>(token); }

/// Returns the sum of what arrived.
template <class Push, class Pop>
std::uint64_t pass(std::uint64_t items, Push push, Pop pop) {
  const std::jthread producer([&] {
    for (std::uint64_t n = 1; n <= items; ++n) push(token(n));
  });
  std::uint64_t sum = 0;
  for (std::uint64_t left = items; left != 0; --left) sum += number_of(pop());
  return sum;
}

std::uint64_t through_channel(WaitPolicy policy, std::size_t capacity, std::uint64_t items) {
  spb::ppis::Notifier not_full;
  spb::ppis::Notifier not_empty;
  spb::ppis::Channel<void*> channel(capacity, policy, not_full, not_empty);
  return pass(
      items, [&](void* value) { channel.push(value); },
      [&] { return channel.pop().value_or(nullptr); });
}

std::uint64_t through_mutex(std::size_t capacity, std::uint64_t items) {
  std::mutex mutex;
  std::condition_variable not_full;
  std::condition_variable not_empty;
  std::deque<void*> values;
  const auto push = [&](void* value) {
    std::unique_lock lock(mutex);
    not_full.wait(lock, [&] { return values.size() < capacity; });
    values.push_back(value);
    lock.unlock();
    not_empty.notify_one();
  };
  const auto pop = [&] {
    std::unique_lock lock(mutex);
    not_empty.wait(lock, [&] { return !values.empty(); });
    void* value = values.front();
    values.pop_front();
    lock.unlock();
    not_full.notify_one();
    return value;
  };
  return pass(items, push, pop);
}

#ifdef NO_DEFAULT_MAPPING
std::uint64_t through_ff_buffer(std::size_t capacity, std::uint64_t items) {
  ff::SWSR_Ptr_Buffer buffer(capacity);
  buffer.init();
  const auto push = [&](void* value) {
    while (!buffer.push(value)) spb::threading::cpu_relax();
  };
  const auto pop = [&] {
    void* value = nullptr;
    while (!buffer.pop(&value)) spb::threading::cpu_relax();
    return value;
  };
  return pass(items, push, pop);
}

std::uint64_t through_ff_pipeline(bool blocking, std::size_t capacity, std::uint64_t items) {
  struct First : ff::ff_node {
    void* svc(void* /*none*/) override {
      for (std::uint64_t n = 1; n <= items; ++n) ff_send_out(token(n));
      return EOS;
    }
    std::uint64_t items = 0;
  } first;
  struct Second : ff::ff_node {
    void* svc(void* value) override {
      sum += number_of(value);
      return GO_ON;
    }
    std::uint64_t sum = 0;
  } second;
  first.items = items;
  ff::ff_pipeline pipeline;
  pipeline.add_stage(&first);
  pipeline.add_stage(&second);
  pipeline.setXNodeInputQueueLength(static_cast<int>(capacity), true);
  pipeline.setXNodeOutputQueueLength(static_cast<int>(capacity), true);
  pipeline.blocking_mode(blocking);
  pipeline.run_and_wait_end();
  return second.sum;
}
#endif

std::uint64_t through(const std::string& kind, std::size_t capacity, std::uint64_t items) {
  if (kind == "spin") return through_channel(WaitPolicy::spin, capacity, items);
  if (kind == "block") return through_channel(WaitPolicy::block, capacity, items);
  if (kind == "mutex") return through_mutex(capacity, items);
#ifdef NO_DEFAULT_MAPPING
  if (kind == "ff-buffer") return through_ff_buffer(capacity, items);
  if (kind == "ff-spin" || kind == "ff-block")
    return through_ff_pipeline(kind == "ff-block", capacity, items);
#endif
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::uint64_t items = std::stoull(words.at(2));
  spb::threading::has_membarrier();  // which is slow the first time
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t sum = through(words.at(0), std::stoull(words.at(1)), items);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << static_cast<double>(items) / elapsed.count() << '\n';
  return sum == items * (items + 1) / 2 ? 0 : 1;
}

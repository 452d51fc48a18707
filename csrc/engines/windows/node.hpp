// What the nodes of a network share: letters come in order, to one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <queue>
#include <utility>
#include <vector>

#include "engines/windows/rounds.hpp"

namespace spb::detail::windows {

/// A host is a thread, or a serial node of a task graph. This is its end of the runtime.
class Outbox : public Interface {
 public:
  explicit Outbox(std::size_t own_host) : host(own_host) {}
  /// It never waits. The host there is to call Node::accept of `letter.to`.
  virtual void post(std::size_t to, Letter& letter) = 0;

  std::size_t host;
};

// NOLINTBEGIN(misc-no-recursion): nodes that share a thread call each other, and only forwards
class Node : public Interface {
 public:
  static constexpr std::size_t kCallers = ~std::size_t{0};

  /// From the thread that has `out`.
  void send(Letter& letter, Outbox& out) {
    letter.to = this;
    host == kCallers || host == out.host ? accept(letter, out) : out.post(host, letter);
  }

  void accept(Letter& letter, Outbox& out) {
    if (!shared) {
      arrive(letter, out);
      return;
    }
    // Whoever is at work here takes the others' letters too, so nobody waits.
    std::unique_lock lock(mutex_);
    left_.push_back(&letter);
    if (std::exchange(at_work_, true)) return;
    for (; !left_.empty(); lock.lock()) {
      left_.swap(taken_);
      lock.unlock();
      for (Letter* each : taken_) arrive(*each, out);
      taken_.clear();
    }
    at_work_ = false;
  }

  std::size_t index = 0;
  std::size_t host = kCallers;
  bool shared = false;  // its callers are several
  std::vector<Node*> next;

 protected:
  virtual void arrive(Letter& letter, Outbox& out) {
    if (letter.ticket != expected_) {
      early_.emplace(letter.ticket, &letter);
      return;
    }
    handle(letter, out);
    for (++expected_; !early_.empty() && early_.top().first == expected_; ++expected_) {
      Letter* held = early_.top().second;
      early_.pop();
      handle(*held, out);
    }
  }
  virtual void handle(Letter& letter, Outbox& out) = 0;

 private:
  using Early = std::pair<std::uint64_t, Letter*>;
  std::uint64_t expected_ = 0;
  std::priority_queue<Early, std::vector<Early>, std::greater<>> early_;
  std::mutex mutex_;
  std::vector<Letter*> left_;
  std::vector<Letter*> taken_;
  bool at_work_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace spb::detail::windows

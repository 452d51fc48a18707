// A header of the user's own, which only config.json says how to find.
#pragma once

#include <condition_variable>
#include <mutex>
#include <queue>

template <class T>
class MyQueue {
 public:
  void push(T value) {
    std::unique_lock<std::mutex> lock(mutex_);
    changed_.wait(lock, [this] { return values_.size() < QUEUE_SIZE; });
    values_.push(value);
    changed_.notify_all();
  }
  T pop() {
    std::unique_lock<std::mutex> lock(mutex_);
    changed_.wait(lock, [this] { return !values_.empty(); });
    T value = values_.front();
    values_.pop();
    changed_.notify_all();
    return value;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::queue<T> values_;
};

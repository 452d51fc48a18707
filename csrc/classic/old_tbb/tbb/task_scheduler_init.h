// tbb::task_scheduler_init, which oneTBB removed.
#pragma once
#pragma GCC system_header

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstddef>
#include <memory>

// NOLINTBEGIN(readability-identifier-naming, modernize-*)
namespace tbb {

class task_scheduler_init {
 public:
  enum : signed char { automatic = -1, deferred = -2 };

  task_scheduler_init(int threads = automatic, std::size_t stack_bytes = 0) {
    initialize(threads, stack_bytes);
  }

  void initialize(int threads = automatic, std::size_t stack_bytes = 0) {
    if (threads == deferred) return;
    const auto count = static_cast<std::size_t>(threads > 0 ? threads : default_num_threads());
    threads_.reset(new global_control(global_control::max_allowed_parallelism, count));
    if (stack_bytes != 0) {
      stack_.reset(new global_control(global_control::thread_stack_size, stack_bytes));
    }
  }
  void terminate() {
    threads_.reset();
    stack_.reset();
  }
  bool is_active() const { return threads_ != nullptr; }
  static int default_num_threads() { return info::default_concurrency(); }

 private:
  std::unique_ptr<global_control> threads_;
  std::unique_ptr<global_control> stack_;
};

}  // namespace tbb
// NOLINTEND(readability-identifier-naming, modernize-*)

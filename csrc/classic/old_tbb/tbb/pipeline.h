// tbb::pipeline and tbb::filter, which oneTBB removed, implemented on oneTBB's parallel_pipeline.
#pragma once
#pragma GCC system_header

// oneTBB has given the name `filter` to a template, so the macro renames that template. No symbol
// of oneTBB's library contains the name.
#define filter filter_t
#include <oneapi/tbb/parallel_pipeline.h>
#undef filter
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstddef>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, modernize-*)
namespace tbb {

// This is a template so that C++11 allows its constants to be defined in a header.
template <class Mode>
struct old_filter_modes {
  static constexpr Mode parallel = Mode::parallel;
  static constexpr Mode serial_in_order = Mode::serial_in_order;
  static constexpr Mode serial_out_of_order = Mode::serial_out_of_order;
  static constexpr Mode serial = serial_in_order;
};
#if __cplusplus < 201703L
template <class Mode>
constexpr Mode old_filter_modes<Mode>::parallel;
template <class Mode>
constexpr Mode old_filter_modes<Mode>::serial_in_order;
template <class Mode>
constexpr Mode old_filter_modes<Mode>::serial_out_of_order;
template <class Mode>
constexpr Mode old_filter_modes<Mode>::serial;
#endif

class filter : public old_filter_modes<filter_mode> {
 public:
  using mode = filter_mode;

  virtual ~filter() = default;
  /// The first filter of a pipeline gets null, and returns null to end it.
  virtual void* operator()(void* item) = 0;
  virtual void finalize(void* /*item*/) {}

  bool is_serial() const { return mode_ != parallel; }
  bool is_ordered() const { return mode_ == serial_in_order; }

 protected:
  explicit filter(mode given) : mode_(given) {}
  explicit filter(bool serially) : mode_(serially ? serial_in_order : parallel) {}

 private:
  friend class pipeline;
  mode mode_;
};

class pipeline {
 public:
  void add_filter(filter& added) { filters_.push_back(&added); }
  void clear() { filters_.clear(); }

  void run(std::size_t tokens) {
    if (filters_.empty()) return;
    filter* first = filters_.front();
    auto chain = make_filter<void, void*>(first->mode_, [first](flow_control& control) {
      void* item = (*first)(nullptr);
      if (item == nullptr) control.stop();
      return item;
    });
    for (std::size_t i = 1; i < filters_.size(); ++i) {
      filter* next = filters_[i];
      chain = chain &
              make_filter<void*, void*>(next->mode_, [next](void* item) { return (*next)(item); });
    }
    const auto end = make_filter<void*, void>(filter_mode::parallel, [](void*) {});
    // To run more threads than cores, oneTBB needs an arena of that size as well as
    // task_scheduler_init's limit.
    task_arena arena(
        static_cast<int>(global_control::active_value(global_control::max_allowed_parallelism)));
    arena.execute([&] { parallel_pipeline(tokens, chain & end); });
  }

 private:
  std::vector<filter*> filters_;
};

}  // namespace tbb
// NOLINTEND(readability-identifier-naming, modernize-*)

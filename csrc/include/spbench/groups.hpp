// The calls of pipeline.hpp that follow group_by().
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "spbench/detail/keyed_state.hpp"
#include "spbench/detail/temporal_join.hpp"
#include "spbench/detail/unbounded_join.hpp"
#include "spbench/in_windows.hpp"

namespace spb {

/// Values with keys.
template <class Key, class Value>
class [[nodiscard]] Groups {
 public:
  explicit Groups(detail::StepOutput output) : output_(std::move(output)) {}

  InWindows<Key, Value> window(const Windows& windows) const { return {output_, windows}; }

  /// Calls `pair(key, value, other)` for every two values that have the same key, and times that
  /// differ by at most `within_ms`. The result has the later of the two times.
  template <class Other, class Pair>
  auto join(const Groups<Key, Other>& others, Time within_ms, Pair pair) const {
    using Out = detail::Gives<Pair, Key, Value, Other>;
    if (within_ms < 0 || within_ms > Windows::kLongest)
      throw InputError("a join's reach must be from 0 to 10^14");
    const Time length = std::max(output_.one_length("a join"), others.output_.one_length("a join"));
    return Values<Out>(
        output_.with(others.output_, "Join",
                     std::make_unique<detail::TemporalJoin<Key, Value, Other, Out, Pair>>(
                         within_ms, std::move(pair), length),
                     length));
  }

  /// Calls `pair` for every two values that have the same key, at any times, as soon as both have
  /// come. Every value is kept until the stream ends.
  template <class Other, class Pair>
  auto join(const Groups<Key, Other>& others, Pair pair) const {
    using Out = detail::Gives<Pair, Key, Value, Other>;
    const Time length = std::max(output_.one_length("a join"), others.output_.one_length("a join"));
    auto transform = std::make_unique<detail::UnboundedJoin<Key, Value, Other, Out, Pair>>(
        std::move(pair), length);
    return Values<Out>(output_.with(others.output_, "Join", std::move(transform), length));
  }

  /// Keeps a state and timers for each key. The two functions are called as
  ///
  ///     on_value(const Key&, const Value&, KeyContext<State, Out>&)
  ///     on_timer(const Key&, KeyContext<State, Out>&)
  ///
  /// A key's calls come one at a time, in order of time. Values with the same time come in no set
  /// order. At the end of the stream every timer goes off, so a timer must not always set another.
  template <class State, class Out, class OnValue, class OnTimer>
  Values<Spanning<Out>> with_state(OnValue on_value, OnTimer on_timer) const {
    detail::StepOutput next = output_.then(
        "State", std::make_unique<detail::KeyedState<Key, Value, State, Out, OnValue, OnTimer>>(
                     std::move(on_value), std::move(on_timer)));
    next.length = 1;
    return Values<Spanning<Out>>(std::move(next));
  }

  /// Folds each key's sessions with `add(Result&, const Value&)`, in order of time. A value more
  /// than `gap_ms` after the last one starts a new session. A session's bounds are its first time,
  /// and its last time plus `gap_ms`.
  template <class Result, class Add>
  auto sessions(Time gap_ms, Result initial, Add add) const {
    if (gap_ms < 1 || gap_ms > Windows::kLongest)
      throw InputError("a session's gap must be from 1 to 10^14");
    struct Session {
      Time start;
      Time end;
      Result result;
    };
    using Context = KeyContext<Session, std::pair<Key, Result>>;
    const auto on_value = [=](const Key& /*key*/, const Value& value, Context& context) {
      if (!context.state) {
        context.state = Session{.start = context.now(), .end = 0, .result = initial};
        context.set_timer(context.now() + gap_ms + 1);
      }
      context.state->end = context.now() + gap_ms;
      add(context.state->result, value);
    };
    // A session has one timer, which is set again if the session has grown since.
    const auto on_timer = [](const Key& key, Context& context) {
      Session& session = context.state.value();
      if (session.end >= context.now()) {
        context.set_timer(session.end + 1);
        return;
      }
      context.emit(session.start, session.end, {key, std::move(session.result)});
      context.state.reset();
    };
    return with_state<Session, std::pair<Key, Result>>(on_value, on_timer);
  }

 private:
  template <class, class>
  friend class Groups;
  detail::StepOutput output_;
};

}  // namespace spb

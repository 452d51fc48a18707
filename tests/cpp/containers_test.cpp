// The containers' life cycle and the dispatcher's choices, one step at a time.
#include "engines/epochs/dispatcher.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

using JobKind = ppis::epochs::Job::Kind;
/// For each stage, the stages that feed it.
using From = std::vector<std::vector<std::size_t>>;
using ContainerState = ppis::epochs::Container::State;

struct Cascade {
  explicit Cascade(const From& from, ppis::epochs::Policy policy = {})
      : containers(steps_of(from), 2), dispatcher(containers, policy) {}

  static std::vector<PipelineStep> steps_of(const From& from) {
    std::vector<PipelineStep> steps(from.size());
    for (std::size_t i = 0; i < from.size(); ++i) steps[i].from = from[i];
    return steps;
  }
  /// An epoch with one bundle, whose sequence number is its age.
  ppis::epochs::Container& epoch(std::uint64_t age, std::size_t input = 0, std::size_t node = 0) {
    ppis::epochs::Container& container =
        containers.open({.stage = input, .input = 0}, age, static_cast<Time>(age));
    containers.deposit(container, {.bundle = {}, .slice = {}, .sequence = age}, node);
    return container;
  }
  ppis::epochs::Job take() { return dispatcher.take(position, false); }
  void pass_on(const ppis::epochs::Job& job) {
    containers.pass_down(*job.container, job.work_item, 0);
    dispatcher.finish_bundle(job);
  }
  /// Does all that can be done. Returns the watermarks that the last stage got.
  std::vector<Time> drain(Time step = 1) {
    std::vector<Time> last;
    for (ppis::epochs::Job job; (job = take()).kind != JobKind::none;) {
      if (job.kind == JobKind::bundle) {
        pass_on(job);
        continue;
      }
      if (job.stage + 1 == containers.stages().size()) last.push_back(job.watermark);
      dispatcher.finish_watermark(job, {.watermark = job.watermark / step * step});
    }
    return last;
  }

  ppis::epochs::Containers containers;
  ppis::epochs::Dispatcher dispatcher;
  ppis::epochs::EvaluatorPosition position;
};

TEST(Containers, ALaterEpochGoesAheadButItsWatermarkWaits) {
  Cascade cascade(From{{}, {0}});
  ppis::epochs::Container& first = cascade.epoch(0);
  EXPECT_EQ(first.state, ContainerState::open);
  cascade.containers.assign(first, 10, 1);
  cascade.containers.assign(cascade.epoch(1), 20, 2);
  EXPECT_EQ(first.state, ContainerState::assigned);
  const ppis::epochs::Job slow = cascade.take();
  EXPECT_EQ(cascade.drain(), std::vector<Time>{});
  EXPECT_EQ(cascade.dispatcher.counts().bundles,
            3U);  // the second epoch's went through both stages

  cascade.pass_on(slow);
  const ppis::epochs::Job watermark = cascade.take();
  EXPECT_EQ(first.state, ContainerState::retrieved);
  cascade.dispatcher.finish_watermark(watermark, {.watermark = 10, .tasks = 2});
  const std::array tasks{cascade.take(), cascade.take()};
  EXPECT_EQ(std::tuple(tasks[0].kind, tasks[1].kind, tasks[1].task),
            std::tuple(JobKind::task, JobKind::task, 1U));
  cascade.dispatcher.finish_task(tasks[1]);
  EXPECT_EQ(cascade.drain(), std::vector<Time>{});
  cascade.dispatcher.finish_task(tasks[0]);
  EXPECT_EQ(cascade.drain(), (std::vector<Time>{10, 20}));
  EXPECT_TRUE(cascade.containers.empty());
}

TEST(Containers, AWindowCancelsTheWatermarksThatCloseNothing) {
  Cascade cascade(From{{}, {0}, {1}});
  for (const Time watermark : {10, 14, 18, 21, 25}) {
    cascade.containers.assign(cascade.epoch(static_cast<std::uint64_t>(watermark)), watermark, 0);
  }
  EXPECT_EQ(cascade.drain(10), (std::vector<Time>{10, 20}));
  EXPECT_EQ(cascade.containers.counts().cancelled, 6U);
  EXPECT_TRUE(cascade.containers.empty());
}

TEST(Containers, TwoInputsGiveTheTightestJointWatermarksInAnyOrderOfOpening) {
  Cascade cascade(From{{}, {}, {0, 1}, {2}});
  ppis::epochs::Container& right = cascade.epoch(0, 1);
  cascade.containers.assign(cascade.epoch(1, 0), 10, 0);
  cascade.containers.assign(cascade.epoch(2, 0), 40, 0);
  EXPECT_EQ(cascade.drain(), std::vector<Time>{});
  EXPECT_EQ(cascade.dispatcher.counts().bundles, 9U);  // each reached the end, with no order yet
  cascade.containers.assign(right, 30, 0);
  EXPECT_EQ(cascade.drain(), std::vector<Time>{30});
  cascade.containers.assign(cascade.epoch(3, 1), 50, 0);
  EXPECT_EQ(cascade.drain(), std::vector<Time>{40});
}

std::vector<std::pair<std::size_t, std::uint64_t>> order_of_work(Cascade& cascade) {
  std::vector<std::pair<std::size_t, std::uint64_t>> order;
  for (const std::uint64_t age : {0U, 1U, 2U}) cascade.epoch(age);
  for (ppis::epochs::Job job; (job = cascade.take()).kind != JobKind::none; cascade.pass_on(job))
    order.emplace_back(job.stage, job.work_item.sequence);
  return order;
}

TEST(Dispatcher, TakesWhatTheNextOutputNeedsFirstAndThenTheFullestTransform) {
  using Order = std::vector<std::pair<std::size_t, std::uint64_t>>;
  Cascade soon(From{{}, {0}});
  EXPECT_EQ(order_of_work(soon), (Order{{0, 0}, {1, 0}, {0, 1}, {1, 1}, {0, 2}, {1, 2}}));
  Cascade partly(From{{}, {0}});
  partly.dispatcher.expect_output_at(1);
  EXPECT_EQ(order_of_work(partly), (Order{{0, 0}, {1, 0}, {0, 1}, {0, 2}, {1, 1}, {1, 2}}));
  Cascade without(From{{}, {0}}, {.priority = false});
  EXPECT_EQ(order_of_work(without), (Order{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}}));
}

TEST(Dispatcher, InOrderHoldsAnEpochUntilItIsCompleteAndFirst) {
  Cascade cascade(From(1), {.in_order = true});
  ppis::epochs::Container& first = cascade.epoch(0);
  EXPECT_EQ(cascade.take().kind, JobKind::none);
  cascade.containers.assign(first, 10, 0);
  cascade.containers.assign(cascade.epoch(1), 20, 0);
  EXPECT_EQ(cascade.take().container, &first);
  EXPECT_EQ(cascade.take().kind, JobKind::none);
}

TEST(Dispatcher, PrefersItsOwnNodeWithinAnEpochAndStarvesNoOlderOne) {
  Cascade cascade(From(1));
  cascade.containers.deposit(cascade.epoch(0, 0, 0), {.bundle = {}, .slice = {}, .sequence = 7}, 1);
  cascade.epoch(1, 0, 1);
  cascade.position.node = 1;
  for (const std::uint64_t expected : {7U, 0U, 1U})
    EXPECT_EQ(cascade.take().work_item.sequence, expected);
  EXPECT_EQ(cascade.dispatcher.counts().remote_bundles, 1U);
}

}  // namespace
}  // namespace spb::detail::testing

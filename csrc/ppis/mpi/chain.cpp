// A farm whose workers are MPI ranks. Rank 0 has the source, the sink and any serial operators.
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>

#include "harness/ranks/rank_group.hpp"
#include "ppis/mpi/connection.hpp"
#include "ppis/mpi/mpi_dispatcher.hpp"
#include "ppis/mpi/poll_backoff.hpp"

namespace spb::ppis::mpi {
namespace {

class MpiRankGroup final : public detail::RankGroup {
 public:
  MpiRankGroup() {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    if (level < MPI_THREAD_FUNNELED) throw std::runtime_error("this MPI allows no threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] std::size_t rank() const noexcept override {
    return static_cast<std::size_t>(rank_);
  }
  [[nodiscard]] std::size_t size() const noexcept override {
    return static_cast<std::size_t>(size_);
  }

  void coordinate(Stream& stream, detail::RankCoordinator& coordinator) override {
    dispatcher_.emplace(stream, coordinator, size() - 1).run();
  }

  void serve(detail::RankWorker& worker, const Settings& settings) override {
    Connection connection(0);
    PollBackoff backoff(settings);
    const auto pause = [&] {
      if (connection.started_receiving()) backoff.reset();
      backoff.pause();
      worker.idle();
    };
    worker.set_up(connection.send_buffer());
    for (Tag tag = Tag::ready;;) {
      // The reply is flushed at once. A long reply would otherwise stay here for as long as the
      // next batch takes.
      connection.send(tag);
      for (backoff.reset(); !connection.flushed();) pause();
      if (tag == Tag::report) return;

      std::optional<ReceivedMessage> received;
      for (backoff.reset(); !(received = connection.receive());) pause();
      tag = received->tag;
      if (tag == Tag::batch) worker.process(received->bytes, connection.send_buffer());
      if (tag == Tag::time) worker.write_time(connection.send_buffer());
      if (tag == Tag::report) worker.write_report(connection.send_buffer());
    }
  }

  void leave() override { MPI_Finalize(); }

 private:
  int rank_ = 0;
  int size_ = 0;
  // The dispatcher is kept after the run, because MPI may still be reading its messages after a
  // halt.
  std::optional<MpiDispatcher> dispatcher_;
};

}  // namespace
}  // namespace spb::ppis::mpi

extern "C" SPB_EXPORT spb::detail::RankGroup* spb_join_ranks() {
  return new spb::ppis::mpi::MpiRankGroup();
}

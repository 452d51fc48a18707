// A farm whose workers are MPI ranks. Rank 0 has the source, the sink and any serial operators.
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>

#include "harness/ranks/ranks.hpp"
#include "ppis/mpi/mpi_dispatcher.hpp"
#include "ppis/mpi/poll_backoff.hpp"
#include "ppis/mpi/wire.hpp"

namespace spb::mpi {
namespace {

class World final : public detail::Ranks {
 public:
  World() {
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

  void lead(Stream& stream, detail::Depot& depot) override {
    courier_.emplace(stream, depot, size() - 1).run();
  }

  void serve(detail::Workshop& workshop, const Settings& settings) override {
    Wire wire(0);
    Patience patience(settings);
    const auto pause = [&] {
      if (wire.stirred()) patience.reset();
      patience.pause();
      workshop.idle();
    };
    workshop.greet(wire.draft());
    for (Tag tag = Tag::greeting;;) {
      // A long result would otherwise stay here for as long as the next batch takes.
      wire.send(tag);
      for (patience.reset(); !wire.flushed();) pause();
      if (tag == Tag::account) return;

      std::optional<Letter> letter;
      for (patience.reset(); !(letter = wire.receive());) pause();
      tag = letter->tag;
      if (tag == Tag::batch) workshop.process(letter->bytes, wire.draft());
      if (tag == Tag::time) workshop.tell_time(wire.draft());
      if (tag == Tag::account) workshop.give_account(wire.draft());
    }
  }

  void leave() override { MPI_Finalize(); }

 private:
  int rank_ = 0;
  int size_ = 0;
  std::optional<Courier> courier_;  // after a halt, MPI may still be reading its messages
};

}  // namespace
}  // namespace spb::mpi

extern "C" SPB_EXPORT spb::detail::Ranks* spb_join_ranks() { return new spb::mpi::World(); }

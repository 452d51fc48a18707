// Messages between ranks. No call here blocks. An error in MPI ends all ranks, which is MPI's
// default.
#pragma once

#define OMPI_SKIP_MPICXX 1
#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "harness/ranks/rank_group.hpp"

namespace spb::ppis::mpi {

using detail::Message;

/// A worker's reply has the tag of the request.
enum class Tag : std::uint8_t { ready, batch, time, report };

struct ReceivedMessage {
  Tag tag;
  std::span<const char> bytes;  // The bytes are valid until the next call of receive().
};

/// Sends to and receives from one other rank. Messages keep their order.
class Connection {
 public:
  explicit Connection(std::size_t peer) : peer_(static_cast<int>(peer)) {}

  /// Returns the message that the next send() takes. The buffer is reused, so it holds an earlier
  /// message's bytes.
  Message& send_buffer() noexcept { return send_buffer_; }

  void send(Tag tag) {
    Sent& sent = sent_.emplace_back();
    sent.message = std::exchange(send_buffer_, {});
    MPI_Isend(sent.message.data(), static_cast<int>(sent.message.size()), MPI_BYTE, peer_,
              static_cast<int>(tag), MPI_COMM_WORLD, &sent.request);
    flushed();
    if (spare_.empty()) return;
    send_buffer_ = std::move(spare_.back());
    spare_.pop_back();
  }

  /// Returns whether every sent message has left. A long message makes progress only during calls
  /// of MPI.
  bool flushed() {
    for (; !sent_.empty() && is_done(sent_.front().request); sent_.pop_front()) {
      spare_.push_back(std::move(sent_.front().message));
    }
    return sent_.empty();
  }

  /// Returns the next message, if the whole of it has arrived.
  std::optional<ReceivedMessage> receive() {
    if (!arriving_) {
      int found = 0;
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Status status{};
      MPI_Improbe(peer_, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
      if (found == 0) return std::nullopt;
      int count = 0;
      MPI_Get_count(&status, MPI_BYTE, &count);
      const auto size = static_cast<std::size_t>(count);
      if (receive_buffer_.size() < size) receive_buffer_.resize(size);
      MPI_Imrecv(receive_buffer_.data(), count, MPI_BYTE, &message, &receiving_);
      arriving_ = {.tag = static_cast<Tag>(status.MPI_TAG),
                   .bytes = {receive_buffer_.data(), size}};
      started_receiving_ = true;
    }
    if (!is_done(receiving_)) return std::nullopt;
    return std::exchange(arriving_, std::nullopt);
  }

  /// Returns whether a message has begun to arrive since the last call. If so, it is worth polling
  /// again soon for the rest.
  bool started_receiving() noexcept { return std::exchange(started_receiving_, false); }

 private:
  struct Sent {
    Message message;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool is_done(MPI_Request& request) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  int peer_;
  Message send_buffer_;
  std::deque<Sent> sent_;
  std::vector<Message> spare_;
  Message receive_buffer_;
  std::optional<ReceivedMessage> arriving_;
  MPI_Request receiving_ = MPI_REQUEST_NULL;
  bool started_receiving_ = false;
};

}  // namespace spb::ppis::mpi

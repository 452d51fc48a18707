// How the harness exchanges lines with another program. The plug-ins in ppis/program implement
// this, so that the harness needs none of their libraries.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spbench/batch.hpp"

namespace spb::detail {

struct Endpoint {
  std::string host;
  int port = 0;  // To listen, 0 asks for any free port.
};

struct WireSpec {
  std::string transport;
  std::vector<std::string> command;  // It is empty for an engine that is running already.
  std::string folder;                // The command starts here.
  std::string ready;                 // The program is ready when it prints a line that matches.
  double startup_s = 0;

  std::optional<Endpoint> listen;         // The program connects here for its input.
  std::optional<Endpoint> connect;        // The input is sent here.
  std::optional<Endpoint> listen_output;  // The program may connect here to send its output.
  bool awaits_output_connection = false;

  std::string brokers;
  std::string send_topic;
  std::string receive_topic;
  std::map<std::string, std::string> kafka_properties;
  bool makes_topics = false;  // The topics are made now, and deleted at the end.
  bool reads_from_start = false;
  bool needs_order = false;
  bool marks_end = false;  // A message without a value ends what is sent.

  // A served query has these two descriptors for a pipe, where a run has a command.
  int input_descriptor = -1;
  int output_descriptor = -1;
};

/// Finds the id in a line. One thread at a time may use a finder.
class IdFinder : public Interface {
 public:
  virtual std::optional<std::string_view> find(std::string_view line) = 0;
};

/// One thread sends while another receives. A call that fails throws an exception whose message is
/// a whole clause about "the program".
class Wire : public Interface {
 public:
  static constexpr std::size_t kPadding = 64;

  struct Received {
    std::string_view lines;  // Each ends in LF. They are valid until the next call.
    bool ended = false;
    // If this is set, the lines stay valid for as long as it is held, and kPadding bytes after them
    // are readable.
    std::shared_ptr<const void> owner = nullptr;
  };
  struct Intake {
    std::uint64_t sent = 0;
    std::uint64_t unread = 0;  // The other end is known not to have taken this much of `sent`.

    bool operator==(const Intake&) const = default;
  };

  /// Starts the program, and returns when it is ready. From now on, a call that waits throws soon
  /// after `stopped` returns true.
  virtual void open(std::function<bool()> stopped) = 0;
  virtual void send(std::string_view lines) = 0;
  virtual void end_input() = 0;
  /// Waits for at most some tens of milliseconds.
  virtual Received receive() = 0;
  [[nodiscard]] virtual Intake intake() = 0;
  /// Whether the output ends by itself after the input has. If not, silence is its end.
  [[nodiscard]] virtual bool output_ends() const = 0;
  /// Throws if the program has failed, or has ended without reading all of its input.
  virtual void check_ending() = 0;
  /// Ends every process of the program, and deletes the topics that were made. Any thread may call
  /// this, at any time and more than once.
  virtual void release() noexcept = 0;
  /// Returns the most memory that the program's processes are known to have had.
  [[nodiscard]] virtual std::uint64_t peak_resident_bytes() = 0;
  /// Whether a process of the program has the kernel discard its ended children's CPU time.
  [[nodiscard]] virtual bool discards_children() = 0;
  /// Throws InputError if the expression is wrong.
  [[nodiscard]] virtual std::unique_ptr<IdFinder> make_id_finder(const std::string& pattern) = 0;
};

using WireEntry = Wire*(const WireSpec&);

/// Calls `use` with each line, without its LF or CRLF. The last line must have its end.
template <class Use>
void for_each_line(std::string_view lines, Use use) {
  while (!lines.empty()) {
    const std::size_t end = lines.find('\n');
    use(lines.substr(0, end - (end != 0 && lines[end - 1] == '\r' ? 1 : 0)));
    lines.remove_prefix(end + 1);
  }
}

/// Returns the start of a line in quotes, for a message.
inline std::string quoted_start(std::string_view line) {
  constexpr std::size_t kMostBytes = 100;
  std::string quoted(1, '\'');
  return quoted.append(line.substr(0, kMostBytes)).append(line.size() > kMostBytes ? "...'" : "'");
}

}  // namespace spb::detail

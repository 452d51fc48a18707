// A pcap or pcapng file, read as it goes or loaded for `-in-memory`. No interface is ever opened.
#pragma once

#include <pcap/pcap.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/common/packets/capture_clock.hpp"
#include "apps/common/packets/packet.hpp"
#include "spbench/application.hpp"

namespace spb::apps {

/// Every fault is an InputError that names the file.
class Capture {
 public:
  /// When the file loops, `pause_ms` of capture time passes between one pass and the next.
  Capture(const Setup& setup, std::uint64_t pause_ms);

  [[nodiscard]] bool at_end() const noexcept { return !ahead_; }
  /// Reads and decodes the next packet.
  void read(Packet& packet);
  void rewind();
  /// The number of packets is known only if the file is loaded.
  [[nodiscard]] std::optional<std::uint64_t> length() const noexcept;
  void add_remarks(Remarks& remarks) const;

 private:
  struct Record {
    std::span<const char> frame;
    std::uint32_t wire_bytes;
    std::int64_t time_us;
  };
  void open();
  void load();
  void advance();
  std::optional<Record> read_record();

  std::string path_;
  std::uint64_t pause_ms_;
  std::unique_ptr<pcap_t, void (*)(pcap_t*)> file_{nullptr, pcap_close};
  int link_type_ = 0;
  std::uint64_t records_read_ = 0;
  std::optional<std::uint64_t> cut_after_;
  Buffer frames_;
  std::vector<Record> loaded_;
  std::size_t next_loaded_ = 0;
  std::optional<Record> ahead_;  // Reading one record ahead lets the last packet report the end.
  CaptureClock clock_;
  std::uint64_t packets_ = 0;
};

}  // namespace spb::apps

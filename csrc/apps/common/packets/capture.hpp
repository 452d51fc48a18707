// A pcap or pcapng file, read as it goes or loaded for `-in-memory`. No interface is ever opened.
#pragma once

#include <pcap/pcap.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/common/packets/capture_clock.hpp"
#include "apps/common/packets/packet.hpp"
#include "apps/common/packets/pcapng.hpp"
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
  using Record = CapturedFrame;
  struct Close {
    void operator()(std::FILE* file) const noexcept { std::fclose(file); }
  };
  [[nodiscard]] bool is_open() const noexcept { return pcap_ || pcapng_file_; }
  void close() noexcept;
  [[noreturn]] void refuse_damage(const std::string& cause) const;
  std::optional<Record> read_pcap();
  std::optional<Record> read_pcapng(Pcapng& blocks);
  void open();
  void load();
  void advance();
  std::optional<Record> read_record();

  std::string path_;
  std::uint64_t pause_ms_;
  std::unique_ptr<pcap_t, void (*)(pcap_t*)> pcap_{nullptr, pcap_close};
  std::unique_ptr<std::FILE, Close> pcapng_file_;
  std::optional<Pcapng> pcapng_;
  std::uint64_t captured_bytes_ = 0;  // These two count the first pass.
  std::uint64_t wire_bytes_ = 0;
  bool is_first_pass_ = true;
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

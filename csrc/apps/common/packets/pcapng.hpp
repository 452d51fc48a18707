// A pcapng file. libpcap refuses one whose interfaces differ in link type or in snapshot length.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <vector>

#include "apps/common/buffer.hpp"

namespace spb::apps {

struct CapturedFrame {
  std::span<const char> frame;
  std::uint32_t wire_bytes;
  int link_type;  // This is one of libpcap's DLT_ numbers.
  std::int64_t time_us;
};

class Pcapng {
 public:
  /// Whether the file starts with a section header. It is left at its start.
  static bool starts(std::FILE* file);

  explicit Pcapng(std::FILE* file) : file_(file) {}

  /// The frame lasts until the next call. Throws std::invalid_argument for a damaged block.
  std::optional<CapturedFrame> next();
  /// Whether the file has ended inside a block.
  [[nodiscard]] bool is_cut() const noexcept { return is_cut_; }

 private:
  struct Interface {
    int link_type;
    std::uint32_t snapshot_bytes;
    std::uint64_t ticks_per_s = 1'000'000;
    std::int64_t offset_s = 0;
  };

  std::optional<std::uint32_t> read_block();
  bool read_more(std::size_t count);
  void add_interface();
  [[nodiscard]] const Interface& interface(std::size_t number) const;
  [[nodiscard]] CapturedFrame timed_packet(std::size_t interface_number) const;
  [[nodiscard]] CapturedFrame simple_packet() const;
  [[nodiscard]] std::span<const char> bytes_at(std::size_t at, std::size_t count) const;
  template <class Number>
  [[nodiscard]] Number number_at(std::size_t at) const;

  std::FILE* file_;
  Buffer block_;
  std::vector<Interface> interfaces_;
  bool is_swapped_ = false;
  bool is_cut_ = false;
};

}  // namespace spb::apps

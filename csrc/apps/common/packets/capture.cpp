#include "apps/common/packets/capture.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "spbench/memory.hpp"

namespace spb::apps {

Capture::Capture(const Setup& setup, std::uint64_t pause_ms)
    : path_(setup.input_path), pause_ms_(pause_ms) {
  open();
  if (setup.in_memory) load();
  advance();
  if (!ahead_) throw InputError("the capture " + path_ + " has no whole packet");
  clock_.restart(ahead_->time_us, 0);
}

void Capture::open() {
  std::FILE* stream = std::fopen(path_.c_str(), "rbe");
  if (stream == nullptr) {
    throw InputError("cannot read the input " + path_ + ": " +
                     std::generic_category().message(errno));
  }
  close();
  records_read_ = 0;
  if (Pcapng::starts(stream)) {
    pcapng_file_.reset(stream);
    pcapng_.emplace(stream);
    return;
  }
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  pcap_.reset(pcap_fopen_offline(stream, error.data()));
  if (!pcap_) {
    std::fclose(stream);
    throw InputError("the input " + path_ + " is not a pcap or pcapng capture (" + error.data() +
                     "). If it is compressed, unpack it first.");
  }
}

void Capture::close() noexcept {
  pcap_.reset();
  pcapng_.reset();
  pcapng_file_.reset();
}

void Capture::refuse_damage(const std::string& cause) const {
  throw InputError("the capture " + path_ + " cannot be read past packet " +
                   std::to_string(records_read_) + ": " + cause);
}

std::optional<Capture::Record> Capture::read_pcap() {
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  const int status = pcap_next_ex(pcap_.get(), &header, &data);
  if (status == 1) {
    const std::int64_t seconds = std::clamp<std::int64_t>(header->ts.tv_sec, 0, 1'000'000'000'000);
    return Record{.frame = {reinterpret_cast<const char*>(data), header->caplen},
                  .wire_bytes = std::max(header->len, header->caplen),
                  .link_type = pcap_datalink(pcap_.get()),
                  .time_us = (seconds * 1'000'000) + header->ts.tv_usec};
  }
  if (status == PCAP_ERROR_BREAK) return std::nullopt;
  if (std::feof(pcap_file(pcap_.get())) == 0) refuse_damage(pcap_geterr(pcap_.get()));
  cut_after_ = records_read_;
  return std::nullopt;
}

std::optional<Capture::Record> Capture::read_pcapng(Pcapng& blocks) {
  try {
    const auto record = blocks.next();
    if (blocks.is_cut()) cut_after_ = records_read_;
    return record;
  } catch (const std::invalid_argument& fault) {
    refuse_damage(fault.what());
  }
}

std::optional<Capture::Record> Capture::read_record() {
  const auto record = pcapng_ ? read_pcapng(*pcapng_) : read_pcap();
  if (!record) return record;
  if (const int type = record->link_type; !knows_link_type(type)) {
    const char* name = pcap_datalink_val_to_name(type);
    throw InputError("the capture " + path_ + " has the link type " + std::to_string(type) +
                     (name != nullptr ? " (" + std::string(name) + ")" : "") +
                     ". Only Ethernet, Linux cooked, loopback, PPP and raw IP are read.");
  }
  ++records_read_;
  if (is_first_pass_) {
    captured_bytes_ += record->frame.size();
    wire_bytes_ += record->wire_bytes;
  }
  return record;
}

void Capture::load() {
  const std::uint64_t bytes = std::filesystem::file_size(path_);
  require_memory(path_, bytes);
  frames_.reserve(bytes);  // The frames cannot exceed the file's size, so they never move.
  while (auto record = read_record()) {
    if (record->frame.size() > frames_.capacity() - frames_.size()) {
      throw InputError("the input " + path_ + " got longer while it was being read");
    }
    const auto start = frames_.insert(frames_.end(), record->frame.begin(), record->frame.end());
    record->frame = {start, frames_.end()};
    loaded_.push_back(*record);
  }
  close();
}

void Capture::advance() {
  if (is_open()) {
    ahead_ = read_record();
  } else {
    ahead_ = next_loaded_ < loaded_.size() ? std::optional(loaded_[next_loaded_++]) : std::nullopt;
  }
}

void Capture::read(Packet& packet) {
  const Record record = ahead_.value();  // NOLINT(bugprone-unchecked-optional-access)
  packet.frame = record.frame;
  if (is_open()) {  // The frame is copied, because the reader is about to reuse its buffer.
    packet.buffer.assign(record.frame.begin(), record.frame.end());
    packet.frame = packet.buffer;
  }
  packet.wire_bytes = record.wire_bytes;
  packet.number = ++packets_;
  packet.time_ms = clock_.advance(record.time_us) / 1000;
  decode(packet, record.link_type);
  advance();
}

void Capture::rewind() {
  is_first_pass_ = false;
  if (is_open()) open();
  next_loaded_ = 0;
  advance();
  if (ahead_) clock_.restart(ahead_->time_us, pause_ms_ * 1000);
}

std::optional<std::uint64_t> Capture::length() const noexcept {
  return is_open() ? std::nullopt : std::optional(loaded_.size());
}

void Capture::add_remarks(Remarks& remarks) const {
  if (captured_bytes_ < wire_bytes_) {
    remarks.warnings.push_back(
        {.code = "packets_truncated",
         .message = path_ + " holds only " + std::to_string(captured_bytes_) + " of its packets' " +
                    std::to_string(wire_bytes_) +
                    " bytes, so what was in the rest cannot be found. Capture whole packets, as "
                    "`tcpdump -s 0` does."});
  }
  if (!cut_after_) return;
  remarks.warnings.push_back({.code = "capture_cut",
                              .message = path_ + " is cut off inside a packet. The " +
                                         std::to_string(*cut_after_) +
                                         " whole ones before it were used."});
}

}  // namespace spb::apps

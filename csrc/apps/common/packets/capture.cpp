#include "apps/common/packets/capture.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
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
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  file_.reset(pcap_fopen_offline(stream, error.data()));
  if (!file_) {
    std::fclose(stream);
    throw InputError("the input " + path_ + " is not a pcap or pcapng capture (" + error.data() +
                     "). If it is compressed, unpack it first.");
  }
  records_read_ = 0;
  link_type_ = pcap_datalink(file_.get());
  if (knows_link_type(link_type_)) return;
  const char* name = pcap_datalink_val_to_name(link_type_);
  throw InputError("the capture " + path_ + " has the link type " + std::to_string(link_type_) +
                   (name != nullptr ? " (" + std::string(name) + ")" : "") +
                   ". Only Ethernet, Linux cooked, loopback and raw IP are read.");
}

std::optional<Capture::Record> Capture::read_record() {
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  const int status = pcap_next_ex(file_.get(), &header, &data);
  if (status == 1) {
    ++records_read_;
    const std::int64_t seconds = std::clamp<std::int64_t>(header->ts.tv_sec, 0, 1'000'000'000'000);
    return Record{.frame = {reinterpret_cast<const char*>(data), header->caplen},
                  .wire_bytes = std::max(header->len, header->caplen),
                  .time_us = (seconds * 1'000'000) + header->ts.tv_usec};
  }
  if (status == PCAP_ERROR_BREAK) return std::nullopt;
  if (std::feof(pcap_file(file_.get())) == 0) {
    throw InputError("the capture " + path_ + " cannot be read past packet " +
                     std::to_string(records_read_) + ": " + pcap_geterr(file_.get()));
  }
  cut_after_ = records_read_;
  return std::nullopt;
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
  file_.reset();
}

void Capture::advance() {
  if (file_) {
    ahead_ = read_record();
  } else {
    ahead_ = next_loaded_ < loaded_.size() ? std::optional(loaded_[next_loaded_++]) : std::nullopt;
  }
}

void Capture::read(Packet& packet) {
  const Record record = ahead_.value();  // NOLINT(bugprone-unchecked-optional-access)
  packet.frame = record.frame;
  if (file_) {  // The frame is copied, because libpcap is about to reuse its buffer.
    packet.buffer.assign(record.frame.begin(), record.frame.end());
    packet.frame = packet.buffer;
  }
  packet.wire_bytes = record.wire_bytes;
  packet.number = ++packets_;
  packet.time_ms = clock_.advance(record.time_us) / 1000;
  decode(packet, link_type_);
  advance();
}

void Capture::rewind() {
  if (file_) open();
  next_loaded_ = 0;
  advance();
  if (ahead_) clock_.restart(ahead_->time_us, pause_ms_ * 1000);
}

std::optional<std::uint64_t> Capture::length() const noexcept {
  return file_ ? std::nullopt : std::optional(loaded_.size());
}

void Capture::add_remarks(Remarks& remarks) const {
  if (!cut_after_) return;
  remarks.warnings.push_back({.code = "capture_cut",
                              .message = path_ + " is cut off inside a packet. The " +
                                         std::to_string(*cut_after_) +
                                         " whole ones before it were used."});
}

}  // namespace spb::apps

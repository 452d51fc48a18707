// Lines through a program's standard input and output.
#pragma once

#include <sys/ioctl.h>

#include "ppis/program/program_wire.hpp"

namespace spb::ppis::program {

class PipeWire final : public ProgramWire {
 public:
  using ProgramWire::ProgramWire;

  void send(std::string_view lines) override {
    if (!write_all(input_.write_end.get(), lines)) throw_errno("cannot write to the program");
  }
  void end_input() override { input_.write_end.close(); }

  /// The output ends with the program's first process, whose children may keep the pipe open.
  Received receive() override {
    const int descriptor = output_.read_end.get();
    if (at_end_of_pipe_ ? wait_for(-1, 0, 1) : wait_for(descriptor, POLLIN)) {
      const Received received = buffer_.read(descriptor);
      at_end_of_pipe_ = received.ended;
      return {.lines = received.lines, .ended = false};
    }
    return {.lines = {},
            .ended = has_exited() && (at_end_of_pipe_ || !wait_for(descriptor, POLLIN, 200))};
  }

  [[nodiscard]] Intake intake() override {
    int unread = 0;
    ioctl(input_.read_end.get(), FIONREAD, &unread);
    return {.sent = sent_.load(std::memory_order_relaxed),
            .unread = static_cast<std::uint64_t>(unread)};
  }
  [[nodiscard]] bool output_ends() const override { return true; }
  void check_ending() override {
    ProgramWire::check_ending();
    if (intake().unread != 0) throw std::runtime_error("the program ended before its input did");
  }

 private:
  void connect() override {
    // The input's read end stays open here too, so that what the program leaves unread can be seen.
    start_program({}, input_.read_end.get(), output_.write_end.get());
    output_.write_end.close();
    never_block(input_.write_end.get());
    never_block(output_.read_end.get());
  }
  std::string_view early_output() override {
    if (at_end_of_pipe_ || !wait_for(output_.read_end.get(), POLLIN, 0)) return {};
    return receive().lines;
  }

  Pipe input_;
  Pipe output_;
  LineBuffer buffer_;
  bool at_end_of_pipe_ = false;
};

/// The other end of a PipeWire, which a served query has.
class StandardStreams final : public ProgramWire {
 public:
  using ProgramWire::ProgramWire;

  void send(std::string_view lines) override {
    if (!write_all(spec_.output_descriptor, lines)) throw_errno("cannot write the results");
  }
  void end_input() override { close(spec_.output_descriptor); }
  Received receive() override {
    if (!wait_for(spec_.input_descriptor, POLLIN)) return {};
    return buffer_.read(spec_.input_descriptor);
  }
  [[nodiscard]] Intake intake() override { return {.sent = sent_.load()}; }
  [[nodiscard]] bool output_ends() const override { return true; }

 private:
  void connect() override {}

  LineBuffer buffer_;
};

}  // namespace spb::ppis::program

#include "harness/ranks/rank_worker.hpp"

#include <unistd.h>

#include <chrono>
#include <utility>

#include "harness/ranks/rank_messages.hpp"

namespace spb::detail {
namespace {

Nanos own_time() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

ChainWorker::ChainWorker(std::function<std::unique_ptr<Application>()> make, bool timed)
    : make_(std::move(make)), timed_(timed) {
  process_.mark_launcher();
  process_.note_thread();
}

template <class Write>
void ChainWorker::write_message(Message& message, Write write) {
  Packer out(message);
  try {
    if (!halt_.raised()) {
      message.assign(1, 0);
      write(out);
      return;
    }
  } catch (...) {
    halt_.raise_current(activity_);
  }
  message.assign(1, 1);
  if (const auto failure = halt_.failure()) {
    out.value(failure->kind);
    out.list(failure->message);
  }
}

void ChainWorker::set_up(Message& ready) {
  write_message(ready, [this](Packer& out) {
    application_ = make_();
    serialiser_ = &serialiser_of(*application_);
    for (const OperatorSpec& spec : dynamic_cast<Chain&>(*application_).operators()) {
      operator_labels_.push_back("the operator " + spec.name);
      operators_.push_back(spec.kind == OperatorKind::stateless ? spec.make() : nullptr);
    }
    samplers_.resize(operators_.size());
    slot_ = std::make_unique<Slot>(application_->make_payload());
    out.list(host_name());
    out.list(allowed_cpus());
    out.value(getpid());
    process_.find_threads();
  });
  sample();
}

void ChainWorker::process(std::span<const char> request, Message& reply) {
  idle();
  write_message(reply, [&](Packer& out) {
    activity_ = "unpacking a batch";
    Unpacker in(request);
    const auto asked = in.value<Request>();
    slot_->open(asked.sequence, asked.first_item);
    slot_->grow(asked.size);
    serialiser_->unpack(*slot_, asked.range.first, in);
    check_unpacked(in);

    calls_.clear();
    for (std::size_t i = asked.range.first; i < asked.range.end; ++i) {
      activity_ = operator_labels_.at(i).c_str();
      if (timed_) samplers_[i].begin();
      const Nanos start = timed_ ? own_time() : 0;
      operators_[i]->process(*slot_);
      if (!timed_) continue;
      const Nanos time = own_time() - start;
      const CoreTimes before = samplers_[i].estimate();
      samplers_[i].end(time, asked.size);
      calls_.push_back({.time = time, .core = samplers_[i].estimate()});
      calls_.back().core.add(before, -1);
    }

    activity_ = "packing a batch";
    serialiser_->pack(*slot_, asked.range.end, out);
    if (timed_) out.list(calls_);
    check_size(reply, *slot_);
  });
  idle();
}

void ChainWorker::sample() { log_.add({.time = own_time(), .cpu = process_.usage().cpu}); }

void ChainWorker::idle() {
  if (log_.wants(own_time())) sample();
}

void ChainWorker::write_time(Message& time) {
  write_message(time, [](Packer& out) { out.value(own_time()); });
}

void ChainWorker::write_report(Message& report) {
  sample();
  write_message(report, [this](Packer& out) {
    activity_ = "reading what it used";
    process_.find_threads();
    out.value(peak_resident_bytes().value_or(0));
    out.value(process_.threads_seen());
    out.list(log_.samples());
  });
}

}  // namespace spb::detail

// Lines as the messages of two Kafka topics.
#include <librdkafka/rdkafka.h>

#include <mutex>

#include "ppis/program/program_wire.hpp"

namespace spb::ppis::program {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr int kRequestMs = 5000;
constexpr std::size_t kReceiveBytes = 65536;
constexpr const char* kEndHeader = "spbench-end";

class KafkaWire final : public ProgramWire {
 public:
  using ProgramWire::ProgramWire;

  void send(std::string_view lines) override {
    if (sent_.load(std::memory_order_relaxed) == 0) check_is_running();
    detail::for_each_line(lines, [&](std::string_view line) {
      produce([&] {
        // librdkafka copies the line, and never writes to it.
        void* text = const_cast<char*>(std::to_address(line.begin()));  // NOLINT
        return rd_kafka_produce(send_topic_.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, text,
                                line.size(), nullptr, 0, nullptr) == 0
                   ? RD_KAFKA_RESP_ERR_NO_ERROR
                   : rd_kafka_last_error();
      });
    });
  }

  void end_input() override {
    if (spec_.marks_end) check_is_running();
    for (std::int32_t partition = 0; spec_.marks_end && partition < send_partitions_; ++partition) {
      produce([&] {
        std::array<rd_kafka_vu_t, 3> parts{};
        parts[0].vtype = RD_KAFKA_VTYPE_RKT;
        parts[0].u.rkt = send_topic_.get();
        parts[1].vtype = RD_KAFKA_VTYPE_PARTITION;
        parts[1].u.i32 = partition;
        parts[2].vtype = RD_KAFKA_VTYPE_HEADER;
        parts[2].u.header = {.name = kEndHeader, .val = "", .size = 0};
        const Owned<rd_kafka_error_t> error(
            rd_kafka_produceva(producer_.get(), parts.data(), parts.size()),
            &rd_kafka_error_destroy);
        return rd_kafka_error_code(error.get());
      });
    }
    while (rd_kafka_flush(producer_.get(), kPollMs) != RD_KAFKA_RESP_ERR_NO_ERROR) check();
    check();
  }

  Received receive() override {
    rd_kafka_poll(producer_.get(), 0);
    rd_kafka_poll(consumer_.get(), 0);
    check();
    const bool had_exited = lines_.empty() && has_exited();
    lines_.clear();
    // What a program wrote before it exited may still be on its way.
    for (int wait_ms = had_exited ? 500 : kPollMs; lines_.size() < kReceiveBytes; wait_ms = 0) {
      const Owned<rd_kafka_message_t> message(rd_kafka_consume_queue(queue_.get(), wait_ms),
                                              &rd_kafka_message_destroy);
      if (!message) break;
      take(*message);
    }
    return {.lines = lines_,
            .ended = ended_partitions_ >= receive_partitions_ || (had_exited && lines_.empty())};
  }

  [[nodiscard]] Intake intake() override {
    return {.sent = sent_.load(std::memory_order_relaxed),
            .unread = static_cast<std::uint64_t>(rd_kafka_outq_len(producer_.get()))};
  }
  [[nodiscard]] bool output_ends() const override { return false; }

  void release() noexcept override {
    ProgramWire::release();
    const std::scoped_lock lock(topics_mutex_);
    was_released_ = true;
    for (const std::string& name : std::exchange(made_topics_, {})) {
      const Owned<rd_kafka_DeleteTopic_t> topic(rd_kafka_DeleteTopic_new(name.c_str()),
                                                &rd_kafka_DeleteTopic_destroy);
      rd_kafka_DeleteTopic_t* listed = topic.get();
      const auto answer = ask(is_broker_down_ ? 0 : 1000, [&](rd_kafka_queue_t* queue) {
        rd_kafka_DeleteTopics(producer_.get(), &listed, 1, nullptr, queue);
      });
      if (!answer || rd_kafka_event_error(answer.get()) != RD_KAFKA_RESP_ERR_NO_ERROR)
        dprintf(STDERR_FILENO, "spbench could not delete its topic %s.\n", name.c_str());
    }
  }

 private:
  void connect() override {
    producer_ = make_client(RD_KAFKA_PRODUCER);
    consumer_ = make_client(RD_KAFKA_CONSUMER);
    reach_broker();
    if (spec_.makes_topics) {
      make_topic(spec_.send_topic);
      if (spec_.receive_topic != spec_.send_topic) make_topic(spec_.receive_topic);
    }
    send_topic_.reset(rd_kafka_topic_new(producer_.get(), spec_.send_topic.c_str(), nullptr));
    receive_topic_.reset(rd_kafka_topic_new(consumer_.get(), spec_.receive_topic.c_str(), nullptr));
    send_partitions_ = partitions_of(producer_.get(), send_topic_.get());
    receive_partitions_ = partitions_of(consumer_.get(), receive_topic_.get());
    if (spec_.needs_order && std::max(send_partitions_, receive_partitions_) > 1) {
      throw InputError(
          "a topic has several partitions, between which Kafka keeps no order. Use topics with one "
          "partition, or -match with a regular expression.");
    }
    // Asking for the offsets also makes the connections that the first lines will need.
    for (std::int32_t each = 0; each < send_partitions_; ++each)
      end_of(producer_.get(), spec_.send_topic, each);
    queue_.reset(rd_kafka_queue_new(consumer_.get()));
    for (std::int32_t each = 0; each < receive_partitions_; ++each) {
      const std::int64_t end = end_of(consumer_.get(), spec_.receive_topic, each);
      rd_kafka_consume_start_queue(receive_topic_.get(), each, spec_.reads_from_start ? 0 : end,
                                   queue_.get());
    }
    is_running_ = true;
    start_program({{"brokers", spec_.brokers},
                   {"input_topic", spec_.send_topic},
                   {"output_topic", spec_.receive_topic},
                   {"fresh_topics", spec_.makes_topics ? "1" : "0"}});
  }

  /// A topic takes lines whether or not anything reads them.
  void check_is_running() {
    if (!has_exited()) return;
    check_ending();
    throw std::runtime_error("the program ended before its input did");
  }

  Owned<rd_kafka_t> make_client(rd_kafka_type_t type) {
    Facts properties{{"bootstrap.servers", spec_.brokers},
                     {"socket.nagle.disable", "true"},
                     {"enable.sparse.connections", "false"},
                     {"allow.auto.create.topics", "false"},
                     {"log_level", "0"}};
    // Idempotence keeps a retry from reordering or repeating lines.
    if (type == RD_KAFKA_PRODUCER)
      properties.merge(Facts{{"linger.ms", "0"}, {"enable.idempotence", "true"}});
    if (type == RD_KAFKA_CONSUMER) properties["queued.min.messages"] = "10000000";
    for (const auto& [name, value] : spec_.kafka_properties) properties[name] = value;
    Owned<rd_kafka_conf_t> conf(rd_kafka_conf_new(), &rd_kafka_conf_destroy);
    std::array<char, 512> error{};
    for (const auto& [name, value] : properties) {
      if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size()) !=
          RD_KAFKA_CONF_OK)
        throw InputError("-kafka-config: " + std::string(error.data()) + ".");
    }
    rd_kafka_conf_set_opaque(conf.get(), this);
    rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* why, void* self) {
      static_cast<KafkaWire*>(self)->on_error(code, why);
    });
    rd_kafka_conf_set_dr_msg_cb(conf.get(),
                                [](rd_kafka_t*, const rd_kafka_message_t* sent, void* self) {
                                  if (sent->err != RD_KAFKA_RESP_ERR_NO_ERROR)
                                    static_cast<KafkaWire*>(self)->fail(
                                        "Kafka did not take a line", rd_kafka_err2str(sent->err));
                                });
    Owned<rd_kafka_t> client(rd_kafka_new(type, conf.get(), error.data(), error.size()),
                             &rd_kafka_destroy);
    if (!client) throw InputError("-kafka-config: " + std::string(error.data()) + ".");
    std::ignore = conf.release();  // The client has taken it over.
    return client;
  }

  void on_error(int code, const char* why) {
    const std::scoped_lock lock(error_mutex_);
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      last_error_ = why;
    } else if (is_running_) {
      is_broker_down_ = true;
      if (failure_.empty()) failure_ = "the Kafka brokers went away: " + last_error_;
    }
    if (code == RD_KAFKA_RESP_ERR__FATAL && failure_.empty())
      failure_ = "Kafka failed: " + last_error_;
  }
  void fail(const std::string& what, const char* why) {
    const std::scoped_lock lock(error_mutex_);
    if (failure_.empty()) failure_ = what + ": " + why;
  }
  void check() {
    throw_if_stopped();
    const std::scoped_lock lock(error_mutex_);
    if (!failure_.empty()) throw std::runtime_error(failure_);
  }

  void reach_broker() {
    const auto limit = Clock::now() + std::chrono::duration<double>(std::min(spec_.startup_s, 5.0));
    while (rd_kafka_controllerid(producer_.get(), 100) < 0) {
      rd_kafka_poll(producer_.get(), 0);
      throw_if_stopped();
      if (Clock::now() < limit) continue;
      const std::scoped_lock lock(error_mutex_);
      throw std::runtime_error("no Kafka broker answered at " + spec_.brokers + ": " + last_error_);
    }
  }

  /// Makes a request of the cluster, and returns its answer, or null if none comes in time.
  Owned<rd_kafka_event_t> ask(int timeout_ms,
                              const std::function<void(rd_kafka_queue_t*)>& request) {
    const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(producer_.get()),
                                        &rd_kafka_queue_destroy);
    request(queue.get());
    return {rd_kafka_queue_poll(queue.get(), timeout_ms), &rd_kafka_event_destroy};
  }

  void make_topic(const std::string& name) {
    const std::scoped_lock lock(topics_mutex_);
    if (was_released_) throw std::runtime_error("stopped");
    std::array<char, 512> error{};
    const Owned<rd_kafka_NewTopic_t> topic(
        rd_kafka_NewTopic_new(name.c_str(), 1, -1, error.data(), error.size()),
        &rd_kafka_NewTopic_destroy);
    rd_kafka_NewTopic_t* listed = topic.get();
    const auto answer = ask(2 * kRequestMs, [&](rd_kafka_queue_t* queue) {
      rd_kafka_CreateTopics(producer_.get(), &listed, 1, nullptr, queue);
    });
    const char* why = answer ? rd_kafka_event_error_string(answer.get()) : "there was no answer";
    if (answer && rd_kafka_event_error(answer.get()) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      std::size_t count = 0;
      const auto* result = *rd_kafka_CreateTopics_result_topics(
          rd_kafka_event_CreateTopics_result(answer.get()), &count);
      if (rd_kafka_topic_result_error(result) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        made_topics_.push_back(name);
        return;
      }
      why = rd_kafka_err2str(rd_kafka_topic_result_error(result));
    }
    throw std::runtime_error("cannot make the topic " + name + ": " + why +
                             ". Name topics that exist with -topics");
  }

  /// Repeats the request while a topic that has just been made is not yet known everywhere.
  void insist(const std::string& topic, const std::function<rd_kafka_resp_err_t()>& request) {
    const auto limit = Clock::now() + std::chrono::milliseconds(kRequestMs);
    for (auto error = request(); error != RD_KAFKA_RESP_ERR_NO_ERROR; error = request()) {
      throw_if_stopped();
      const bool is_missing =
          error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !spec_.makes_topics;
      if (is_missing) throw InputError("-topics: there is no topic " + topic + ".");
      if (Clock::now() > limit)
        throw std::runtime_error("cannot use the topic " + topic + ": " + rd_kafka_err2str(error));
      wait_for(-1, 0);
    }
  }

  std::int32_t partitions_of(rd_kafka_t* client, rd_kafka_topic_t* topic) {
    std::int32_t count = 0;
    insist(rd_kafka_topic_name(topic), [&] {
      const rd_kafka_metadata_t* found = nullptr;
      auto error = rd_kafka_metadata(client, 0, topic, &found, kRequestMs);
      if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return error;
      error = found->topics->err;
      count = found->topics->partition_cnt;
      rd_kafka_metadata_destroy(found);
      return error;
    });
    return count;
  }

  std::int64_t end_of(rd_kafka_t* client, const std::string& topic, std::int32_t partition) {
    std::int64_t start = 0;
    std::int64_t end = 0;
    insist(topic, [&] {
      return rd_kafka_query_watermark_offsets(client, topic.c_str(), partition, &start, &end,
                                              kRequestMs);
    });
    return end;
  }

  /// Waits while the producer's queue is full.
  void produce(const auto& attempt) {
    for (auto error = attempt(); error != RD_KAFKA_RESP_ERR_NO_ERROR; error = attempt()) {
      if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL)
        fail("Kafka did not take a line", rd_kafka_err2str(error));
      rd_kafka_poll(producer_.get(), 1);
      check();
    }
    sent_.fetch_add(1, std::memory_order_relaxed);
  }

  void take(const rd_kafka_message_t& message) {
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw std::runtime_error("cannot read the topic " + spec_.receive_topic + ": " +
                               rd_kafka_message_errstr(&message));
    }
    if (message.payload == nullptr) {
      rd_kafka_headers_t* headers = nullptr;
      const void* value = nullptr;
      std::size_t size = 0;
      if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR &&
          rd_kafka_header_get_last(headers, kEndHeader, &value, &size) ==
              RD_KAFKA_RESP_ERR_NO_ERROR) {
        ++ended_partitions_;
        return;
      }
    }
    const std::string_view text(static_cast<const char*>(message.payload), message.len);
    lines_.append(text).append(text.ends_with('\n') ? "" : "\n");
  }

  std::mutex error_mutex_;
  std::string failure_;
  std::string last_error_ = "it timed out";
  std::atomic<bool> is_running_{false};
  std::atomic<bool> is_broker_down_{false};

  std::mutex topics_mutex_;
  std::vector<std::string> made_topics_;  // No other topic is ever deleted.
  bool was_released_ = false;

  // The process ends without closing the clients, which would wait for a broker that is away.
  Owned<rd_kafka_t> producer_{nullptr, &rd_kafka_destroy};
  Owned<rd_kafka_t> consumer_{nullptr, &rd_kafka_destroy};
  Owned<rd_kafka_topic_t> send_topic_{nullptr, &rd_kafka_topic_destroy};
  Owned<rd_kafka_topic_t> receive_topic_{nullptr, &rd_kafka_topic_destroy};
  Owned<rd_kafka_queue_t> queue_{nullptr, &rd_kafka_queue_destroy};
  std::int32_t send_partitions_ = 0;
  std::int32_t receive_partitions_ = 0;
  std::int32_t ended_partitions_ = 0;
  std::string lines_;
};

}  // namespace
}  // namespace spb::ppis::program

SPB_WIRE(spec) { return std::make_unique<spb::ppis::program::KafkaWire>(spec).release(); }

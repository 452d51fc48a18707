// Lines over TCP. The input goes through one connection, and the output comes back through that
// one, or through any number of connections to a second port.
#pragma once

#include <linux/sockios.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <list>

#include "ppis/program/program_wire.hpp"

namespace spb::ppis::program {

using Socket = std::unique_ptr<FileDescriptor>;

inline std::string text_of(const detail::Endpoint& where) {
  const bool is_ipv6 = where.host.find(':') != std::string::npos;
  return (is_ipv6 ? std::string("[").append(where.host) + "]" : where.host) + ":" +
         std::to_string(where.port);
}

/// Returns the first socket for the endpoint's addresses that `set_up` accepts, or null.
inline Socket open_socket(const detail::Endpoint& where,
                          const std::function<bool(int, const addrinfo&)>& set_up) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error =
          getaddrinfo(where.host.c_str(), std::to_string(where.port).c_str(), &hints, &first))
    throw InputError("cannot find the host " + where.host + ": " + gai_strerror(error) + ".");
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, &freeaddrinfo);
  int cause = 0;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    auto made = std::make_unique<FileDescriptor>(
        socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (made->get() >= 0 && set_up(made->get(), *each)) return made;
    cause = errno;
  }
  errno = cause;
  return nullptr;
}

inline void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

/// Sets the endpoint's port to the one that was given.
inline Socket listen_at(detail::Endpoint& where) {
  Socket listener = open_socket(where, [](int socket, const addrinfo& address) {
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    return bind(socket, address.ai_addr, address.ai_addrlen) == 0 && listen(socket, 64) == 0;
  });
  if (!listener) {
    throw InputError("-listen: cannot listen on " + text_of(where) + ": " +
                     std::generic_category().message(errno) + ". Choose another port.");
  }
  sockaddr_in6 address{};  // The port is at the same place in an IPv4 address.
  socklen_t size = sizeof address;
  getsockname(listener->get(), reinterpret_cast<sockaddr*>(&address), &size);
  where.port = ntohs(address.sin6_port);
  return listener;
}

/// Waits a moment for the connection, and returns null if there is none by then.
inline Socket try_to_connect(const detail::Endpoint& where) {
  Socket made = open_socket(where, [](int socket, const addrinfo& address) {
    int error = connect(socket, address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
    socklen_t size = sizeof error;
    if (error == EINPROGRESS && wait_for(socket, POLLOUT, 1000))
      getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
    return error == 0;
  });
  if (!made) wait_for(-1, 0, 10);
  return made;
}

inline Socket try_to_accept(const FileDescriptor& listener) {
  const int made = accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  return made < 0 ? nullptr : std::make_unique<FileDescriptor>(made);
}

class TcpWire final : public ProgramWire {
 public:
  using ProgramWire::ProgramWire;

  void send(std::string_view lines) override {
    if (write_all(sending_, lines)) return;
    check_status_soon();
    throw std::runtime_error("the program closed its connection before its input had ended");
  }
  void end_input() override { shutdown(sending_, SHUT_WR); }

  Received receive() override {
    const bool had_exited = is_silent_ && has_exited();
    polled_.assign(1, {.fd = outputs_ ? outputs_->get() : -1, .events = POLLIN, .revents = 0});
    for (const Connection& each : connections_)
      polled_.push_back(
          {.fd = each.ended ? -1 : each.socket->get(), .events = POLLIN, .revents = 0});
    const bool is_over = std::ranges::all_of(connections_, &Connection::ended) &&
                         (connections_.size() > 1 || !spec_.awaits_output_connection);
    is_silent_ = poll(polled_.data(), polled_.size(), is_over ? 0 : kPollMs) == 0;
    if (is_silent_) return {.lines = {}, .ended = is_over || had_exited};
    if (polled_.front().revents != 0) {
      if (Socket more = try_to_accept(*outputs_)) add(std::move(more));
    }
    // Each call reads the connection that has waited longest, so that none is starved.
    auto each = connections_.begin();
    for (const pollfd& polled : std::span(polled_).subspan(1)) {
      if (polled.revents != 0) {
        const Received received = each->buffer.read(polled.fd);
        each->ended = received.ended;
        connections_.splice(connections_.end(), connections_, each);
        return {.lines = received.lines, .ended = false, .owner = received.owner};
      }
      ++each;
    }
    return {};
  }

  [[nodiscard]] Intake intake() override {
    int unread = 0;
    ioctl(sending_, SIOCOUTQ, &unread);
    return {.sent = sent_.load(std::memory_order_relaxed),
            .unread = static_cast<std::uint64_t>(unread)};
  }
  /// A server, or an engine that was running already, may keep its connections for ever.
  [[nodiscard]] bool output_ends() const override { return has_command() && !spec_.connect; }

  void check_ending() override {
    check_status_soon();
    if (std::ranges::any_of(connections_, [](const auto& x) { return x.buffer.was_reset(); }))
      throw std::runtime_error("the program closed its connection without reading all its input");
  }

 private:
  struct Connection {
    Socket socket;
    LineBuffer buffer;
    bool ended = false;
  };

  void connect() override {
    Facts facts;
    const auto describe = [&](const std::string& prefix, const detail::Endpoint& where) {
      facts.try_emplace("ip", where.host);
      facts[prefix + "port"] = std::to_string(where.port);
      facts[prefix + "address"] = text_of(where);
    };
    detail::Endpoint where = spec_.listen.value_or(spec_.connect.value_or(detail::Endpoint{}));
    const Socket listener = spec_.listen ? listen_at(where) : nullptr;
    describe("", where);
    if (spec_.listen_output) {
      outputs_ = listen_at(*spec_.listen_output);
      describe("output_", *spec_.listen_output);
    }
    start_program(facts);

    Socket first;
    if (listener) {
      wait_during_start("connect to " + text_of(where), [&] {
        return wait_for(listener->get(), POLLIN) && (first = try_to_accept(*listener));
      });
    } else {
      first = connection_to(where);
    }
    sending_ = add(std::move(first));
    set_option(sending_, IPPROTO_TCP, TCP_NODELAY, 1);
    // The kernel would otherwise let megabytes wait here, where they are no part of the backlog.
    set_option(sending_, SOL_SOCKET, SO_SNDBUF, 256 * 1024);
  }

  Socket connection_to(const detail::Endpoint& where) {
    Socket made;
    wait_during_start("accept a connection at " + text_of(where),
                      [&] { return (made = try_to_connect(where)) != nullptr; });
    return made;
  }

  int add(Socket socket) {
    return connections_.emplace_back(Connection{.socket = std::move(socket), .buffer = {}})
        .socket->get();
  }

  /// A program that closes its connections as it fails takes a moment more to exit.
  void check_status_soon() {
    using namespace std::chrono_literals;
    const Clock::time_point limit = Clock::now() + (output_ends() ? 2000ms : 50ms);
    while (has_command() && !has_exited() && Clock::now() < limit) std::this_thread::sleep_for(1ms);
    ProgramWire::check_ending();
  }

  Socket outputs_;  // This listens on the second port.
  int sending_ = -1;
  std::list<Connection> connections_;
  std::vector<pollfd> polled_;
  bool is_silent_ = false;
};

}  // namespace spb::ppis::program

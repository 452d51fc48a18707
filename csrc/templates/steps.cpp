// A chain of typed steps, which runs under every PPI. It reads lines such as "alice 250", and
// writes a line for each 1,000 that a customer's large orders pass. An input class generates such
// lines.
#include <spbench/chain.hpp>
#include <string>

struct Order {
  std::string customer;
  long amount;
  long total = 0;  // This is the customer's sum so far.
};

SPB_APPLICATION(setup) {
  const auto made_up = [](std::uint64_t n) {
    return "c" + std::to_string(n % 50) + " " + std::to_string(spb::mix(n) % 1500);
  };
  return spb::chain::lines(setup, made_up)
      .map("Parse",
           [](const std::string& line) {
             const std::size_t space = line.find(' ');
             return Order{.customer = line.substr(0, space),
                          .amount = std::stol(line.substr(space))};
           })
      .filter("Large", [](const Order& order) { return order.amount >= 500; })
      // serial("Name", state, function) would keep one state for all values.
      .keyed("Total", &Order::customer, 0L,
             [](long& total, Order& order) { order.total = total += order.amount; })
      .flat_map<Order>("Milestones",
                       [](const Order& order, auto& emit) {
                         for (long k = (order.total - order.amount) / 1000; k < order.total / 1000;)
                           emit({.customer = order.customer, .amount = 0, .total = 1000 * ++k});
                       })
      .write("customer,total", [](auto& line, const Order& at) { line(at.customer, at.total); });
}

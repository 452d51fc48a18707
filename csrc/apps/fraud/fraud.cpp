// Fraud detection: passes on each transaction that ends an unlikely run of its customer's states.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "spbench/chain.hpp"

namespace spb::apps {
namespace {

constexpr std::size_t kStates = 18;
constexpr std::size_t kKept = 5;  // A score is of this many states, and so of one transition less.
using Model = std::array<std::array<double, kStates>, kStates>;

struct Transaction {
  auto fields() { return std::tie(customer, id, state, score, planted); }

  std::string customer;
  std::string id;
  std::size_t state = 0;
  double score = 0;
  bool planted = false;
};

struct History {
  std::array<std::uint8_t, kKept> states{};  // The latest is the last.
  std::size_t count = 0;
};

std::optional<Transaction> predict(const Model& model, History& history, Transaction transaction) {
  std::ranges::rotate(history.states, history.states.begin() + 1);
  history.states.back() = static_cast<std::uint8_t>(transaction.state);
  history.count = std::min(history.count + 1, kKept);
  if (history.count < kKept) return std::nullopt;
  double misses = 0;
  for (std::size_t i = 1; i < kKept; ++i)
    misses += 1 - model[history.states[i - 1]][history.states[i]];
  transaction.score = misses / (kKept - 1);
  return transaction;
}

bool is_outlier(const Transaction& scored, double threshold) { return scored.score > threshold; }

std::size_t state_in(const CsvReader& record, std::size_t column) {
  const double state = record.number(column);
  if (state < 0 || state >= kStates || state != std::floor(state))
    record.reject(column, "a state is a whole number from 0 to 17");
  return static_cast<std::size_t>(state);
}

/// In the built-in model, a customer mostly stays in a state, or moves on by one or two.
Model built_in_model() {
  constexpr std::array kLikely{0.15, 0.5, 0.2};
  Model model{};
  for (std::size_t from = 0; from < kStates; ++from) {
    for (std::size_t step = 0; step < kStates; ++step)
      model[from][(from + step) % kStates] = step < kLikely.size() ? kLikely[step] : 0.01;
  }
  return model;
}

/// A transition that the file leaves out has the probability 0.
Model read_model(const std::string& path) {
  Setup file;
  file.input_path = path;
  Model model{};
  std::array<std::array<bool, kStates>, kStates> seen{};
  for (CsvReader records(file, {"from", "to", "probability"}); !records.at_end();) {
    records.read();
    const std::size_t from = state_in(records, 0);
    const std::size_t to = state_in(records, 1);
    if (std::exchange(seen[from][to], true)) records.reject(1, "that transition is there twice");
    model[from][to] = records.number(2);
    if (model[from][to] < 0 || model[from][to] > 1) records.reject(2, "it must be from 0 to 1");
  }
  return model;
}

/// The customers take turns, and move on by 0, 1 or 2 states. One in 200 of a customer's runs of
/// eight transactions is planted: it starts with four moves of 7 states more, which are all rare.
Transaction generated_transaction(std::uint64_t position, std::uint64_t customers,
                                  std::uint64_t seed) {
  const std::uint64_t customer = position % customers;
  const std::uint64_t turn = position / customers;
  const std::uint64_t own = mix(mix(seed) + customer);
  const std::uint64_t place = turn % 8;
  const bool planted = mix(~own + (turn / 8)) % 200 == 0 && place < kKept;
  const std::uint64_t state =
      (own % kStates) + turn + (mix(own + turn) % 2) + (planted ? 7 * place : 0);
  return {.customer = std::string("C").append(std::to_string(customer)),
          .id = std::string("T").append(std::to_string(position)),
          .state = state % kStates,
          .planted = planted && place + 1 == kKept};
}

/// Works out each score again, from the probabilities of the customer's last transitions.
class FraudAnswers {
 public:
  FraudAnswers(const Model& model, double threshold, bool finds_planted)
      : model_(model), threshold_(threshold), finds_planted_(finds_planted) {}

  void operator()(const Transaction& item, const std::vector<Transaction>& results) {
    constexpr double kSlack = 1e-12;
    const auto [entry, is_new] = customers_.try_emplace(item.customer);
    auto& [state, chances] = entry->second;
    if (!is_new) chances.push_back(model_[state][item.state]);
    if (chances.size() == kKept) chances.erase(chances.begin());
    state = item.state;
    const double score = chances.size() == kKept - 1
                             ? 1 - ((chances[0] + chances[1] + chances[2] + chances[3]) / 4)
                             : -1;
    const bool right = results.empty()
                           ? score <= threshold_ + kSlack && !(item.planted && finds_planted_)
                           : score >= threshold_ - kSlack && results.size() == 1 &&
                                 results[0].id == item.id &&
                                 std::abs(results[0].score - score) <= kSlack;
    if (!right) throw WrongOutput("the transaction " + item.id + " has the wrong result");
  }

 private:
  Model model_;
  double threshold_;
  bool finds_planted_;
  std::map<std::string, std::pair<std::size_t, std::vector<double>>> customers_;
};

std::unique_ptr<Application> make_fraud(const Setup& setup) {
  const bool has_model = setup.params.has("model");
  const Model model = has_model ? read_model(setup.params.text("model")) : built_in_model();
  const auto customers = static_cast<std::uint64_t>(setup.params.integer("customers"));
  const double threshold = setup.params.number("threshold");
  const auto parse = [](const CsvReader& record) {
    return Transaction{.customer = std::string(record.text(0)),
                       .id = std::string(record.text(1)),
                       .state = state_in(record, 2)};
  };
  const auto generate = [customers, seed = setup.seed](std::uint64_t position) {
    return generated_transaction(position, customers, seed);
  };
  return chain::records(setup, {"customer", "transaction", "state"}, parse, generate)
      .keyed("Predict", &Transaction::customer, History{},
             [model](History& history, Transaction transaction) {
               return predict(model, history, std::move(transaction));
             })
      .filter("Outlier",
              [threshold](const Transaction& each) { return is_outlier(each, threshold); })
      .check(FraudAnswers(model, threshold, !has_model && threshold < 0.98))
      .write("customer,transaction,score", [](ResultLine& line, const Transaction& outlier) {
        line(outlier.customer, outlier.id, outlier.score);
      });
}

}  // namespace
}  // namespace spb::apps

SPB_APPLICATION(setup) { return spb::apps::make_fraud(setup); }

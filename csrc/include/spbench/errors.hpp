// The exceptions that the harness tells apart. Any other exception marks the run `failed`.
#pragma once

#include <stdexcept>

#define SPB_EXPORT __attribute__((visibility("default")))

namespace spb {

/// The user's input or settings are at fault. The command exits with 2.
class SPB_EXPORT InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The pipeline ran, and what came out is wrong. The run's status is `wrong_output`.
class SPB_EXPORT WrongOutput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spb

#include "harness/core/failure.hpp"

#include <exception>
#include <new>
#include <utility>

#include "spbench/errors.hpp"

namespace spb::detail {

void Halt::raise(Failure::Kind kind, std::string message) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    if (failure_) return;
    failure_ = Failure{.kind = kind, .message = std::move(message)};
  }
  raised_.store(true);
  wake_.increment();
}

void Halt::raise_current(std::string_view place) noexcept {
  const std::string where(place);
  try {
    throw;
  } catch (const InputError& error) {
    raise(Failure::Kind::bad_input, error.what());
  } catch (const WrongOutput& error) {
    raise(Failure::Kind::wrong_output, error.what());
  } catch (const std::bad_alloc&) {
    raise(Failure::Kind::failed, where + " ran out of memory");
  } catch (const std::exception& error) {
    raise(Failure::Kind::failed, where + " threw an exception: " + error.what());
  } catch (...) {
    raise(Failure::Kind::failed, where + " threw something that is not a std::exception");
  }
}

std::optional<Failure> Halt::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

}  // namespace spb::detail

// Waits in native code while other Python threads run.
#pragma once

#include <cxxabi.h>
#include <pybind11/pybind11.h>
#include <unistd.h>

#include <exception>

namespace spb::bindings {

/// When Python exits, it ends a daemon thread that asks for the GIL by unwinding its stack. That
/// aborts the process in pybind11's own guard, so here the thread sleeps until the process is gone.
void without_gil(auto work) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spb::bindings

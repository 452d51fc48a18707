# `spbench compile` drives this file. It finds the libraries and lists the plug-ins that can be
# built, from benchmarks.yaml, in the file that SPB_PLUGINS names.
cmake_minimum_required(VERSION 3.25)
project(spbench LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Otherwise one plug-in's inline functions, and so its FastFlow settings, replace another's.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
find_package(Threads REQUIRED)

add_library(spb_common INTERFACE)
target_compile_features(spb_common INTERFACE cxx_std_20)
target_include_directories(spb_common INTERFACE include .)
target_compile_options(spb_common INTERFACE -Wall -Wextra -Wconversion -Wshadow)
target_link_libraries(spb_common INTERFACE Threads::Threads)

# tests/cpp compiles this list too.
set(harness_sources
  harness/core/batcher.cpp
  harness/core/chain_stream.cpp
  harness/core/clock.cpp
  harness/core/failure.cpp
  harness/core/histogram.cpp
  harness/core/monitor.cpp
  harness/core/own_cost.cpp
  harness/core/plugins.cpp
  harness/core/recorder.cpp
  harness/core/replicas.cpp
  harness/core/run.cpp
  harness/core/sink_stage.cpp
  harness/core/source_stage.cpp
  harness/core/summary.cpp
  harness/core/tracer.cpp
  harness/probes/disturbance.cpp
  harness/probes/energy.cpp
  harness/probes/event_counters.cpp
  harness/probes/process.cpp
  harness/probes/topology.cpp
  harness/programs/matchers.cpp
  harness/programs/program_adapter.cpp
  harness/ranks/rank_coordinator.cpp
  harness/ranks/rank_session.cpp
  harness/ranks/rank_worker.cpp
  harness/windows/query_adapter.cpp
  harness/windows/query_times.cpp
  harness/windows/window_results.cpp
  harness/windows/window_stream.cpp
)
list(TRANSFORM harness_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# One translation unit, so that the per-batch path inlines across files without link-time work.
add_library(spb_harness STATIC ${harness_sources})
set_target_properties(spb_harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Packing neighbouring counters into vector registers only lengthens that path. So does a guess
# that an application is the empty one in own_cost.cpp, which is the only one that GCC can see.
target_compile_options(spb_harness PRIVATE -fno-tree-slp-vectorize
  $<$<CXX_COMPILER_ID:GNU>:-fno-devirtualize-speculatively>)
target_link_libraries(spb_harness PUBLIC spb_common ${CMAKE_DL_LIBS})

# spb_target(<target> [PROGRAM] SOURCES <file>... [OPTIONS <flag>...] [LIBRARIES <file or flag>...])
# Makes a plug-in, or a program. Its files are compiled as one, since most of the time goes into
# the headers that they share. A precompiled header would cost a first run more than it saves.
function(spb_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PROGRAM" "" "SOURCES;OPTIONS;LIBRARIES")
  if(arg_PROGRAM)
    add_executable(${target} ${arg_SOURCES})
  else()
    add_library(${target} MODULE ${arg_SOURCES})
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE ${arg_OPTIONS})
  target_link_libraries(${target} PRIVATE spb_common ${arg_LIBRARIES} ${CMAKE_DL_LIBS})
endfunction()

if(SPB_PLUGINS)
  include("${SPB_PLUGINS}")
endif()
if(TARGET native)
  # pybind11 is slow to compile, and it is on no measured path.
  target_compile_options(native PRIVATE -O1)
  target_link_libraries(native PRIVATE spb_harness)
endif()

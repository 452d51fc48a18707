# The C++ tests. tests/run-native builds and runs them, with sanitizers if asked.
cmake_minimum_required(VERSION 3.25)
project(spbench_tests LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
option(SPB_THREADED_ONLY "Leave out the tests that start no thread, for ThreadSanitizer" OFF)

set(csrc ${CMAKE_CURRENT_SOURCE_DIR}/../../csrc)
add_subdirectory(${csrc} csrc EXCLUDE_FROM_ALL)
find_package(GTest REQUIRED)

# Parsing the standard library and GoogleTest takes longer than most test files do, so the files are
# compiled as a few large units. A new *_test.cpp joins the unit of the harness, which every build has.
file(GLOB harness_unit CONFIGURE_DEPENDS *_test.cpp)
add_executable(native_tests)
set_target_properties(native_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(native_tests PRIVATE spb_common GTest::gtest_main ${CMAKE_DL_LIBS})

function(add_unit name)
  target_sources(native_tests PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name})
endfunction()

# Moves the tests with these names from the harness's unit into the list `variable`.
macro(take_tests variable)
  set(${variable} ${ARGN})
  list(TRANSFORM ${variable} REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/\\1_test.cpp")
  list(REMOVE_ITEM harness_unit ${${variable}})
endmacro()

take_tests(query_tests epochs keyed_state many_threads windows)
take_tests(unthreaded_tests aggregate containers curve deferred_digest disturbance energy ferret
  histogram input_files memory packets pieces program_lines ranks record_lines schedule skyline topology tuner)

add_unit(queries ${query_tests})
get_directory_property(harness_sources DIRECTORY ${csrc} DEFINITION harness_sources)
add_unit(harness ${harness_sources} ${csrc}/ppis/threads/chain.cpp ${harness_unit})

if(NOT SPB_THREADED_ONLY)
  set(applications
    aggregate/decimal bzip2/codec
    bzip2/pieces common/packets/capture common/packets/packet common/packets/pcapng
    ferret/index_file ferret/lsh
    ferret/segmentation ferret/signature malware/signature_file skyline/sky_tree tweets/lexicon)
  list(TRANSFORM applications REPLACE "(.+)" "${csrc}/apps/\\1.cpp")
  add_unit(unthreaded ${applications} ${unthreaded_tests})
  find_package(BZip2 REQUIRED)
  target_link_libraries(native_tests PRIVATE BZip2::BZip2 pcap)
endif()

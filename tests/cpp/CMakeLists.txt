# The C++ tests. tests/run-native builds and runs them, with sanitizers if asked.
cmake_minimum_required(VERSION 3.25)
project(spbench_tests LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)

set(csrc ${CMAKE_CURRENT_SOURCE_DIR}/../../csrc)
add_subdirectory(${csrc} csrc)
find_package(GTest REQUIRED)
find_package(BZip2 REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(native_tests ${tests}
  ${csrc}/ppis/threads/chain.cpp ${csrc}/apps/bzip2/codec.cpp ${csrc}/apps/bzip2/pieces.cpp
  ${csrc}/apps/ferret/lsh.cpp ${csrc}/apps/ferret/segmentation.cpp ${csrc}/apps/ferret/signature.cpp
  ${csrc}/apps/common/packets/packet.cpp ${csrc}/apps/skyline/sky_tree.cpp)
set_target_properties(native_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9)
target_link_libraries(native_tests PRIVATE spb_harness GTest::gtest_main BZip2::BZip2)

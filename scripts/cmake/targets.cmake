# How a folder's files become a target.

# Adds every .cpp file in the named folders. A unity build compiles each folder as one unit, so that the large
# headers (Xbyak, JSON, GoogleTest) are parsed once a folder.
function(benchjit_add_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# Shortens a user's first build, by parsing the usual standard headers, and those named, once for the target. A build
# with tests does without, since neither ccache nor clang-tidy can use GCC's precompiled headers as they are.
function(benchjit_precompile target)
  if(NOT BENCHJIT_TESTS)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <cmath> <deque> <functional> <map> <memory> <numeric> <optional> <span> <string> <variant> <vector> ${ARGN})
    # GCC would spend a twentieth of its time collecting garbage. The size is in KiB.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>)
  endif()
endfunction()

# One GoogleTest program from the .cpp files in FOLDERS, run by CTest as one test.
function(benchjit_add_tests target)
  if(NOT BENCHJIT_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  add_executable(${target})
  benchjit_add_folders(${target} ${arg_FOLDERS})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  target_compile_definitions(${target} PRIVATE BENCHJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising a test's own code costs more time than it saves.
  target_compile_options(${target} PRIVATE -O0)
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${target} PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

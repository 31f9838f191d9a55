cmake_minimum_required(VERSION 3.25)
project(benchjit VERSION 0.3.0 DESCRIPTION "Checks and times x86 JIT kernels" LANGUAGES C CXX)

option(BENCHJIT_DRIVER "Build the benchjit command, not only the kernels library" ${PROJECT_IS_TOP_LEVEL})
option(BENCHJIT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BENCHJIT_INSTALL "Add rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(BENCHJIT_FUZZ "Build the fuzzers, which need clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wconversion)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(scripts/cmake/targets.cmake)

if(BENCHJIT_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
endif()

add_subdirectory(kernels)
if(BENCHJIT_DRIVER)
  add_subdirectory(reference)
  add_subdirectory(driver)
endif()
if(BENCHJIT_INSTALL)
  include(scripts/cmake/install.cmake)
endif()

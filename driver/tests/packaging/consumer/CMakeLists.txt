# Another project that uses the kernels, from an installation or from a git repository.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(BENCHJIT_URL)
  include(FetchContent)
  FetchContent_Declare(benchjit GIT_REPOSITORY ${BENCHJIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(benchjit)
else()
  find_package(benchjit ${BENCHJIT_VERSION} REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE benchjit::kernels)

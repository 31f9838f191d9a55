find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(zydis CONFIG REQUIRED)

include(${PROJECT_SOURCE_DIR}/scripts/cmake/report_page.cmake)

# No run spends its time in these folders, and optimising them less shortens the first build.
add_library(benchjit_driver_cold OBJECT)
benchjit_add_folders(benchjit_driver_cold
  report/analysis report/formats
  drivers/import drivers/pushpop drivers/simd drivers/modelled
  explore
  commands)
benchjit_embed_page(benchjit_driver_cold ${CMAKE_CURRENT_SOURCE_DIR}/report/formats)
target_compile_options(benchjit_driver_cold PRIVATE $<$<CONFIG:Release>:-O1>)

add_library(benchjit_driver STATIC $<TARGET_OBJECTS:benchjit_driver_cold>)
benchjit_add_folders(benchjit_driver
  base
  model
  input
  harness harness/check harness/timing
  report/text report/json
  drivers drivers/tensor drivers/operations
  run)

foreach(target benchjit_driver benchjit_driver_cold)
  target_compile_definitions(${target} PRIVATE BENCHJIT_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target}
    PUBLIC benchjit::kernels benchjit_reference fmt::fmt OpenMP::OpenMP_CXX
    PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Zydis::Zydis ${CMAKE_DL_LIBS})
  benchjit_precompile(${target} <chrono> <filesystem> <fstream> <set> <fmt/format.h> <fmt/ranges.h>)
endforeach()

add_executable(benchjit main.cpp)
target_link_libraries(benchjit PRIVATE benchjit_driver)
set_target_properties(benchjit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The program finds its batch files in the build tree as it does in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/benchjit)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/inputs ${PROJECT_BINARY_DIR}/share/benchjit/inputs SYMBOLIC)

add_subdirectory(plugins)
add_subdirectory(tests)

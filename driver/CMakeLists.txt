find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(zydis CONFIG REQUIRED)

include(${PROJECT_SOURCE_DIR}/scripts/cmake/report_page.cmake)

add_library(benchjit_driver STATIC)
benchjit_add_folders(benchjit_driver
  base
  model
  input
  harness harness/check harness/timing
  report/text report/json report/analysis report/formats
  drivers drivers/import drivers/tensor drivers/operations drivers/pushpop drivers/simd drivers/modelled
  run
  explore
  commands)
benchjit_embed_page(benchjit_driver ${CMAKE_CURRENT_SOURCE_DIR}/report/formats)
target_compile_definitions(benchjit_driver PRIVATE BENCHJIT_VERSION="${PROJECT_VERSION}")
target_include_directories(benchjit_driver PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(benchjit_driver
  PUBLIC benchjit::kernels benchjit_reference fmt::fmt OpenMP::OpenMP_CXX
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Zydis::Zydis ${CMAKE_DL_LIBS})

add_executable(benchjit main.cpp)
target_link_libraries(benchjit PRIVATE benchjit_driver)
set_target_properties(benchjit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The program finds its batch files in the build tree as it does in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/benchjit)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/inputs ${PROJECT_BINARY_DIR}/share/benchjit/inputs SYMBOLIC)

add_subdirectory(plugins)
add_subdirectory(tests)

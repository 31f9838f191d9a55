find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(zydis CONFIG REQUIRED)

add_library(benchjit_driver STATIC)
benchjit_add_folders(benchjit_driver check commands input prelu pushpop report run simd tail timing)
target_include_directories(benchjit_driver PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(benchjit_driver
  PUBLIC benchjit::kernels benchjit_reference fmt::fmt OpenMP::OpenMP_CXX
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Zydis::Zydis ${CMAKE_DL_LIBS})

add_executable(benchjit main.cpp)
target_link_libraries(benchjit PRIVATE benchjit_driver)
set_target_properties(benchjit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

benchjit_add_tests(driver_tests FOLDERS tests LIBRARIES benchjit_driver)

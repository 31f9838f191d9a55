find_package(xbyak CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(benchjit_kernels STATIC)
add_library(benchjit::kernels ALIAS benchjit_kernels)
benchjit_add_folders(benchjit_kernels src src/emit src/math src/engine src/engine/core src/engine/plan src/engine/generate src/ops src/matmul)
set_target_properties(benchjit_kernels PROPERTIES EXPORT_NAME kernels POSITION_INDEPENDENT_CODE ON)
target_compile_features(benchjit_kernels PUBLIC cxx_std_20)
target_include_directories(benchjit_kernels
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(benchjit_kernels PUBLIC xbyak::xbyak PRIVATE OpenMP::OpenMP_CXX)
# The speed is in the generated code, so -O3 would only lengthen the build.
target_compile_options(benchjit_kernels PRIVATE $<$<CONFIG:Release>:-O2>)
benchjit_precompile(benchjit_kernels <xbyak/xbyak.h>)
if(NOT BENCHJIT_TESTS)
  # Once Xbyak is precompiled, GCC 12 warns of the downcasts inside it.
  target_compile_options(benchjit_kernels PRIVATE -Wno-array-bounds)
endif()

benchjit_add_tests(emit_tests FOLDERS tests/emit LIBRARIES benchjit_kernels benchjit_reference)
benchjit_add_tests(engine_tests FOLDERS tests/engine LIBRARIES benchjit_kernels)
benchjit_add_tests(hosting_tests FOLDERS tests/hosting LIBRARIES benchjit_kernels OpenMP::OpenMP_CXX)
if(BENCHJIT_TESTS)
  target_link_libraries(engine_tests PRIVATE OpenMP::OpenMP_CXX)
  target_include_directories(engine_tests PRIVATE src)
endif()

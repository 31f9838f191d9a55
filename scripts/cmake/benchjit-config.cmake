# find_package(benchjit) gives the target benchjit::kernels.
include(CMakeFindDependencyMacro)
find_dependency(xbyak CONFIG)
find_dependency(OpenMP COMPONENTS CXX)
include(${CMAKE_CURRENT_LIST_DIR}/benchjit-targets.cmake)

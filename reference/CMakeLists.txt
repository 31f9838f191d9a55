add_library(benchjit_reference STATIC)
benchjit_add_folders(benchjit_reference core ops .)
target_include_directories(benchjit_reference PUBLIC ${PROJECT_SOURCE_DIR})
# A fused multiply-add would change results. Nothing traps, and saying so lets loops with a choice in them vectorise.
target_compile_options(benchjit_reference PRIVATE -ffp-contract=off -fno-trapping-math -fno-math-errno)
# GCC 12 drops the rounding from a pair of doubles that are each cast to float and back, when it vectorises the pair.
target_compile_options(benchjit_reference PRIVATE -fno-tree-slp-vectorize)
# For `#pragma omp simd`, which starts no threads.
target_compile_options(benchjit_reference PUBLIC -fopenmp-simd)

if(BENCHJIT_TESTS)
  find_library(MPFR_LIBRARY mpfr REQUIRED)
endif()
benchjit_add_tests(reference_tests FOLDERS tests LIBRARIES benchjit_reference ${MPFR_LIBRARY})

if(BENCHJIT_FUZZ)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
  foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE benchjit_driver -fsanitize=fuzzer)
  endforeach()
endif()

if(NOT BENCHJIT_TESTS)
  return()
endif()

# These are built elsewhere, with other tools. Naming them here lets clang-tidy find how to compile them.
add_library(linted_only OBJECT EXCLUDE_FROM_ALL)
file(GLOB linted_sources CONFIGURE_DEPENDS fuzz/*.cpp packaging/*/*.cpp ${PROJECT_SOURCE_DIR}/scripts/benchmarks/*.cpp)
target_sources(linted_only PRIVATE ${linted_sources})
set_target_properties(linted_only PROPERTIES UNITY_BUILD OFF)
target_link_libraries(linted_only PRIVATE benchjit_driver benchjit_plugin_header)

benchjit_add_tests(driver_tests FOLDERS . ../harness/check/tests ../harness/timing/tests ../drivers/tensor/tests LIBRARIES benchjit_driver)

# A program of its own, since it forks workers and so must not have started OpenMP.
benchjit_add_tests(modelled_tests FOLDERS ../drivers/modelled/tests LIBRARIES benchjit_driver)
include(${PROJECT_SOURCE_DIR}/scripts/cmake/doc_examples.cmake)
benchjit_extract_examples(modelled_tests ${PROJECT_SOURCE_DIR}/docs/toolkit.md toolkit_examples.hpp)

benchjit_add_plugin(benchjit_flawed ../harness/check/tests/flawed/flawed_plugin.cpp ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(benchjit_flawed PRIVATE ${PROJECT_SOURCE_DIR})
# Its faults are for benchjit to find, not a sanitizer.
target_compile_options(benchjit_flawed PRIVATE -fno-sanitize=all -ffp-contract=off)

benchjit_add_plugin(benchjit_unruly ../harness/check/tests/unruly/unruly_plugin.c ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(benchjit_unruly PRIVATE -fno-sanitize=all -ffp-contract=off -fopenmp)
target_link_options(benchjit_unruly PRIVATE -fopenmp)

benchjit_add_plugin(benchjit_flawed_operations ../drivers/operations/tests/flawed/flawed_operations.cpp ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(benchjit_flawed_operations PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(benchjit_flawed_operations PRIVATE -ffp-contract=off)

# The program as users meet it is tested from Python, whose readers of JSON, XML and CSV owe nothing to our writers.
function(has_jsonschema result python)
  execute_process(COMMAND ${python} -c "import jsonschema" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(BENCHJIT_PYTHON python3 VALIDATOR has_jsonschema REQUIRED)

function(add_python_tests folder)
  add_test(NAME ${folder}_tests COMMAND ${BENCHJIT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run_folder.py ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder}_tests PROPERTIES LABELS ${folder}
    ENVIRONMENT "BENCHJIT_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR};CXX=${CMAKE_CXX_COMPILER}")
endfunction()
add_python_tests(cli)
if(BENCHJIT_INSTALL)
  add_python_tests(packaging)
endif()

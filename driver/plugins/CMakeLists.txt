# The plugin header, its example, and each peer whose library is found.
add_library(benchjit_plugin_header INTERFACE)
target_include_directories(benchjit_plugin_header INTERFACE .)
install(FILES benchjit_plugin.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# Builds TARGET.so, named without the prefix `benchjit_`, from a list of source files.
function(benchjit_add_plugin target source folder)
  add_library(${target} MODULE ${source})
  target_link_libraries(${target} PRIVATE benchjit_plugin_header ${ARGN})
  string(REGEX REPLACE "^benchjit_" "" name ${target})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(benchjit_add_peer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}.cpp ${name}/*.cpp)
  benchjit_add_plugin(benchjit_${name} "${sources}" ${PROJECT_BINARY_DIR}/lib/benchjit ${ARGN})
  add_dependencies(benchjit benchjit_${name})
  install(TARGETS benchjit_${name} LIBRARY DESTINATION lib/benchjit)
endfunction()

benchjit_add_plugin(benchjit_example example.c ${PROJECT_BINARY_DIR})

# 3.9 brought RMS norm and the select post-op.
set(oldest_onednn 3.9)
find_package(dnnl ${oldest_onednn} CONFIG QUIET)
if(dnnl_FOUND)
  benchjit_add_peer(onednn DNNL::dnnl)
elseif(dnnl_CONSIDERED_VERSIONS)
  list(REMOVE_DUPLICATES dnnl_CONSIDERED_VERSIONS)
  list(JOIN dnnl_CONSIDERED_VERSIONS ", " found_onednn)
  message(STATUS "No oneDNN peer: it needs oneDNN ${oldest_onednn} or a later 3.x, and found only ${found_onednn}")
endif()

# 1.23 brought RMSNormalization.
find_package(onnxruntime 1.23 CONFIG QUIET)
if(onnxruntime_FOUND)
  benchjit_add_peer(onnxruntime onnxruntime::onnxruntime)
  # By flag, since conda-forge has a libgomp of its own beside it, and CMake would warn about a path to the system's.
  target_compile_options(benchjit_onnxruntime PRIVATE ${OpenMP_CXX_FLAGS})
  target_link_options(benchjit_onnxruntime PRIVATE ${OpenMP_CXX_FLAGS})
  # conda-forge's package keeps the headers in the folders of the source tree.
  get_target_property(onnxruntime_headers onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(benchjit_onnxruntime SYSTEM PRIVATE ${onnxruntime_headers}/core/session)
endif()

find_path(XNNPACK_INCLUDE_DIR xnnpack.h)
find_library(XNNPACK_LIBRARY XNNPACK)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h)
if(XNNPACK_INCLUDE_DIR AND XNNPACK_LIBRARY AND PTHREADPOOL_INCLUDE_DIR)
  # XNNPACK has no version number, and later releases changed this operator and then dropped it.
  file(READ ${XNNPACK_INCLUDE_DIR}/xnnpack.h xnnpack_header)
  if(xnnpack_header MATCHES "xnn_create_prelu_nc_f32\\([^)]*uint32_t flags,[ \n]*xnn_operator_t")
    benchjit_add_peer(xnnpack ${XNNPACK_LIBRARY} OpenMP::OpenMP_CXX)
    target_include_directories(benchjit_xnnpack SYSTEM PRIVATE ${XNNPACK_INCLUDE_DIR} ${PTHREADPOOL_INCLUDE_DIR})
  endif()
endif()

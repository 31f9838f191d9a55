# What `cmake --install` and CPack put where. The program finds its files relative to itself, so an installation can move.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/benchjit)
install(TARGETS benchjit_kernels EXPORT benchjit)
install(DIRECTORY kernels/include/ TYPE INCLUDE)
install(EXPORT benchjit NAMESPACE benchjit:: FILE benchjit-targets.cmake DESTINATION ${package_folder})
# Before 1.0, a minor release may change the library's interface.
write_basic_package_version_file(benchjit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES scripts/cmake/benchjit-config.cmake ${PROJECT_BINARY_DIR}/benchjit-config-version.cmake
  DESTINATION ${package_folder})

if(NOT BENCHJIT_DRIVER)
  return()
endif()

add_custom_command(OUTPUT benchjit.bash DEPENDS benchjit
  COMMAND benchjit completion --output benchjit.bash)
add_custom_target(benchjit_completion ALL DEPENDS benchjit.bash)

set_target_properties(benchjit PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS benchjit RUNTIME DESTINATION bin)
install(DIRECTORY inputs DESTINATION share/benchjit)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
# Optional, so that building the program alone, as scripts/run does, is enough to install it.
install(FILES ${PROJECT_BINARY_DIR}/benchjit.bash DESTINATION share/bash-completion/completions RENAME benchjit OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The benchjit project")
set(CPACK_PACKAGE_DESCRIPTION
  "Generates kernels for every ISA, checks them against a scalar reference, and times them.\nReads benchdnn's batch files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libxbyak-dev, bash-completion")
include(CPack)

# What `cmake --install` installs, and the packages that CPack makes of it. All of it may be moved to another prefix.
include(CMakePackageConfigHelpers)

set_target_properties(quarkloom PROPERTIES EXPORT_NAME command)
install(TARGETS quarkloom EXPORT quarkloom COMPONENT command)
install(FILES ${PROJECT_SOURCE_DIR}/docs/reference/quarkloom.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)

# Further arguments are what a program must link behind the library.
function(install_library name component header header_folder description)
  list(JOIN ARGN " " more_libraries)
  get_target_property(file ql_public_${name} OUTPUT_NAME)
  file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(rpath "-Wl,-rpath,\${libdir}")
  if(name MATCHES cuda)
    set(rpath "-Xlinker -rpath=\${libdir}") # nvcc knows no -Wl.
  endif()
  configure_file(library.pc.in ${file}.pc @ONLY)
  install(TARGETS ql_public_${name} EXPORT quarkloom COMPONENT ${component}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES ${PROJECT_SOURCE_DIR}/${header} DESTINATION ${header_folder} COMPONENT ${component})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT ${component})
endfunction()

install_library(quarkloom quarkloom app/library/quarkloom.h ${CMAKE_INSTALL_INCLUDEDIR} "${PROJECT_DESCRIPTION}")
install_library(task task lib/task/task.h ${CMAKE_INSTALL_INCLUDEDIR}/quarkloom
                "Task graphs with control flow, run by work stealing")
if(TARGET ql_public_task_cuda)
  install_library(task_cuda task gpu/runtime/task_cuda.h ${CMAKE_INSTALL_INCLUDEDIR}/quarkloom "Graphs of CUDA work as tasks"
                  -lquarkloom-task -lpthread)
endif()

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/quarkloom)
configure_file(quarkloom-config.cmake.in quarkloom-config.cmake @ONLY)
write_basic_package_version_file(quarkloom-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT quarkloom FILE quarkloom-targets.cmake NAMESPACE quarkloom:: DESTINATION ${cmake_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/quarkloom-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/quarkloom-config-version.cmake DESTINATION ${cmake_folder})

# As they lie in the source tree, so that the manual's links hold.
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/inputs DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN *.1 EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jobscripts DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        FILES_MATCHING PATTERN *.sbatch)

set(CPACK_GENERATOR TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The quarkloom developers")
set(CPACK_PACKAGE_DESCRIPTION "The command quarkloom, its C library, and the task runtime that both run on.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(QUARKLOOM_HAS_MPI)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
endif()
include(CPack)

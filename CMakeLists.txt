cmake_minimum_required(VERSION 3.18)
project(quarkloom VERSION 0.1.0 DESCRIPTION "Lattice QCD correlation functions by distillation" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(QUARKLOOM_TESTS "Build the tests, if Check is found" ON)
option(QUARKLOOM_WERROR "Treat warnings as errors" OFF)
set(QUARKLOOM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# What is installed then finds the libraries of a cluster's modules, whether or not those are loaded.
option(CMAKE_INSTALL_RPATH_USE_LINK_PATH "Let installed files remember where their libraries are" ON)

include(GNUInstallDirs)
include(CheckCCompilerFlag)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# What every target of the project is compiled with.
add_library(ql_options INTERFACE)
target_include_directories(ql_options INTERFACE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
target_compile_definitions(ql_options INTERFACE _GNU_SOURCE)
set(c_options -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat=2)
# Data are checked for NaN when they are read, so a complex product need not check again.
check_c_compiler_flag(-fcx-fortran-rules HAVE_PLAIN_COMPLEX_PRODUCT)
if(HAVE_PLAIN_COMPLEX_PRODUCT)
  list(APPEND c_options -fcx-fortran-rules)
endif()
if(QUARKLOOM_WERROR)
  list(APPEND c_options -Werror)
endif()
if(QUARKLOOM_SANITIZE)
  list(APPEND c_options -fsanitize=${QUARKLOOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(ql_options INTERFACE -fsanitize=${QUARKLOOM_SANITIZE})
endif()
target_compile_options(ql_options INTERFACE "$<$<COMPILE_LANGUAGE:C>:${c_options}>")

# One target for each folder, named after its path. .ci/layers.py holds the folder's includes to its USES.
function(ql_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(ql_${name} STATIC ${arg_SOURCES})
  target_link_libraries(ql_${name} PUBLIC ql_options ${arg_USES})
endfunction()

# A shared library for other programs, libFILE.so and quarkloom::NAME, that exports just the functions of its header.
function(ql_add_public_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;HEADER;PREFIX" "SOURCES;USES")
  file(READ ${arg_HEADER} header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arg_HEADER})
  string(REGEX MATCHALL "${arg_PREFIX}[a-z_]+\\(" functions "${header}")
  string(REPLACE "(" "" functions "${functions}")
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.exports)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: @functions@; local: *; };\n" @ONLY)

  add_library(ql_public_${name} SHARED ${arg_SOURCES})
  target_link_libraries(ql_public_${name} PRIVATE ql_options ${arg_USES})
  target_link_options(ql_public_${name} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(ql_public_${name} PROPERTIES
    OUTPUT_NAME ${arg_FILE} EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    C_VISIBILITY_PRESET default LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_subdirectory(lib)
add_subdirectory(io)
add_subdirectory(gpu)
add_subdirectory(app)

if(QUARKLOOM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

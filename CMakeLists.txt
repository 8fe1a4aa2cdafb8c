# Lets a CMake project pull ofl in with FetchContent or add_subdirectory, and link ofl::ofl or the targets of
# mk/oflPackages.cmake. The Makefile does the building, into build/ beside this file, for the project's own compilers.

cmake_minimum_required(VERSION 3.16)
project(ofl LANGUAGES C CXX)

if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    message(FATAL_ERROR "ofl is a GCC plugin, and the compilers are ${CMAKE_C_COMPILER} and ${CMAKE_CXX_COMPILER}.")
endif()
if(PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR OR PROJECT_BINARY_DIR STREQUAL "${PROJECT_SOURCE_DIR}/build")
    message(FATAL_ERROR "ofl builds itself with make. This file is for other projects: see docs/building.md.")
endif()

find_program(OFL_MAKE NAMES gmake make REQUIRED)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(built "${PROJECT_SOURCE_DIR}/build")

# A target that makes the named files of build/, when something needs it.
function(ofl_make target)
    list(TRANSFORM ARGN PREPEND build/ OUTPUT_VARIABLE goals)
    list(TRANSFORM ARGN PREPEND "${built}/" OUTPUT_VARIABLE files)
    add_custom_target(${target}
        COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MAKELEVEL
            "${OFL_MAKE}" --silent -j${cores} "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}"
            "LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}" "MPI=${OFL_MPI_PACKAGE}" ${goals}
        WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
        BYPRODUCTS ${files}
        COMMENT "Building ${target}"
        VERBATIM)
endfunction()

set(OFL_MPI_PACKAGE mpi-c CACHE STRING "pkg-config's name for the MPI of ofl::systemc_mpi")
ofl_make(ofl_build ofl.so libofl.so)
ofl_make(ofl_systemc_build libofl-systemc.a ofl-map)
ofl_make(ofl_systemc_mpi_build libofl-systemc-mpi.a)
# They share objects, so only one runs at a time.
add_dependencies(ofl_systemc_build ofl_build)
add_dependencies(ofl_systemc_mpi_build ofl_systemc_build)

add_library(ofl INTERFACE)
add_library(ofl::ofl ALIAS ofl)
add_dependencies(ofl ofl_build)
target_compile_options(ofl INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:-fplugin=${built}/ofl.so>")
target_link_options(ofl INTERFACE "-fplugin=${built}/ofl.so")
target_include_directories(ofl INTERFACE libofl/include accessors/include)
target_link_libraries(ofl INTERFACE "${built}/libofl.so")

include(mk/oflPackages.cmake)
ofl_define_packages("${PROJECT_SOURCE_DIR}/libofl/include/ofl/stdpar" "${PROJECT_SOURCE_DIR}/dataflow/include" "${built}"
    "${OFL_MPI_PACKAGE}" GLOBAL)
add_dependencies(ofl::systemc ofl_systemc_build)
add_dependencies(ofl::systemc_mpi ofl_systemc_mpi_build)

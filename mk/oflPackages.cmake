# Defines ofl::stdpar, ofl::systemc and ofl::systemc_mpi on top of ofl::ofl, for an installed ofl and for a checkout.
# The arguments are the folders of the two sets of headers, that of the libraries, and pkg-config's name for the MPI.
# GLOBAL after those shows the targets in every folder of the project.

function(ofl_define_packages stdpar_headers systemc_headers libraries mpi)
    add_library(ofl::stdpar INTERFACE IMPORTED ${ARGN})
    set_target_properties(ofl::stdpar PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${stdpar_headers}"
        INTERFACE_COMPILE_DEFINITIONS _GLIBCXX_USE_TBB_PAR_BACKEND=0
        INTERFACE_COMPILE_FEATURES cxx_std_17
        INTERFACE_LINK_LIBRARIES ofl::ofl)

    # A project that links neither of the other two needs neither SystemC nor MPI.
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(OFL_SYSTEMC QUIET systemc)
        pkg_check_modules(OFL_MPI QUIET ${mpi})
    endif()
    foreach(name systemc systemc_mpi)
        string(REPLACE _ - file "libofl-${name}.a")
        add_library(ofl::${name} INTERFACE IMPORTED ${ARGN})
        set_target_properties(ofl::${name} PROPERTIES
            INTERFACE_COMPILE_FEATURES cxx_std_17
            INTERFACE_INCLUDE_DIRECTORIES "${systemc_headers}"
            INTERFACE_LINK_LIBRARIES "${libraries}/${file};ofl::ofl;${OFL_SYSTEMC_LINK_LIBRARIES};pthread;dl;m")
        set_property(TARGET ofl::${name} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${OFL_SYSTEMC_INCLUDE_DIRS})
    endforeach()
    set_property(TARGET ofl::systemc_mpi APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${OFL_MPI_LINK_LIBRARIES})
endfunction()

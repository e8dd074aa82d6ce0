find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
set(QUARKLOOM_HDF5_VERSION ${HDF5_VERSION} PARENT_SCOPE)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate) # For its CRC-32, which outruns the disk.
pkg_check_modules(LZF REQUIRED IMPORTED_TARGET GLOBAL liblzf)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib) # Unlike libdeflate, it inflates piece by piece.
pkg_check_modules(XML2 REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
add_library(ql_hdf5 INTERFACE)
target_include_directories(ql_hdf5 SYSTEM INTERFACE ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(ql_hdf5 INTERFACE ${HDF5_C_LIBRARIES})

add_subdirectory(common)
add_subdirectory(formats)
add_subdirectory(chroma)
add_subdirectory(inspect)
add_subdirectory(job)
add_subdirectory(overwrite)
add_subdirectory(store)
add_subdirectory(results)
add_subdirectory(plot)
add_subdirectory(ensemble)
add_subdirectory(spectrum)
add_subdirectory(sample)
add_subdirectory(load)
add_subdirectory(checkpoint)
add_subdirectory(redstar)

# All of it, for the tests.
add_library(ql_io INTERFACE)
target_link_libraries(ql_io INTERFACE ql_io_checkpoint ql_io_chroma ql_io_common ql_io_ensemble ql_io_formats ql_io_inspect
                                      ql_io_job ql_io_load ql_io_overwrite ql_io_plot ql_io_results ql_io_sample
                                      ql_io_store)

find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
set(QUARKLOOM_HDF5_VERSION ${HDF5_VERSION} PARENT_SCOPE)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate) # For its CRC-32, which outruns the disk.
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
add_library(ql_hdf5 INTERFACE)
target_include_directories(ql_hdf5 SYSTEM INTERFACE ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(ql_hdf5 INTERFACE ${HDF5_C_LIBRARIES})

ql_add_library(io
  SOURCES
    # Jobs in.
    job.c job_correlators.c job_files.c job_names.c job_placeholders.c job_tensors.c job_values.c job_yaml.c
    job_yaml_errors.c
    # Tensors in.
    array.c array_flat.c array_hdf5.c array_sbt.c element.c input.c npy.c problems.c sbt.c selection.c shelf.c store.c
    advice.c inventory.c recheck.c suggest.c supplies.c watch.c
    # Results out.
    curves.c fetch.c format_1.c layout.c manifest.c output.c plot.c reader.c sample.c variable_uses.c
    # Ensembles.
    configurations.c ensemble.c export.c merge.c pyerrors_files.c run_data.c
    # A run's job and its checkpoint.
    checkpoint.c destination.c loaded_job.c loops.c saved_work.c spin_check.c
    # What a command may write over.
    data_files.c overwrite.c
    # What both use.
    hdf5.c phrase.c staged.c writer.c
  USES
    ql_analysis ql_formula ql_memory ql_plan ql_sample ql_tensor ql_wick
    PkgConfig::YAML
    ql_hdf5 Threads::Threads PkgConfig::DEFLATE
)

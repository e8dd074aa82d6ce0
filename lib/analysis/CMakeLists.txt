ql_add_library(analysis SOURCES autocorrelation.c estimate.c jackknife.c phases.c vacuum.c USES ql_base m)
add_subdirectory(spectrum)

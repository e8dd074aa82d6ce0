/* The tables that `show` prints on standard output. For the main thread. */
#ifndef QL_APP_PRINT_SHOW_TABLES_H
#define QL_APP_PRINT_SHOW_TABLES_H

#include "io/results/curves.h"

void ql_print_heading(const char *path, const ql_contents *contents);

/* The run's figures, and where its time went. */
void ql_print_run(const ql_run_record *run);

const char *ql_mass_name(ql_mass_kind kind);

/* `reference` is NULL, or has the same separations. */
void ql_print_curve(const ql_curve *curve, const ql_curve *reference, bool with_errors);

/* A line for each curve: its mass at the separation nearest to a quarter of the extent. `references` is NULL, or has a
 * curve for each; a figure "energy of NAME" in `reference_run` is that correlator's known ground state. */
void ql_print_summary(const ql_curves *curves, const ql_curve *references, const ql_run_record *reference_run,
                      int64_t extent);

#endif

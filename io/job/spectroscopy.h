/* The readers of `elementals`, `hadrons` and `channels`. Private to this folder. The reader's draft owns the results.
 */
#ifndef QL_IO_JOB_SPECTROSCOPY_H
#define QL_IO_JOB_SPECTROSCOPY_H

#include "io/job/reader.h"
#include "operators/sinks/matrices.h"

/* labels.c: quantum numbers as a job writes them. `what` is as in values.c. Half-integers are doubled. */
ql_status ql_read_half_integer(ql_job_reader *r, const ql_yaml *node, const char *what, int least, int *doubled);
ql_status ql_read_spin(ql_job_reader *r, const ql_yaml *node, const char *what, ql_spin_parity *spin);
ql_status ql_read_sign(ql_job_reader *r, const ql_yaml *node, const char *what, int *sign);
ql_status ql_read_momenta(ql_job_reader *r, const ql_yaml *node, const char *what, const ql_momentum **momenta,
                          size_t *count);
ql_status ql_momentum_from(ql_job_reader *r, const ql_yaml *node, const char *what, const int64_t *parts, size_t count,
                           ql_momentum *momentum);

/* One of `count` words, in which any white space is one space. */
ql_status ql_read_word(ql_job_reader *r, const ql_yaml *node, const char *what, const char *const *words, int count,
                       int *choice);

/* One value, or a list that is not empty. */
ql_status ql_read_one_or_more(ql_job_reader *r, const ql_yaml *node, const char *what, ql_yaml *list);

/* A formula whose left-hand side is `keys_and_indices`, as in "(t,x,y,z)[s]". */
ql_status ql_read_formula_of(ql_job_reader *r, const ql_yaml *key, const ql_yaml *node, const char *keys_and_indices,
                             const ql_formula **formula);

/* An entry of `elementals`, as the job has it and as parsed. */
typedef struct ql_elemental_formula {
    const ql_yaml *node;
    const ql_formula *formula;
} ql_elemental_formula;

ql_status ql_read_elementals(ql_job_reader *r, ql_elemental elementals[2], ql_elemental_formula formulas[2]);
ql_status ql_check_elemental_fields(ql_job_reader *r, const ql_elemental_formula formulas[2]); /* Once finished. */

/* `names` gets the hadrons', in order. */
ql_status ql_read_hadrons(ql_job_reader *r, ql_interner *names, ql_operator_sections *sections);
ql_status ql_read_channels(ql_job_reader *r, const ql_interner *names, ql_operator_sections *sections);

#endif

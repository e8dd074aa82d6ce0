/* The sink of one hadron, as a definition of the ordinary job. States have the labels, and sinks are their adjoints: so
 * here every coefficient is conjugated and every momentum negated, once. Call these under ql_arena_run. */
#ifndef QL_OPERATORS_SINKS_MEMBERS_H
#define QL_OPERATORS_SINKS_MEMBERS_H

#include "operators/channels/states.h"
#include "operators/sinks/elementals.h"
#include "operators/sinks/ordinary_job.h"
#include "operators/sinks/spinors.h"

/* One thread at a time may use it. */
typedef struct ql_member_writer {
    ql_ordinary_job *out;
    ql_hadron_catalog *catalog;
    ql_spin_basis basis;
    ql_elemental_finder finders[2]; /* For QL_MESON and QL_BARYON. */

    /* The rest starts as zero. */
    const char *elemental_names[2];
    ql_spinors spinors;
    ql_interner written; /* What has a text in `texts`: uses, members and vertices. */
    QL_VEC(const char *) texts;
} ql_member_writer;

/* Gives a factor such as "pi_g5_J0_Iz1(0,0,-1,t)", and defines what that needs. */
ql_status ql_write_hadron_sink(ql_member_writer *writer, ql_one_hadron hadron, const char **factor, ql_error *err);

#endif

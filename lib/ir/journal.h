/* Where a run saves finished work as it goes, and finds that of earlier runs. The run's main thread on rank 0
 * calls it. */
#ifndef QL_IR_JOURNAL_H
#define QL_IR_JOURNAL_H

#include "base/error.h"
#include "base/number.h"

#include <stddef.h>

/* Either a pair's correlator values, which any plan can use, or the slots of some of its trees under one plan. */
typedef struct ql_record {
    uint64_t pair;
    uint64_t plan_hash;    /* Of the plan that the roots belong to. */
    const uint32_t *roots; /* Ascending. */
    size_t root_count;     /* 0 for correlator values. */
    const ql_complex *numbers;
    size_t number_count;
} ql_record;

/* A journal without functions keeps nothing. */
typedef struct ql_journal {
    /* Gives the next record of earlier runs, valid until the next call, or NULL after the last. All come before any
     * append. */
    ql_status (*replay)(void *context, const ql_record **record, ql_error *err);
    ql_status (*append)(void *context, const ql_record *record, ql_error *err);
    /* Makes what was appended survive this process and, if `durable`, this machine. */
    ql_status (*flush)(void *context, bool durable, ql_error *err);
    void *context;
} ql_journal;

#endif

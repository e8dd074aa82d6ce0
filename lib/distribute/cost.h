/* The cost model that divides work among ranks. Work is counted in flops, with reading and overheads converted at the
 * device's rates. Functions that take an arena must be called under ql_arena_run, and keep nothing in it. */
#ifndef QL_DISTRIBUTE_COST_H
#define QL_DISTRIBUTE_COST_H

#include "compile/compile.h"

/* A number for each ql_dependence: how often such a node runs, or the work of one run of all such nodes. */
typedef struct ql_by_dependence {
    double of[QL_ON_PAIR + 1];
} ql_by_dependence;

int64_t ql_sink_of(const ql_times *times, ql_pair pair); /* Modulo the extent. */

/* For one rank that is given these pairs, and has the memory to keep what they share. */
ql_by_dependence ql_runs_for(ql_arena *arena, const ql_times *times, ql_pairs pairs);

double ql_total_work(const ql_by_dependence *work, const ql_by_dependence *runs);

double ql_node_work(const ql_plan *plan, uint32_t node, const ql_compile_options *options);

/* A quick and pessimistic guess at what a pair of this DAG costs in evictions and reloads under the options' budget. */
double ql_spill_work(ql_arena *arena, const ql_dag *dag, const ql_compile_options *options);

/* The flops and traffic of a compiled part that is made for the purpose. False if there is none. */
bool ql_trial_work(const ql_part *part, const ql_compile_options *options, double *work);

#endif

/* A family's diagrams as the search for a tree sees them: hashes, from which it counts the tensors that a subset of
 * the vertices must make. All of this is estimated. It guides choices and never decides a value.
 * The arena owns a table and sets its threading. */
#ifndef QL_PLAN_TREES_SAMPLE_H
#define QL_PLAN_TREES_SAMPLE_H

#include "plan/families/families.h"

typedef struct ql_family_sample {
    size_t row_count;
    const uint64_t *hashes;         /* Vertex after vertex, the hash of each row's label there. */
    const uint64_t *totals;         /* For each row, the sum of those and of the hash of its context. */
    const ql_complex *coefficients; /* Scaled so that none overflows. */
    const uint32_t *const *labels;  /* For each row, its tuple. */
    uint64_t varying;               /* A bit for each vertex whose label may differ between the family's rows. */

    /* If the rows are a sample: the family's tuples of bare tensors, hashed likewise, and those of the sample first. */
    const uint64_t *cast;
    size_t cast_count, sampled_cast_count;
} ql_family_sample;

/* A subset of the vertices makes the table a sparse matrix: labels inside against all the rest. Its proportional rows,
 * or its proportional columns if those are fewer, form classes. A class is one tensor, often a sum, to be made. */
typedef struct ql_classes {
    uint32_t tuple_count, count;
    double scale; /* From counts in a sample to those in the family. */
    const uint32_t *of_row;
    const uint32_t *summands; /* The rows that spell out one sum of each class, and nothing else. */
    size_t summand_count;
    const uint32_t *examples; /* A row for each tuple. */
} ql_classes;

typedef struct ql_sampling {
    size_t wanted, most; /* Rows. */
    uint64_t seed;
} ql_sampling;

/* The family's rows and cofactors. If they are more than is wanted, it takes those of a random subset of the tensors:
 * that keeps the pattern of spins and flavours whole, where a random subset of the rows would not. */
ql_family_sample ql_table_create(ql_arena *arena, const ql_catalog *catalog, const ql_family *family,
                                 ql_sampling sampling);

/* Resets `scratch`, like the next function. */
ql_classes ql_table_classes(ql_arena *arena, ql_arena *scratch, const ql_family_sample *table, uint64_t vertices);

/* How many different pairs of classes the rows have, or any number above `enough` if they have more. */
size_t ql_table_pairs(ql_arena *scratch, const ql_family_sample *table, const ql_classes *a, const ql_classes *b,
                      size_t enough);

/* Adds to two random projections of a vector, of which `hash` names the component. */
static inline void ql_project(ql_complex projections[2], uint64_t hash, ql_complex value)
{
    hash = ql_mix(hash);
    projections[0] += value * (double)(int32_t)hash;
    projections[1] += value * (double)(int32_t)(hash >> 32);
}

/* A hash that proportional vectors share. With `up_to_conjugation`, so do their conjugates. */
uint64_t ql_projections_hash(const ql_complex projections[2], bool up_to_conjugation);

#endif

/* What a step becomes on the CPU: stages of tiles, each a list of jobs. Private to this folder.
 *
 * Jobs are made under ql_arena_run and are read-only afterwards. All that a running job writes besides its outputs
 * is its queue's buffer, and the step's work space. */
#ifndef QL_CPU_JOBS_H
#define QL_CPU_JOBS_H

#include "base/vec.h"
#include "cpu/blas.h"
#include "cpu/simd.h"
#include "device/grid.h"
#include "host/cores.h"

enum { QL_BUFFER_BYTES = 4 << 20 };

/* One launch. */
typedef struct ql_site {
    const ql_simd *simd;
    char *pool;
    const ql_address *addresses;
    const ql_step *step;
    char *buffer; /* QL_BUFFER_BYTES of the queue's own, aligned to a page. */
} ql_site;

static inline void *ql_element_at(const ql_site *site, uint32_t tensor, int64_t offset)
{
    return site->pool + site->addresses[tensor] + offset * site->simd->element_bytes;
}

typedef struct ql_cpu_job {
    /* Returns the flops that it was asked for, which leave out padding and the savings of a method. */
    double (*run)(const void *data, const ql_site *site);
    const void *data;
} ql_cpu_job;

typedef struct ql_cpu_job_list {
    ql_arena *arena;   /* For what the jobs keep. */
    ql_arena *scratch; /* For the rest. */
    const ql_simd *simd;
    ql_gemm *gemm; /* For sizeable products, or NULL for our own kernel. */
    const ql_step *step;
    int workers;
    ql_caches caches;
    QL_VEC(ql_cpu_job) jobs;
    ql_ids tile_ends, tile_counts; /* Positions in `jobs`; and for each stage. */
    uint32_t open_tiles;
} ql_cpu_job_list;

void ql_jobs_of_step(ql_cpu_job_list *list);
int64_t ql_jobs_work_bytes(const ql_step *step);

/* For the makers of jobs. Empty tiles and stages are dropped, and stages of one tile run together. */
void ql_add_job(ql_cpu_job_list *list, double (*run)(const void *, const ql_site *), const void *data, size_t size);
void ql_end_tile(ql_cpu_job_list *list);
void ql_end_stage(ql_cpu_job_list *list);
/* How many tiles are worth making of work that takes about as long as `flops` in a large product. */
int64_t ql_tiles_for(const ql_cpu_job_list *list, double flops);
/* Where tile `tile` of `tiles` begins among an op's terms, if no two tiles are to share an output. */
size_t ql_first_term_of_tile(const ql_op *op, int64_t tile, int64_t tiles);

/* Where part `part` begins, of `parts` that differ in length by 1 at most. */
static inline int64_t ql_part_start(int64_t length, int64_t part, int64_t parts)
{
    return length / parts * part + length % parts * part / parts;
}

static inline int64_t ql_divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t ql_packed_bytes(const ql_simd *simd, int64_t lines, int64_t depth)
{
    return ql_divide_up(lines, simd->lanes) * simd->lanes * depth * QL_PACKED_PARTS * simd->element_bytes / 2;
}

/* About how many turns the product kernel takes. */
static inline int64_t ql_multiply_turns(const ql_simd *simd, int64_t strips, int64_t columns, int64_t depth)
{
    return strips * ql_divide_up(columns, simd->tile_columns) * (depth / QL_TURN_DEPTH) * QL_PACKED_PARTS /
           QL_TILE_STRIPS;
}

/* The ways to run an op. Each ends its last stage. */
void ql_add_plain(ql_cpu_job_list *list, const ql_op *op);
void ql_add_sums(ql_cpu_job_list *list, const ql_op *op);
void ql_add_dots(ql_cpu_job_list *list, const ql_op *op);
void ql_add_products(ql_cpu_job_list *list, const ql_op *op);
void ql_add_blas_products(ql_cpu_job_list *list, const ql_op *op);

int64_t ql_dots_work_bytes(const ql_op *op, ql_product_size size);

#endif

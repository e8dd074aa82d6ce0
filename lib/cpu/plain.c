/* Terms too small, or too oddly shaped, for anything but loops. */
#include "cpu/jobs.h"
#include "cpu/nest.h"

enum { SLOWNESS = 16 }; /* Beside a large product. */

static void run_term(const ql_step_term *placed, const ql_site *site)
{
    const ql_term *term = &placed->term;
    ql_nest nest;
    ql_nest_start(&nest, term, site->step->loops);
    int sums = 0;
    while (sums < nest.count && nest.loops[sums].out == 0)
        sums++;
    ql_loop kept = ql_nest_take(&nest, sums);
    ql_loop summed = ql_nest_take(&nest, sums ? 0 : nest.count);
    int64_t written = -1; /* The remaining summed loops are the fastest, so each output's turns are adjacent. */
    do {
        const void *b = term->b.node == QL_NONE ? NULL : ql_element_at(site, term->b.node, term->b.offset + nest.b);
        site->simd->plain(term, ql_element_at(site, placed->out, term->offset + nest.out),
                          ql_element_at(site, term->a.node, term->a.offset + nest.a), b, &kept, &summed,
                          term->overwrites && nest.out != written);
        written = nest.out;
    } while (ql_nest_next(&nest));
}

static double run(const void *data, const ql_site *site)
{
    const ql_op *op = data;
    double flops = 0;
    for (size_t i = 0; i < op->term_count; i++) {
        run_term(&op->terms[i], site);
        flops += ql_term_flops(&op->terms[i].term, site->step->loops);
    }
    return flops;
}

void ql_add_plain(ql_cpu_job_list *list, const ql_op *op)
{
    double flops = (double)op->term_count * ql_term_flops(&op->terms[0].term, list->step->loops);
    int64_t tiles = ql_tiles_for(list, SLOWNESS * flops);
    for (int64_t tile = 0; tile < tiles; tile++) {
        size_t first = ql_first_term_of_tile(op, tile, tiles);
        ql_op part = {op->kind, op->terms + first, ql_first_term_of_tile(op, tile + 1, tiles) - first};
        if (part.term_count)
            ql_add_job(list, run, &part, sizeof part);
        ql_end_tile(list);
    }
    ql_end_stage(list);
}

#include "gpu/recipe/recipe.h"

#include "gpu/recipe/group.h"

enum { H100_PROCESSORS = 132 };

static void widen(ql_gpu_extent *extent, int64_t first, int64_t last, int64_t element_bytes)
{
    int64_t begin = first * element_bytes;
    extent->begin = extent->end > 0 ? QL_MIN(extent->begin, begin) : begin;
    extent->end = QL_MAX(extent->end, (last + 1) * element_bytes);
}

static void note_extents(ql_gpu_extent *extents, const ql_step_term *step_term, const ql_loop *loops, int64_t bytes)
{
    const ql_term *term = &step_term->term;
    ql_loop last = {.out = term->offset, .a = term->a.offset, .b = term->b.offset};
    for (uint32_t i = 0; i < term->loop_count; i++) {
        const ql_loop *loop = &loops[term->first_loop + i];
        last.out += (loop->length - 1) * loop->out;
        last.a += (loop->length - 1) * loop->a;
        last.b += (loop->length - 1) * loop->b;
    }
    widen(&extents[step_term->out], term->offset, last.out, bytes);
    extents[step_term->out].written = true;
    widen(&extents[term->a.node], term->a.offset, last.a, bytes);
    if (term->b.node != QL_NONE)
        widen(&extents[term->b.node], term->b.offset, last.b, bytes);
}

ql_gpu_recipe ql_gpu_recipe_of(ql_arena *arena, const ql_step *step, const ql_gpu_recipe_options *options)
{
    int64_t element_bytes = (int64_t)ql_element_bytes(options->precision);
    size_t address_count = ql_step_address_count(step);
    ql_gpu_writer writer = {.arena = arena,
                            .scratch = ql_arena_child(arena),
                            .recipe.extents = QL_NEW(arena, ql_gpu_extent, address_count),
                            .method = options->method,
                            .chip = options->chip,
                            .precision = options->precision,
                            .work = (uint32_t)address_count - 1,
                            .work_limit = options->work_bytes / element_bytes};
    writer.chip.processors = options->chip.processors ? options->chip.processors : H100_PROCESSORS;
    writer.chip.lacks_tensor_cores |= options->precision == QL_SINGLE;
    for (size_t i = 0; i < step->op_count; i++) {
        const ql_op *op = &step->ops[i];
        for (size_t k = 0; k < op->term_count; k++)
            note_extents(writer.recipe.extents, &op->terms[k], step->loops, element_bytes);
        ql_gpu_write_groups(&writer, op, step->loops,
                            op->kind == QL_OP_SUMS ? ql_gpu_write_sum : ql_gpu_write_products);
    }
    ql_arena_destroy(writer.scratch);
    writer.recipe.work_bytes = writer.work_used * element_bytes;
    writer.recipe.extents[writer.work] = (ql_gpu_extent){0, writer.recipe.work_bytes, true};
    return writer.recipe;
}

typedef struct question {
    const ql_step *step;
    ql_precision precision;
    int64_t work_bytes;
} question;

static ql_status answer(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    question *q = context;
    ql_gpu_recipe_options options = {.precision = q->precision, .work_bytes = QL_GPU_MOST_WORK_BYTES};
    q->work_bytes = ql_gpu_recipe_of(arena, q->step, &options).work_bytes;
    return QL_OK;
}

/* Without the memory to find out, it asks for none, which will do. */
int64_t ql_gpu_work_bytes(const ql_step *step, ql_precision precision)
{
    question q = {step, precision, 0};
    ql_arena *arena = ql_arena_create();
    ql_error ignored;
    if (arena)
        (void)ql_arena_run(arena, answer, &q, &ignored);
    ql_arena_destroy(arena);
    return q.work_bytes;
}

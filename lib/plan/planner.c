#include "plan/planner.h"

#include "plan/conjugates/conjugates.h"
#include "plan/constants/known.h"
#include "plan/emit/emit.h"
#include "plan/expand/build.h"
#include "plan/factor/factor.h"
#include "plan/factor/partial_sums.h"
#include "plan/families/fill.h"
#include "plan/families/label_order.h"
#include "plan/pack/pack.h"
#include "plan/trees/choose.h"

typedef struct planner {
    const ql_diagrams *diagrams;
    const ql_plan_options *options;
    ql_plan *plan;
    ql_plan_summary *summary;
    ql_arena *scratch;
    ql_catalog catalog;
    ql_graph graph;
    double footprint;
    ql_use *values;  /* Of each target. */
    ql_use *defined; /* The same for defined tensors, by atom. */
} planner;

/* The elements that one node may take with its operands: half the memory, which leaves room for work space and for
 * reading ahead. No plan can do with less than its leaves and outputs need, so all smaller budgets get one plan, and
 * the smallest budget that the memory manager names for that plan is the job's. */
static double footprint_for(const ql_diagrams *diagrams, int64_t memory_elements)
{
    int64_t largest = 1;
    for (size_t id = 0; id < diagrams->tensor_count; id++)
        if (diagrams->tensors[id].kind != QL_TENSOR_DEFINED)
            largest = QL_MAX(largest, ql_shape_elements(&diagrams->tensors[id].shape));
    for (size_t id = 0; id < diagrams->target_count; id++)
        largest = QL_MAX(largest, ql_shape_elements(diagrams->targets[id].shape));
    return memory_elements ? fmax(0.5 * (double)memory_elements, 3 * (double)largest) : INFINITY;
}

static uint32_t level_of(const ql_diagrams *diagrams, size_t product)
{
    return diagrams->targets[diagrams->products[product].target].level;
}

static ql_status plan_level(planner *p, const ql_operator_product *products, size_t count, ql_error *err)
{
    ql_fold_known_targets(&p->catalog, products, count);
    ql_families families;
    ql_families_init(&families, ql_arena_child(p->scratch), &p->catalog);
    QL_TRY(ql_families_fill(&families, products, count, err));
    ql_families_close(&families);
    ql_merge_conjugates(&families);
    ql_tree *trees;
    QL_TRY(ql_choose_trees(&families, p->footprint, &trees, err));
    ql_build_targets(&p->graph, &families, trees, p->defined, p->values);
    for (size_t i = 0; i < count; i++) {
        uint32_t target = products[i].target, tensor = p->diagrams->targets[target].tensor;
        if (tensor != QL_NONE)
            p->defined[tensor] = p->values[target];
    }
    p->summary->diagrams += families.diagram_count;
    p->summary->unshared_flops += 8 * ql_unshared_products(&families, trees);
    for (size_t id = 0; id < families.all.count; id++)
        p->summary->families += trees[id].branches.count > 1;
    ql_arena_destroy(families.arena);
    return QL_OK;
}

static ql_use *zeros(ql_arena *arena, size_t count)
{
    ql_use *uses = QL_NEW(arena, ql_use, count);
    for (size_t i = 0; i < count; i++)
        uses[i] = QL_ZERO;
    return uses;
}

static ql_status make_plan(ql_arena *arena, void *context, ql_error *err)
{
    planner *p = context;
    const ql_diagrams *diagrams = p->diagrams;
    p->scratch = ql_arena_child(arena);
    ql_catalog_init(&p->catalog, p->scratch, diagrams);
    ql_rank_labels(&p->catalog);
    p->graph = (ql_graph){.arena = ql_arena_child(p->scratch), .catalog = &p->catalog};
    p->footprint = footprint_for(diagrams, p->options->memory_elements);
    p->values = zeros(p->scratch, diagrams->target_count);
    p->defined = zeros(p->scratch, diagrams->tensor_count);

    for (size_t first = 0, end = 0; first < diagrams->product_count; first = end) {
        while (end < diagrams->product_count && level_of(diagrams, end) == level_of(diagrams, first))
            end++;
        QL_TRY(plan_level(p, diagrams->products + first, end - first, err));
    }
    for (size_t target = 0; target < diagrams->target_count; target++)
        if (diagrams->targets[target].tensor != QL_NONE)
            p->values[target] = QL_ZERO;
    const ql_outputs outputs = {p->values, diagrams->target_count};
    ql_factor_sums(&p->graph, outputs);
    ql_pack_pairs(&p->graph, outputs);
    ql_share_partial_sums(&p->graph, outputs);
    return ql_emit_plan(arena, &p->graph, outputs, p->footprint, p->plan, p->summary, err);
}

ql_status ql_plan_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_options *options, ql_plan *plan,
                         ql_plan_summary *summary, ql_error *err)
{
    *summary = (ql_plan_summary){0};
    planner p = {.diagrams = diagrams, .options = options, .plan = plan, .summary = summary};
    ql_status status = ql_arena_run(arena, make_plan, &p, err);
    ql_arena_destroy(p.scratch);
    return status == QL_ERR_MEMORY ? ql_wrap(err, "cannot plan the job") : status;
}

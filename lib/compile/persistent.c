/* Homes for the tensors that outlive a phase: the roots, and what is kept for other phases. */
#include "compile/budget_search.h"

#include <math.h>

static const double HOST_SHARE = 0.75; /* The rest of the host tier is for evictions within a phase. */

typedef struct applicant {
    uint32_t node;
    double gain; /* Seconds saved for each byte of the pool. */
} applicant;

static int compare_applicants(const void *left, const void *right)
{
    const applicant *a = left, *b = right;
    return a->gain != b->gain ? QL_COMPARE(b->gain, a->gain) : QL_COMPARE(a->node, b->node);
}

/* A tensor with many uses in a phase is likely to be loaded more than once. */
static double gain_of(const ql_compile_input *input, const ql_hoisting *hoisting, uint32_t node, ql_dependence phase)
{
    const ql_machine *machine = &input->machine;
    int64_t bytes = ql_node_bytes(input, node);
    double loads = 0;
    for (int user = 0; user < QL_PHASES; user++)
        if (hoisting->nodes[node].users & 1U << user)
            loads += (double)hoisting->runs[user];
    double seconds = loads * sqrt(hoisting->nodes[node].use_count) * ql_load_seconds(machine, bytes);
    if (input->plan->nodes[node].kind == QL_NODE_COMPUTED)
        seconds += (double)hoisting->runs[phase] * ql_store_seconds(machine, bytes);
    return seconds / ((double)ql_aligned(bytes) * hoisting->buffers[phase]);
}

static void place_roots(ql_arena *arena, const ql_compile_input *input, const ql_hoisting *hoisting, ql_home *homes,
                        ql_persistent_memory *persistent)
{
    int64_t address = 0;
    for (ql_dependence phase = QL_ON_NOTHING; phase <= QL_ON_PAIR; phase++) {
        ql_ids roots = {0};
        QL_FOR_NODES (root, input->roots) {
            if (hoisting->phase_of[input->plan->nodes[root].dependence] != phase)
                continue;
            QL_PUSH(arena, &roots, root);
            homes[root] = (ql_home){QL_TIER_POOL, phase, address, 0};
            address += ql_node_bytes(input, root);
        }
        persistent->roots[phase] = ql_nodes_of(&roots);
        persistent->first_result[phase + 1] = address;
    }
    persistent->bytes[QL_TIER_POOL] = ql_aligned(address);
}

ql_persistent_memory ql_place_persistent(ql_arena *arena, const ql_compile_input *input, const ql_hoisting *hoisting,
                                         int64_t room)
{
    const ql_plan *plan = input->plan;
    ql_home *homes = QL_NEW(arena, ql_home, plan->node_count);
    ql_persistent_memory persistent = {.homes = homes};
    place_roots(arena, input, hoisting, homes, &persistent);

    ql_arena *work = ql_arena_child(arena);
    QL_VEC(applicant) applicants = {0};
    for (uint32_t node = 0; node < plan->node_count; node++) {
        ql_dependence phase = hoisting->phase_of[plan->nodes[node].dependence];
        if (hoisting->nodes[node].users)
            QL_PUSH(work, &applicants, (applicant){node, gain_of(input, hoisting, node, phase)});
    }
    if (ql_kept_bytes(hoisting) > (double)room)
        QL_SORT(&applicants, compare_applicants);

    int64_t left[QL_TIER_COUNT] = {[QL_TIER_POOL] = room,
                                   [QL_TIER_HOST] = (int64_t)(HOST_SHARE * (double)ql_host_tier_limit(input)),
                                   [QL_TIER_SCRATCH] = INT64_MAX};
    QL_EACH (applicant, next, &applicants) {
        const ql_node *node = &plan->nodes[next->node];
        ql_dependence phase = hoisting->phase_of[node->dependence];
        int64_t stride = ql_aligned(ql_node_bytes(input, next->node)), bytes = stride * hoisting->buffers[phase];
        ql_tier tier = QL_TIER_POOL;
        while (tier < QL_TIER_SCRATCH && left[tier] < bytes)
            tier++;
        if (tier == QL_TIER_SCRATCH && node->kind != QL_NODE_COMPUTED)
            continue; /* Its own file serves as well. */
        homes[next->node] = (ql_home){tier, phase, persistent.bytes[tier], stride};
        persistent.bytes[tier] += bytes;
        left[tier] -= bytes;
    }
    ql_arena_destroy(work);
    return persistent;
}

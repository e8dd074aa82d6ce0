/* Structures are hashed field by field, since their padding may hold anything. */
#include "ir/plan_hash.h"

#include "base/hash.h"

static uint64_t with_bytes(uint64_t hash, const void *items, size_t count, size_t size)
{
    return ql_hash_step(hash, count ? ql_hash_bytes(items, count * size) : 0);
}

#define WITH_FIELDS(hash, ...) with_bytes(hash, (const int64_t[]){__VA_ARGS__}, 1, sizeof((int64_t[]){__VA_ARGS__}))

uint64_t ql_plan_hash(const ql_plan *plan)
{
    uint64_t hash = with_bytes(0, plan->leaf_keys, plan->leaf_key_count, sizeof *plan->leaf_keys);
    hash = with_bytes(hash, plan->constants, plan->constant_count, sizeof *plan->constants);
    hash = with_bytes(hash, plan->loops, plan->loop_count, sizeof *plan->loops);
    for (size_t i = 0; i < plan->key_count; i++) {
        const ql_key *k = &plan->keys[i];
        hash = WITH_FIELDS(hash, k->constant, k->source, k->separation, k->weight, k->divisor, k->dividend, k->rest,
                           k->is_time);
    }
    for (size_t i = 0; i < plan->term_count; i++) {
        const ql_term *t = &plan->terms[i];
        hash = with_bytes(hash, &t->coefficient, 1, sizeof t->coefficient);
        hash = WITH_FIELDS(hash, t->a.node, t->a.conjugated, t->a.offset, t->b.node, t->b.conjugated, t->b.offset,
                           t->offset, t->first_loop, t->loop_count, t->overwrites);
    }
    for (size_t i = 0; i < plan->node_count; i++) {
        const ql_node *n = &plan->nodes[i];
        hash = WITH_FIELDS(hash, n->kind, n->elements, n->first, n->count, n->entry, n->base, n->slot);
        if (n->shift || n->falloff)
            hash = WITH_FIELDS(hash, n->shift, n->falloff);
    }
    return plan->falloff_count ? with_bytes(hash, plan->falloffs, plan->falloff_count, sizeof *plan->falloffs) : hash;
}

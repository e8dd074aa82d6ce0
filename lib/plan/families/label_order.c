#include "plan/families/label_order.h"

#include "base/heap.h"

/* An instance's tensors of one dependence: its operators at the sink, say. */
typedef struct set {
    const uint32_t *tensors;
    uint32_t slot_count;
    bool is_covered;
} set;

typedef struct cover {
    ql_arena *arena;
    ql_catalog *catalog;
    QL_VEC(set) sets;
    ql_ids *sets_of;   /* For each atom. */
    double *uncovered; /* For each atom, how many of those; and a fraction that puts the frequent first among equals. */
} cover;

static void add_sets(cover *c, const ql_instance *instance, size_t slot_count)
{
    uint32_t of_dependence[QL_ON_PAIR + 1] = {QL_NONE, QL_NONE, QL_NONE, QL_NONE};
    for (const uint32_t *atom = instance->tensors; atom < instance->tensors + slot_count; atom++) {
        uint32_t *id = &of_dependence[c->catalog->atoms.items[*atom].dependence];
        ql_ids *own = &c->sets_of[*atom];
        if (*id == QL_NONE) {
            *id = (uint32_t)c->sets.count;
            QL_PUSH(c->arena, &c->sets, (set){instance->tensors, (uint32_t)slot_count, false});
        }
        if (!own->count || own->items[own->count - 1] != *id)
            QL_PUSH(c->arena, own, *id);
    }
}

static void take(cover *c, uint32_t atom)
{
    const ql_atom *atoms = c->catalog->atoms.items;
    QL_EACH (const uint32_t, id, &c->sets_of[atom]) {
        set *s = &c->sets.items[*id];
        for (uint32_t slot = 0; !s->is_covered && slot < s->slot_count; slot++) {
            uint32_t first = 0;
            while (s->tensors[first] != s->tensors[slot])
                first++;
            c->uncovered[s->tensors[slot]] -=
                first == slot && atoms[s->tensors[slot]].dependence == atoms[atom].dependence;
        }
        s->is_covered = true;
    }
}

void ql_rank_labels(ql_catalog *catalog)
{
    const ql_diagrams *diagrams = catalog->diagrams;
    cover c = {.arena = ql_arena_child(catalog->arena), .catalog = catalog};
    QL_RESERVE(c.arena, &c.sets, diagrams->batch_count + 1);
    c.sets_of = QL_NEW(c.arena, ql_ids, diagrams->tensor_count);
    c.uncovered = QL_NEW(c.arena, double, diagrams->tensor_count);
    for (const ql_batch *batch = diagrams->batches; batch < diagrams->batches + diagrams->batch_count; batch++)
        for (size_t i = 0; i < batch->instance_count; i++)
            add_sets(&c, &batch->instances[i], batch->slot_count);
    ql_heap queue = {0};
    for (uint32_t atom = 0; atom < diagrams->tensor_count; atom++) {
        double count = (double)c.sets_of[atom].count;
        c.uncovered[atom] = count + count / (count + 1);
        ql_heap_push(c.arena, &queue, c.uncovered[atom], atom);
    }
    for (uint32_t label_rank = 0; queue.count;) {
        bool is_stale = queue.items[0].priority != c.uncovered[queue.items[0].id];
        uint32_t atom = ql_heap_pop(&queue);
        if (is_stale) {
            ql_heap_push(c.arena, &queue, c.uncovered[atom], atom);
            continue;
        }
        catalog->atoms.items[atom].label_rank = label_rank++;
        take(&c, atom);
    }
    ql_arena_destroy(c.arena);
}

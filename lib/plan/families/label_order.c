#include "plan/families/label_order.h"

#include "base/heap.h"

/* A term's tensors of one dependence: its operators at the sink, say. */
typedef struct set {
    const uint32_t *tensors;
    uint32_t slot_count;
    double weight; /* The terms that it is multiplied by. */
    bool is_covered;
} set;

typedef struct cover {
    ql_arena *arena;
    ql_catalog *catalog;
    QL_VEC(set) sets;
    ql_ids *sets_of; /* For each atom. */
    double
        *uncovered; /* For each atom, the weight of those; and a fraction that puts the frequent first among equals. */
} cover;

static void add_sets(cover *c, const ql_operator_term *term, double weight)
{
    size_t slot_count = c->catalog->diagrams->forms[term->form].slot_count;
    uint32_t of_dependence[QL_ON_PAIR + 1] = {QL_NONE, QL_NONE, QL_NONE, QL_NONE};
    for (const uint32_t *atom = term->tensors; atom < term->tensors + slot_count; atom++) {
        uint32_t *id = &of_dependence[c->catalog->atoms.items[*atom].dependence];
        ql_ids *own = &c->sets_of[*atom];
        if (*id == QL_NONE) {
            *id = (uint32_t)c->sets.count;
            QL_PUSH(c->arena, &c->sets, (set){term->tensors, (uint32_t)slot_count, weight, false});
        }
        if (c->catalog->atoms.items[*atom].is_fixed || (own->count && own->items[own->count - 1] == *id))
            continue;
        QL_PUSH(c->arena, own, *id);
        c->uncovered[*atom] += weight;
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
            const ql_atom *other = &atoms[s->tensors[slot]];
            if (first == slot && other->dependence == atoms[atom].dependence && !other->is_fixed)
                c->uncovered[s->tensors[slot]] -= s->weight;
        }
        s->is_covered = true;
    }
}

static void mark_fixed(ql_catalog *catalog, const ql_contraction *contraction)
{
    for (const ql_network *n = contraction->networks; n < contraction->networks + contraction->network_count; n++)
        for (const ql_factor *factor = n->factors; factor < n->factors + n->factor_count; factor++)
            if (!factor->is_slot)
                catalog->atoms.items[factor->tensor].is_fixed = true;
}

static void add_operators(cover *c)
{
    const ql_diagrams *diagrams = c->catalog->diagrams;
    double *partners = QL_NEW(c->arena, double, diagrams->operator_count);
    for (const ql_operator_product *p = diagrams->products; p < diagrams->products + diagrams->product_count; p++)
        for (int side = 0; side < 2; side++)
            partners[p->operators[side]] += (double)diagrams->operators[p->operators[!side]].term_count;
    for (size_t id = 0; id < diagrams->operator_count; id++)
        for (size_t i = 0; i < diagrams->operators[id].term_count; i++)
            add_sets(c, &diagrams->operators[id].terms[i], partners[id]);
}

void ql_rank_labels(ql_catalog *catalog)
{
    const ql_diagrams *diagrams = catalog->diagrams;
    cover c = {.arena = ql_arena_child(catalog->arena), .catalog = catalog};
    QL_RESERVE(c.arena, &c.sets, diagrams->operator_count + 1);
    c.sets_of = QL_NEW(c.arena, ql_ids, diagrams->tensor_count);
    c.uncovered = QL_NEW(c.arena, double, diagrams->tensor_count);
    for (size_t id = 0; id < diagrams->contraction_count; id++)
        mark_fixed(catalog, &diagrams->contractions[id]);
    add_operators(&c);
    ql_heap queue = {0};
    for (uint32_t atom = 0; atom < diagrams->tensor_count; atom++) {
        double count = c.uncovered[atom];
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

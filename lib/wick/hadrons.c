/* A hadron is a connected piece of a term that has fields. Two are identical if they are spelt alike but for the names
 * of their indices and the tensors in their slots. Exchanging those tensors then exchanges their k fields one for one,
 * which multiplies the term by (-1)^k. */
#include "wick/expander.h"

#include "base/sets.h"

#include <string.h>

typedef QL_VEC(int64_t) words;

typedef struct hadron {
    uint32_t piece; /* The lowest of its members: the form's fields, and then its factors. */
    uint64_t fields;
    bool is_unique; /* It has an open index or a current. */
    words spelling;
    ql_ids slots;
    ql_numbering indices;
} hadron;

typedef struct finder {
    ql_arena *arena;
    const ql_wick_form *form;
    ql_form_factor *factors;
    uint32_t *pieces, *holder_plus_one; /* Of each member, and of each index. */
    QL_VEC(hadron) hadrons;
} finder;

static void hold(finder *f, uint32_t member, ql_joint joint)
{
    if (joint < 0)
        return;
    if (f->holder_plus_one[joint])
        ql_sets_join(f->pieces, member, f->holder_plus_one[joint] - 1);
    f->holder_plus_one[joint] = member + 1;
}

static void find_pieces(finder *f)
{
    const ql_wick_form *form = f->form;
    f->factors = QL_NEW(f->arena, ql_form_factor, form->factor_count);
    f->pieces = ql_sets_create(f->arena, (size_t)form->field_count + form->factor_count);
    f->holder_plus_one = QL_NEW(f->arena, uint32_t, form->index_count);
    for (uint32_t i = 0; i < form->field_count; i++) {
        if (form->fields[i].current >= 0)
            continue;
        hold(f, i, form->fields[i].spin);
        hold(f, i, form->fields[i].vector);
    }
    const int64_t *word = form->factors;
    for (uint32_t i = 0; i < form->factor_count; i++) {
        f->factors[i] = ql_read_factor(&word);
        for (int axis = 0; axis < f->factors[i].rank; axis++)
            hold(f, form->field_count + i, f->factors[i].joints[axis]);
    }
}

/* NULL for a factor that is joined to no field. */
static hadron *hadron_of(finder *f, uint32_t member)
{
    uint32_t piece = ql_sets_find(f->pieces, member);
    QL_EACH (hadron, h, &f->hadrons)
        if (h->piece == piece)
            return h;
    if (piece >= f->form->field_count)
        return NULL;
    QL_PUSH(f->arena, &f->hadrons, (hadron){.piece = piece});
    return &f->hadrons.items[f->hadrons.count - 1];
}

static void spell_joint(const finder *f, hadron *h, ql_joint joint)
{
    h->is_unique |= joint >= 0 && joint < f->form->open_count;
    int64_t own = joint < 0 ? joint : (int64_t)ql_number(f->arena, &h->indices, (uint64_t)joint);
    QL_PUSH(f->arena, &h->spelling, own);
}

static void spell_hadrons(finder *f)
{
    const ql_wick_form *form = f->form;
    for (uint32_t i = 0; i < form->field_count; i++) {
        const ql_field *field = &form->fields[i];
        hadron *h = hadron_of(f, i);
        h->fields |= UINT64_C(1) << i;
        h->is_unique |= field->current >= 0;
        QL_PUSH(f->arena, &h->spelling, 2 * field->quark + field->is_bar);
        QL_PUSH(f->arena, &h->spelling, field->time);
        spell_joint(f, h, field->spin);
        spell_joint(f, h, field->vector);
    }
    for (uint32_t i = 0, slot = 0; i < form->factor_count; slot += f->factors[i++].is_slot) {
        const ql_form_factor *factor = &f->factors[i];
        hadron *h = hadron_of(f, form->field_count + i);
        if (!h)
            continue;
        if (factor->is_slot)
            QL_PUSH(f->arena, &h->slots, slot);
        QL_PUSH(f->arena, &h->spelling, 4 * (int64_t)factor->number + (factor->is_slot ? 2 : 0) + factor->conjugated);
        QL_PUSH(f->arena, &h->spelling, factor->rank);
        for (int axis = 0; axis < factor->rank; axis++)
            spell_joint(f, h, factor->joints[axis]);
    }
}

static bool are_identical(const hadron *a, const hadron *b)
{
    return !a->is_unique && !b->is_unique && __builtin_popcountll(a->fields) == __builtin_popcountll(b->fields) &&
           a->spelling.count == b->spelling.count &&
           !memcmp(a->spelling.items, b->spelling.items, a->spelling.count * sizeof *a->spelling.items);
}

static const ql_hadrons *group_hadrons(ql_expander *x, const finder *f)
{
    QL_VEC(ql_hadron_group) groups = {0};
    QL_VEC(ql_identical_hadrons) identical = {0};
    uint64_t grouped = 0;
    QL_EACH (const hadron, first, &f->hadrons) {
        uint64_t fields[QL_MAX_FIELDS];
        ql_ids slots = {0};
        int count = 0;
        for (const hadron *h = first; h < f->hadrons.items + f->hadrons.count; h++) {
            if ((grouped & h->fields) || !are_identical(first, h))
                continue;
            grouped |= fields[count++] = h->fields;
            QL_EACH (const uint32_t, slot, &h->slots)
                QL_PUSH(f->arena, &slots, *slot);
        }
        if (count < 2)
            continue;
        QL_PUSH(x->scratch, &groups, (ql_hadron_group){count, QL_COPY(x->scratch, fields, (size_t)count)});
        QL_PUSH(x->result, &identical,
                (ql_identical_hadrons){(uint32_t)count, (uint32_t)first->slots.count, __builtin_parityll(first->fields),
                                       QL_COPY(x->result, slots.items, slots.count)});
    }
    const ql_hadrons hadrons = {groups.count, groups.items, identical.items};
    return QL_COPY(x->scratch, &hadrons, 1);
}

const ql_hadrons *ql_hadrons_of(ql_expander *x, uint32_t form)
{
    static const ql_hadrons none = {0};
    ql_wick_form *own = &x->forms.items[form];
    if (own->hadrons || own->field_count < 2)
        return own->hadrons ? own->hadrons : &none;
    finder f = {.arena = ql_arena_child(x->scratch), .form = own};
    find_pieces(&f);
    spell_hadrons(&f);
    own->hadrons = group_hadrons(x, &f);
    ql_arena_destroy(f.arena);
    return own->hadrons;
}

#include "wick/expander.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_USES = 1 << 21,
    MOST_INLINED_FACTORS = 24 /* A longer product stays a tensor of its own, so that nesting cannot double it. */
};

uint32_t ql_shape_number(ql_expander *x, int rank, const int64_t *lengths)
{
    ql_shape shape;
    memset(&shape, 0, sizeof shape);
    shape.rank = rank;
    for (int axis = 0; axis < rank; axis++)
        shape.length[axis] = lengths[axis];
    return ql_intern(x->result, &x->shapes, &shape, sizeof shape);
}

const ql_shape *ql_shape_at(const ql_expander *x, uint32_t shape)
{
    return x->shapes.strings.items[shape].bytes;
}

const char *ql_shape_text(ql_expander *x, uint32_t shape)
{
    const ql_shape *s = ql_shape_at(x, shape);
    const char *text = "";
    for (int axis = 0; axis < s->rank; axis++)
        text = ql_arena_printf(x->scratch, "%s%s%" PRId64, text, axis ? ", " : "", s->length[axis]);
    return ql_arena_printf(x->scratch, "[%s]", text);
}

static double elements_of(const ql_shape *shape)
{
    double elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        elements *= (double)shape->length[axis];
    return elements;
}

bool ql_shape_fits(const ql_shape *shape)
{
    return elements_of(shape) * sizeof(ql_complex) < 0x1p63;
}

static void select_keys(const ql_expander *x, uint32_t entry, const uint32_t *keys, ql_pair pair, ql_key_value *values)
{
    for (int i = 0; i < x->job->entries[entry].key_count; i++)
        values[i] = ql_key_select(x->keys.keys.items, keys[i], pair, x->job->times.extent);
}

ql_status ql_ask_shape(ql_expander *x, uint32_t entry, const uint32_t *keys, ql_pair pair)
{
    struct ql_entry_shape *known = &x->findings->entries[entry];
    ql_key_value values[QL_MAX_KEYS] = {{0}};
    select_keys(x, entry, keys, pair, values);
    ql_status status = x->source->shape(x->source->context, entry, values, &known->shape, x->err);
    x->has_late_shape |= status == QL_OK && known->was_missed && !known->is_known;
    known->is_known |= status == QL_OK;
    known->was_missed |= status != QL_OK;
    return status;
}

void ql_choose_slot(ql_expander *x, ql_wick_use *use, ql_symmetry symmetry)
{
    struct {
        uint32_t shape, dependence;
        ql_symmetry symmetry;
    } kind = {use->shape, use->traits.dependence, symmetry};
    use->slot = ql_intern(x->scratch, &x->slot_kinds, &kind, sizeof kind);
}

/* Equal constants become one use, so that the terms that have them are contracted once. */
static void make_constant(ql_expander *x, ql_wick_use **use, const ql_shape *shape, const ql_complex *values)
{
    size_t count = (size_t)ql_shape_elements(shape);
    (*use)->kind = QL_USE_CONSTANT;
    (*use)->shape = ql_shape_number(x, shape->rank, shape->length);
    ql_arena *arena = ql_arena_child(x->scratch);
    ql_complex *tagged = QL_NEW(arena, ql_complex, count + 1);
    memcpy(tagged, values, count * sizeof *values);
    tagged[count] = (*use)->shape;
    uint32_t number = ql_intern(x->result, &x->constant_values, tagged, (count + 1) * sizeof *tagged);
    ql_arena_destroy(arena);
    (*use)->values = x->constant_values.strings.items[number].bytes;
    if (number == x->uses_by_value.count)
        QL_PUSH(x->scratch, &x->uses_by_value, *use);
    *use = x->uses_by_value.items[number];
}

static ql_status read_constant(ql_expander *x, ql_wick_use **use, ql_place place)
{
    uint32_t entry = (*use)->symbol->number;
    ql_pair pair = ql_pair_at(&x->job->times, 0);
    ql_status status = ql_ask_shape(x, entry, (*use)->keys, pair);
    if (status == QL_ERR_INPUT && (*use)->symbol->key_count && place.file)
        return ql_fail_at(x->err, place, "%s", x->err->message);
    QL_TRY(status);
    const ql_shape *shape = &x->findings->entries[entry].shape;
    ql_key_value keys[QL_MAX_KEYS] = {{0}};
    select_keys(x, entry, (*use)->keys, pair, keys);
    ql_arena *arena = ql_arena_child(x->scratch);
    ql_complex *values = QL_NEW(arena, ql_complex, (size_t)ql_shape_elements(shape));
    QL_TRY(x->source->read(x->source->context, entry, keys, QL_DOUBLE, 0, values, x->err));
    make_constant(x, use, shape, values);
    ql_arena_destroy(arena);
    return QL_OK;
}

static ql_status make_tensor(ql_expander *x, ql_wick_use **made, ql_place place)
{
    ql_wick_use *use = *made;
    const ql_entry *entry = &x->job->entries[use->symbol->number];
    for (int i = 0; i < entry->key_count; i++)
        use->traits.dependence |= ql_key_dependence(&x->keys, use->keys[i]);
    if (entry->kind == QL_ENTRY_VALUES && use->traits.dependence == QL_ON_NOTHING)
        return read_constant(x, made, place);

    /* A missing tensor is no fault yet: it may not be needed, and if it is, the others that are missing matter too. */
    const struct ql_entry_shape *known = &x->findings->entries[use->symbol->number];
    ql_status status =
        known->is_known ? QL_OK : ql_ask_shape(x, use->symbol->number, use->keys, ql_pair_at(&x->job->times, 0));
    if (status != QL_OK && status != QL_ERR_INPUT)
        return status;
    use->kind = QL_USE_STORED;
    use->shape = known->is_known ? ql_shape_number(x, known->shape.rank, known->shape.length) : QL_NONE;
    use->traits.weight = known->is_known ? elements_of(&known->shape) : 0;
    use->traits.has_data = true;
    ql_choose_slot(x, use, entry->symmetry);
    return QL_OK;
}

/* Keeping a definition pays if its result is no larger than what it is made from: a trace, V^H V, a sum of elementals.
 * Otherwise it is a change of layout or an outer product, whose factors the planner should see. */
static ql_use_kind treatment(const ql_traits *body, const ql_shape *shape)
{
    if (body->fields > 0 || !ql_shape_fits(shape))
        return QL_USE_INLINED;
    double elements = elements_of(shape);
    if (body->factors > MOST_INLINED_FACTORS)
        return QL_USE_KEPT;
    if (body->terms[QL_CLOSED] == 1)
        return elements < body->weight ? QL_USE_KEPT : QL_USE_INLINED;
    bool is_outer = body->has_data && shape->rank > 0 && elements > body->weight;
    return is_outer && body->terms[QL_OPENED] <= QL_OPENING_GROWTH ? QL_USE_OPTIONAL : QL_USE_KEPT;
}

static ql_status choose_case(ql_expander *x, const ql_wick_use *use, ql_place place, const ql_formula **formula)
{
    const ql_symbol *symbol = use->symbol;
    *formula = symbol->formulas;
    if (!symbol->cases)
        return QL_OK;
    const ql_key *key = &x->keys.keys.items[use->keys[0]];
    bool is_constant = ql_key_dependence(&x->keys, use->keys[0]) == QL_ON_NOTHING;
    uint32_t at = is_constant ? ql_number_find(symbol->cases, (uint64_t)key->constant) : QL_NONE;
    if (at == QL_NONE)
        return ql_fail_at(x->err, place, "`%s` has no case %s; its %zu cases run from %" PRId64 " to %" PRId64,
                          symbol->name, ql_key_text(&x->keys, use->keys[0], x->scratch), symbol->cases->keys.count,
                          (int64_t)symbol->cases->keys.items[0],
                          (int64_t)symbol->cases->keys.items[symbol->cases->keys.count - 1]);
    *formula += at;
    return QL_OK;
}

ql_status ql_define(ql_expander *x, ql_wick_use *use, const ql_body *body, const ql_traits *traits)
{
    use->body = body;
    use->shape = body->shape;
    use->kind = treatment(traits, ql_shape_at(x, use->shape));
    use->traits = *traits;
    if (use->kind == QL_USE_INLINED)
        return QL_OK;

    use->traits.terms[QL_CLOSED] = 1;
    use->traits.weight = traits->has_data ? elements_of(ql_shape_at(x, use->shape)) : 0;
    use->traits.level++;
    if (use->kind == QL_USE_KEPT) {
        use->traits.terms[QL_OPENED] = use->traits.factors = 1;
        use->traits.indices = 0;
    }
    if (traits->has_data)
        ql_choose_slot(x, use, (ql_symmetry){{0}});
    x->terms_to_write += traits->terms[QL_CLOSED];
    x->closed_terms += traits->terms[QL_CLOSED];
    return x->closed_terms > QL_MAX_TERMS ? ql_too_large(x, "terms", QL_MAX_TERMS) : QL_OK;
}

static ql_status make_definition(ql_expander *x, ql_wick_use *use, ql_place place)
{
    const ql_formula *formula;
    QL_TRY(choose_case(x, use, place, &formula));
    ql_body *body = QL_NEW(x->scratch, ql_body, 1);
    ql_traits traits;
    ql_status status = ql_resolve(x, formula, use->keys, use->symbol->key_count, body, &traits);
    if (status == QL_ERR_INPUT && !x->err->place[0])
        return ql_fail_at(x->err, place, "in the predefined `%s`: %s", use->symbol->name, x->err->message);
    QL_TRY(status);
    return ql_define(x, use, body, &traits);
}

static void make_unit_matrix(ql_expander *x, ql_wick_use **use, int64_t length)
{
    ql_complex *values = QL_NEW(x->scratch, ql_complex, (size_t)(length * length));
    for (int64_t i = 0; i < length; i++)
        values[i * length + i] = 1;
    make_constant(x, use, &(ql_shape){2, {length, length}}, values);
}

ql_wick_use *ql_unit_matrix(ql_expander *x, int64_t length)
{
    static const ql_symbol unit = {.kind = QL_SYMBOL_IDENTITY, .name = "unit"};
    bool is_new;
    ql_wick_use *use = ql_find_use(x, &unit, QL_NONE - (uint32_t)length, (const uint32_t[1]){0}, &is_new);
    uint32_t at = use->number;
    if (is_new) {
        make_unit_matrix(x, &use, length);
        x->uses.items[at] = use;
    }
    return use;
}

ql_wick_use *ql_new_use(ql_expander *x, const ql_wick_use *named)
{
    uint32_t tag = QL_NONE - QL_MAX_SPINS - 1 - (uint32_t)x->uses.count;
    return ql_find_use(x, named->symbol, tag, named->keys, &(bool){false});
}

static ql_status make_identity(ql_expander *x, ql_wick_use **use, ql_place place)
{
    ql_wick_use *g4;
    QL_TRY(ql_spin_matrix(x, x->job->g4, 0, "the size of `unit`", place, &g4));
    int64_t spins = g4->shape == QL_NONE ? 0 : ql_shape_at(x, g4->shape)->length[0];
    if (spins > QL_MAX_SPINS)
        return ql_fail_at(x->err, place, "`unit` is as large as `g4`, and the limit is %d rows", QL_MAX_SPINS);
    if (!spins) { /* g4 is missing, and stands in so that it is reported. */
        *use = g4;
        return QL_OK;
    }
    make_unit_matrix(x, use, spins);
    return QL_OK;
}

static ql_status make_field(ql_expander *x, ql_wick_use *use)
{
    QL_TRY(ql_probe_flavour(x, use->symbol->number));
    use->kind = QL_USE_FIELD;
    use->shape = x->flavours[use->symbol->number].shape;
    use->traits.fields = 1;
    use->traits.times = UINT64_C(1) << QL_MIN(use->keys[0], 63);
    use->traits.least_spins = use->traits.most_spins = ql_shape_at(x, use->shape)->length[0];
    return QL_OK;
}

static ql_status make_use(ql_expander *x, ql_wick_use **use, ql_place place)
{
    switch ((*use)->symbol->kind) {
    case QL_SYMBOL_ENTRY:
        return make_tensor(x, use, place);
    case QL_SYMBOL_DEFINITION:
        return make_definition(x, *use, place);
    case QL_SYMBOL_GAMMA:
        make_constant(x, use, &(ql_shape){2, {4, 4}}, (*use)->symbol->matrix);
        return QL_OK;
    case QL_SYMBOL_IDENTITY:
        return make_identity(x, use, place);
    case QL_SYMBOL_CURRENT:
        return ql_make_current(x, *use);
    default:
        return make_field(x, *use);
    }
}

ql_wick_use *ql_find_use(ql_expander *x, const ql_symbol *symbol, uint32_t tag, const uint32_t *keys, bool *is_new)
{
    uint32_t words[1 + QL_MAX_KEYS] = {tag};
    size_t key_count = (size_t)symbol->key_count;
    for (size_t i = 0; i < key_count; i++)
        words[1 + i] = keys[i];
    /* The diagrams point to this copy of the keys. */
    uint32_t at = ql_intern(x->result, &x->use_keys, words, (1 + key_count) * sizeof *words);
    *is_new = at == x->uses.count;
    if (*is_new) {
        ql_wick_use *use = QL_NEW(x->scratch, ql_wick_use, 1);
        *use = (ql_wick_use){.number = at,
                             .symbol = symbol,
                             .keys = (const uint32_t *)x->use_keys.strings.items[at].bytes + 1,
                             .slot = QL_NONE,
                             .tensor = QL_NONE,
                             .traits = {.terms = {1, 1}, .factors = 1}};
        QL_PUSH(x->scratch, &x->uses, use);
    }
    return x->uses.items[at];
}

ql_status ql_use_of(ql_expander *x, uint32_t symbol, const uint32_t *keys, ql_place place, ql_wick_use **out)
{
    bool is_new;
    *out = ql_find_use(x, &x->job->symbols[symbol], symbol, keys, &is_new);
    if (!is_new)
        return QL_OK;
    uint32_t at = (*out)->number;
    if (at >= MOST_USES)
        return ql_too_large(x, "different tensors and uses of definitions", MOST_USES);
    QL_TRY(make_use(x, out, place));
    x->uses.items[at] = *out;
    return QL_OK;
}

ql_status ql_spin_matrix(ql_expander *x, uint32_t symbol, int64_t spins, const char *purpose, ql_place place,
                         ql_wick_use **out)
{
    const ql_symbol *s = &x->job->symbols[symbol];
    if (s->key_count || s->has_fields)
        return ql_fail_at(x->err, s->place, "`%s` is needed for %s, so it can have neither keys nor quark fields",
                          s->name, purpose);
    QL_TRY(ql_use_of(x, symbol, (const uint32_t[]){QL_NONE}, place, out));
    if ((*out)->shape == QL_NONE)
        return QL_OK;
    const ql_shape *shape = ql_shape_at(x, (*out)->shape);
    bool fits = shape->rank == 2;
    for (int axis = 0; fits && axis < 2; axis++) {
        spins = spins ? spins : shape->length[axis];
        fits = !shape->length[axis] || shape->length[axis] == spins;
    }
    if (fits)
        return QL_OK;
    return ql_fail_at(x->err, place, "%s needs `%s` as a square matrix%s, but it has the shape %s%s", purpose, s->name,
                      spins ? ql_arena_printf(x->scratch, " of %" PRId64 " spin components", spins) : "",
                      ql_shape_text(x, (*out)->shape), s->place.file ? "" : "; declare your own under `tensors`");
}

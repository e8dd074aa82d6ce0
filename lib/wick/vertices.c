/* Fuses the bilinears of a hadron that have the same fields:
 *
 *     sum_k c_k dbar[a,i] G_k[a,b] phi_k[i,j] u[b,j]  =  c dbar[a,i] V[a,b,i,j] u[b,j].
 *
 * The vertex V is then a definition like the user's own, which is kept or multiplied in by the same rules. Vertices
 * that are proportional are one, so that all charges of a pion share theirs, and its u and d loops still cancel. */
#include "wick/expander.h"

#include <math.h>

enum { ENDS = 4 /* Of a vertex: two spins, then two vectors. */, MOST_BILINEARS = 4096 };

typedef struct ql_fused_vertex {
    struct ql_fused_vertex *next;
    const ql_complex *weights;
    ql_wick_use *use;
} ql_fused_vertex;

typedef struct vertex_factor {
    ql_wick_use *use;
    bool conjugated;
    int rank;
    ql_joint joints[QL_MAX_RANK]; /* The hadron's open indices, then the ends, then the summed ones. */
} vertex_factor;

typedef struct bilinear {
    ql_complex coefficient;
    ql_field fields[2];
    QL_VEC(vertex_factor) factors;
    ql_joint index_count;
    uint32_t flavours; /* The number of its fields among the hadron's. */
} bilinear;

typedef struct fuser {
    ql_expander *x;
    ql_arena *arena;
    const ql_wick_use *hadron;
    ql_joint open_count;
    QL_VEC(bilinear) bilinears;
    ql_interner flavours;
} fuser;

static const int64_t *lengths_of(const ql_expander *x, const ql_field *field)
{
    return ql_shape_at(x, x->flavours[field->quark].shape)->length;
}

static bool is_on_a_factor(const bilinear *b, ql_joint joint)
{
    QL_EACH (const vertex_factor, factor, &b->factors)
        for (int axis = 0; axis < factor->rank; axis++)
            if (factor->joints[axis] == joint)
                return true;
    return false;
}

static bool read_factors(const fuser *f, const ql_monomial *term, const ql_wick_form *form, bilinear *b)
{
    const int64_t *word = form->factors;
    for (uint32_t i = 0, slot = 0; i < form->factor_count; i++) {
        ql_form_factor own = ql_read_factor(&word);
        vertex_factor factor = {.conjugated = own.conjugated, .rank = own.rank};
        factor.use = own.is_slot ? term->slots[slot++] : f->x->uses.items[own.number];
        if (factor.use->shape == QL_NONE)
            return false;
        for (int axis = 0; axis < own.rank; axis++)
            factor.joints[axis] = own.joints[axis];
        QL_PUSH(f->arena, &b->factors, factor);
    }
    return true;
}

/* Gives each end an index of its own that is on a factor. A spin that has none, as in dbar[a,i] u[a,j] or u[0,j], gets
 * it from a unit matrix. A vector that has none would need too large a one. */
static bool separate_ends(const fuser *f, bilinear *b, ql_joint ends[ENDS])
{
    for (int k = ENDS - 1; k >= 0; k--) {
        const ql_field *field = &b->fields[k % 2];
        int64_t length = lengths_of(f->x, field)[k / 2];
        ends[k] = k < 2 ? field->spin : field->vector;
        bool is_own = ends[k] >= f->open_count && is_on_a_factor(b, ends[k]);
        for (int other = k + 1; other < ENDS; other++)
            is_own &= ends[other] != ends[k];
        if (!length || (!is_own && (k >= 2 || length > QL_MAX_SPINS)))
            return false;
        if (is_own)
            continue;
        vertex_factor unit = {ql_unit_matrix(f->x, length), false, 2, {b->index_count, ends[k]}};
        QL_PUSH(f->arena, &b->factors, unit);
        ends[k] = b->index_count++;
    }
    return true;
}

static void renumber_indices(const fuser *f, bilinear *b, const ql_joint ends[ENDS])
{
    ql_numbering numbers = {0};
    for (ql_joint index = 0; index < f->open_count + ENDS; index++)
        ql_number(f->arena, &numbers, (uint64_t)(index < f->open_count ? index : ends[index - f->open_count]));
    QL_EACH (vertex_factor, factor, &b->factors)
        for (int axis = 0; axis < factor->rank; axis++)
            if (factor->joints[axis] >= 0)
                factor->joints[axis] = ql_number(f->arena, &numbers, (uint64_t)factor->joints[axis]);
    b->index_count = (ql_joint)numbers.keys.count;
}

/* False if the term is no plain bilinear. */
static bool add_bilinear(fuser *f, const ql_monomial *term)
{
    const ql_wick_form *form = &f->x->forms.items[term->form];
    if (form->field_count != 2 || form->sign_count || form->fields[0].current >= 0 || !ql_is_finite(term->coefficient))
        return false;
    bool swaps = form->fields[1].is_bar && !form->fields[0].is_bar;
    bilinear b = {.coefficient = swaps ? -term->coefficient : term->coefficient,
                  .fields = {form->fields[swaps], form->fields[!swaps]},
                  .index_count = form->index_count};
    ql_joint ends[ENDS];
    if (!read_factors(f, term, form, &b) || !separate_ends(f, &b, ends))
        return false;
    if (b.coefficient == 0)
        return true;
    renumber_indices(f, &b, ends);
    for (int k = 0; k < 2; k++)
        b.fields[k].spin = b.fields[k].vector = 0;
    b.flavours = ql_intern(f->arena, &f->flavours, b.fields, sizeof b.fields);
    QL_PUSH(f->arena, &f->bilinears, b);
    return true;
}

static ql_wick_node use_part(ql_expander *x, ql_wick_use *use, const ql_joint *joints, int rank)
{
    ql_subscript *subscripts = QL_NEW(x->scratch, ql_subscript, (size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        subscripts[axis].number = joints[axis];
    return ql_use_part(use, subscripts, rank);
}

static ql_status write_term(ql_expander *x, const bilinear *b, ql_complex weight, ql_wick_node *part, ql_traits *traits)
{
    ql_wick_node *parts = QL_NEW(x->scratch, ql_wick_node, 1 + b->factors.count), *next = parts;
    *next++ = ql_number_part(weight);
    *traits = (ql_traits){.terms = {1, 1}};
    QL_EACH (const vertex_factor, factor, &b->factors) {
        ql_wick_node plain = use_part(x, factor->use, factor->joints, factor->rank);
        *next++ = factor->conjugated ? ql_parent_part(x, QL_PART_CONJ, QL_COPY(x->scratch, &plain, 1), 1) : plain;
        QL_TRY(ql_combine_traits(x, traits, &factor->use->traits, false));
    }
    *part = ql_parent_part(x, QL_PART_PRODUCT, parts, 1 + b->factors.count);
    return QL_OK;
}

static uint32_t vertex_shape(const fuser *f, const bilinear *b)
{
    ql_shape shape = *ql_shape_at(f->x, f->hadron->shape);
    for (int k = 0; k < ENDS; k++)
        shape.length[shape.rank++] = lengths_of(f->x, &b->fields[k % 2])[k / 2];
    return ql_shape_number(f->x, shape.rank, shape.length);
}

typedef QL_VEC(const bilinear *) bilinears;

static ql_status define_vertex(const fuser *f, const bilinears *terms, const ql_complex *weights, ql_wick_use **use)
{
    ql_expander *x = f->x;
    ql_wick_node *parts = QL_NEW(x->scratch, ql_wick_node, terms->count);
    ql_body body = {.open_count = (uint32_t)(f->open_count + ENDS), .shape = vertex_shape(f, terms->items[0])};
    ql_traits traits = {0};
    for (size_t i = 0; i < terms->count; i++) {
        ql_traits own;
        QL_TRY(write_term(x, terms->items[i], weights[i], &parts[i], &own));
        QL_TRY(ql_combine_traits(x, &traits, &own, true));
        body.summed_count = QL_MAX(body.summed_count, (uint32_t)terms->items[i]->index_count - body.open_count);
    }
    traits.indices += body.summed_count;
    body.root = ql_parent_part(x, QL_PART_SUM, parts, terms->count);
    *use = ql_new_use(x, f->hadron);
    return ql_define(x, *use, QL_COPY(x->scratch, &body, 1), &traits);
}

/* The same number for vertices that differ only in their weights. */
static uint32_t number_spelling(const fuser *f, const bilinears *terms)
{
    QL_VEC(int64_t) words = {0};
    QL_PUSH(f->arena, &words, vertex_shape(f, terms->items[0]));
    QL_EACH (const bilinear *, b, terms) {
        QL_PUSH(f->arena, &words, (int64_t)(*b)->factors.count);
        QL_EACH (const vertex_factor, factor, &(*b)->factors) {
            QL_PUSH(f->arena, &words, 2 * (int64_t)factor->use->number + factor->conjugated);
            for (int axis = 0; axis < factor->rank; axis++)
                QL_PUSH(f->arena, &words, factor->joints[axis]);
        }
    }
    uint32_t number = ql_intern(f->x->scratch, &f->x->vertex_keys, words.items, words.count * sizeof *words.items);
    if (number == f->x->vertices.count)
        QL_PUSH(f->x->scratch, &f->x->vertices, NULL);
    return number;
}

/* A large coefficient, so that the weights stay in range, and the first such, so that rounding cannot pick another. */
static ql_complex scale_of(const bilinears *terms)
{
    double largest = 0;
    QL_EACH (const bilinear *, b, terms)
        largest = fmax(largest, cabs((*b)->coefficient));
    size_t first = 0;
    while (cabs(terms->items[first]->coefficient) < 0.2137 * largest)
        first++;
    return terms->items[first]->coefficient;
}

/* But for rounding, by the planner's rule. */
static bool same_weights(const ql_complex *a, const ql_complex *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cabs(a[i] - b[i]) > 0x1p-48 * cabs(a[i]))
            return false;
    return true;
}

/* The vertex of which these terms add up to *scale times. */
static ql_status find_vertex(const fuser *f, const bilinears *terms, ql_complex *scale, ql_wick_use **use)
{
    ql_expander *x = f->x;
    *scale = scale_of(terms);
    ql_complex *weights = QL_NEW(x->scratch, ql_complex, terms->count);
    for (size_t i = 0; i < terms->count; i++)
        weights[i] = terms->items[i]->coefficient / *scale;
    uint32_t spelling = number_spelling(f, terms);
    for (const ql_fused_vertex *known = x->vertices.items[spelling]; known; known = known->next)
        if (same_weights(known->weights, weights, terms->count)) {
            *use = known->use;
            return QL_OK;
        }
    QL_TRY(define_vertex(f, terms, weights, use));
    const ql_fused_vertex made = {x->vertices.items[spelling], weights, *use};
    x->vertices.items[spelling] = QL_COPY(x->scratch, &made, 1);
    return QL_OK;
}

/* The fields are known only by their quarks here, so they get symbols of their own. */
static ql_wick_node field_part(ql_expander *x, const ql_field *field, ql_joint spin, ql_joint vector)
{
    const ql_symbol symbol = {.kind = field->is_bar ? QL_SYMBOL_ANTIFIELD : QL_SYMBOL_FIELD,
                              .number = (uint32_t)field->quark};
    const uint32_t time = (uint32_t)field->time;
    const ql_wick_use use = {.kind = QL_USE_FIELD,
                             .symbol = QL_COPY(x->scratch, &symbol, 1),
                             .keys = QL_COPY(x->scratch, &time, 1),
                             .traits.terms = {1, 1}};
    return use_part(x, QL_COPY(x->scratch, &use, 1), (const ql_joint[]){spin, vector}, 2);
}

static ql_status write_bilinear(const fuser *f, const bilinears *terms, ql_wick_node *part, ql_traits *traits)
{
    ql_expander *x = f->x;
    ql_complex scale;
    ql_wick_use *vertex = NULL;
    QL_TRY(find_vertex(f, terms, &scale, &vertex));
    ql_joint joints[QL_MAX_RANK], first = f->open_count;
    for (ql_joint axis = 0; axis < first + ENDS; axis++)
        joints[axis] = axis;
    const ql_field *fields = terms->items[0]->fields;
    const ql_wick_node parts[] = {ql_number_part(scale), field_part(x, &fields[0], first, first + 2),
                                  use_part(x, vertex, joints, (int)first + ENDS),
                                  field_part(x, &fields[1], first + 1, first + 3)};
    *part = ql_parent_part(x, QL_PART_PRODUCT, QL_COPY(x->scratch, parts, QL_COUNT(parts)), QL_COUNT(parts));
    return ql_combine_traits(x, traits, &vertex->traits, true);
}

static ql_status write_hadron(const fuser *f, ql_wick_use **fused)
{
    ql_expander *x = f->x;
    size_t count = f->flavours.strings.count;
    bilinears *terms = QL_NEW(f->arena, bilinears, count);
    QL_EACH (const bilinear, b, &f->bilinears)
        QL_PUSH(f->arena, &terms[b->flavours], b);
    const ql_traits *old = &f->hadron->traits;
    ql_traits traits = {
        .fields = 2, .least_spins = old->least_spins, .most_spins = old->most_spins, .times = old->times};
    ql_wick_node *parts = QL_NEW(x->scratch, ql_wick_node, count);
    for (size_t i = 0; i < count; i++)
        QL_TRY(write_bilinear(f, &terms[i], &parts[i], &traits));
    traits.factors += 2;
    traits.indices += ENDS;
    const ql_body body = {ql_parent_part(x, QL_PART_SUM, parts, count), (uint32_t)f->open_count, ENDS, f->hadron->shape,
                          false};
    ql_wick_use *use = *fused = QL_COPY(x->scratch, f->hadron, 1);
    use->body = QL_COPY(x->scratch, &body, 1);
    use->traits = traits;
    return QL_OK;
}

static ql_status fuse(fuser *f, ql_wick_use **fused)
{
    ql_monomials terms = {0};
    QL_TRY(ql_list_terms(f->x, f->hadron->body, 1, f->arena, &terms));
    QL_EACH (const ql_monomial, term, &terms)
        if (!add_bilinear(f, term))
            return QL_OK;
    return f->flavours.strings.count < f->bilinears.count ? write_hadron(f, fused) : QL_OK;
}

ql_status ql_fuse_bilinears(ql_expander *x, ql_wick_use **hadron)
{
    ql_wick_use *use = *hadron;
    double terms = use->traits.terms[QL_CLOSED];
    if (use->kind != QL_USE_INLINED || use->traits.fields != 2 || terms < 2 || terms > MOST_BILINEARS ||
        use->body->open_count + ENDS > QL_MAX_RANK)
        return QL_OK;
    if (!use->fused) {
        fuser f = {x, ql_arena_child(x->scratch), use, .open_count = use->body->open_count};
        use->fused = use;
        QL_TRY(fuse(&f, &use->fused));
        ql_arena_destroy(f.arena);
    }
    *hadron = use->fused;
    return QL_OK;
}

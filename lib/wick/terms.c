/* The terms of a tree are numbered: a sum's one after another, a product's in mixed radix. So any term can be written
 * down by itself, and none need be kept. */
#include "wick/expander.h"

#include <string.h>

/* A packed factor is one word and then its joints. The word's upper part is a use, or a kind of slot. */
enum { IS_SLOT = 1, IS_CONJUGATED = 2, RANK_SHIFT = 2, RANK_MASK = 63, NUMBER_SHIFT = 8 };
/* A form is these words, then its fields, signs and factors. */
enum { OPEN_COUNT, FIELD_COUNT, SIGN_COUNT, HEADER_SIZE };

typedef QL_VEC(int64_t) words;

typedef struct ql_term_builder {
    ql_expander *x;
    ql_complex coefficient;
    words factors, signs, form;
    QL_VEC(ql_field) fields;
    QL_VEC(ql_wick_use *) slots;
    uint32_t factor_count;

    /* Each use of a definition takes fresh labels for its summed indices. They are numbered as they first appear. */
    QL_VEC(struct label {
        uint64_t term;
        ql_joint index;
    })
    labels;
    uint64_t term;
    ql_joint label_count, index_count;
} builder;

/* How a part is seen from the term: through which labels, and under how many conj and adj. */
typedef struct view {
    const ql_joint *open;
    ql_joint open_count, first_summed;
    int mode, adjoints;
    bool is_conjugated;
} view;

static ql_joint fresh_labels(builder *b, ql_joint count)
{
    b->label_count += count;
    while ((ql_joint)b->labels.count < b->label_count)
        QL_PUSH(b->x->scratch, &b->labels, (struct label){0});
    return b->label_count - count;
}

static ql_joint index_of(builder *b, ql_joint label)
{
    if (label < 0)
        return label;
    struct label *known = &b->labels.items[label];
    if (known->term != b->term)
        *known = (struct label){b->term, b->index_count++};
    return known->index;
}

/* A constant with every component picked is a number, and so does not set its term's form apart. */
static bool pick_number(builder *b, const ql_wick_use *use, const ql_joint *labels, int rank, bool is_conjugated)
{
    const ql_shape *shape = ql_shape_at(b->x, use->shape);
    int64_t at = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (labels[axis] >= 0)
            return false;
        at = at * shape->length[axis] + QL_COMPONENT(labels[axis]);
    }
    b->coefficient *= is_conjugated ? conj(use->values[at]) : use->values[at];
    return true;
}

static void add_tensor(builder *b, ql_wick_use *use, const ql_joint *labels, int rank, bool is_conjugated)
{
    if (use->kind == QL_USE_CONSTANT && pick_number(b, use, labels, rank, is_conjugated))
        return;
    ql_arena *arena = b->x->scratch;
    bool is_slot = use->slot != QL_NONE;
    if (is_slot)
        QL_PUSH(arena, &b->slots, use);
    QL_RESERVE(arena, &b->factors, b->factors.count + 1 + (size_t)rank);
    b->factors.items[b->factors.count++] = (int64_t)(is_slot ? use->slot : use->number) << NUMBER_SHIFT |
                                           rank << RANK_SHIFT | (is_conjugated ? IS_CONJUGATED : 0) | is_slot;
    for (int axis = 0; axis < rank; axis++)
        b->factors.items[b->factors.count++] = index_of(b, labels[axis]);
    b->factor_count++;
}

static void add_part(builder *b, const ql_wick_node *part, uint32_t term, const view *v);
static void add_use(builder *b, ql_wick_use *use, const ql_joint *labels, int rank, uint32_t term, const view *v);

/* Each adj turns u[a] into ubar[c] g4[c,a] or ubar[a] into g4[a,c] u[c], and conjugates the g4 of those within it. */
static void add_field(builder *b, const ql_wick_use *use, const ql_joint *labels, const view *v)
{
    bool is_bar = use->symbol->kind == QL_SYMBOL_ANTIFIELD;
    ql_joint spin = labels[0];
    for (int outside = v->adjoints - 1; outside >= 0; outside--, is_bar = !is_bar) {
        ql_joint next = fresh_labels(b, 1), ends[] = {is_bar ? spin : next, is_bar ? next : spin};
        add_use(b, b->x->g4, ends, 2, 0, &(view){.mode = QL_CLOSED, .is_conjugated = outside % 2});
        spin = next;
    }
    ql_field field = {use->symbol->number, is_bar, use->keys[0], .current = -1, .spin = index_of(b, spin)};
    field.vector = index_of(b, labels[1]);
    QL_PUSH(b->x->scratch, &b->fields, field);
}

static void add_use(builder *b, ql_wick_use *use, const ql_joint *labels, int rank, uint32_t term, const view *v)
{
    if (use->kind == QL_USE_FIELD) {
        add_field(b, use, labels, v);
    } else if (use->kind == QL_USE_CURRENT) {
        const ql_current *current = &b->x->job->currents[use->symbol->number];
        QL_PUSH(b->x->scratch, &b->fields, (ql_field){current->antiquark, true, .current = use->number});
        QL_PUSH(b->x->scratch, &b->fields, (ql_field){current->quark, false, .current = use->number});
    } else if (use->kind == QL_USE_INLINED || (use->kind == QL_USE_OPTIONAL && v->mode == QL_OPENED)) {
        view inner = {labels, rank, fresh_labels(b, use->body->summed_count), v->mode, v->adjoints, v->is_conjugated};
        add_part(b, &use->body->root, term, &inner);
    } else {
        add_tensor(b, use, labels, rank, v->is_conjugated);
    }
}

static void add_subscripted(builder *b, const ql_wick_node *part, uint32_t term, const view *v)
{
    ql_joint labels[QL_MAX_RANK] = {0};
    for (uint32_t axis = 0; axis < part->count; axis++) {
        ql_joint number = part->subscripts[axis].number;
        labels[axis] = number < 0               ? number
                       : number < v->open_count ? v->open[number]
                                                : v->first_summed + number - v->open_count;
    }
    add_use(b, part->use, labels, (int)part->count, term, v);
}

static void add_sum(builder *b, const ql_wick_node *sum, uint32_t term, const view *v)
{
    uint32_t low = 0, high = sum->count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (sum->starts[middle][v->mode] <= term)
            low = middle;
        else
            high = middle;
    }
    add_part(b, &sum->children[low], term - sum->starts[low][v->mode], v);
}

static void add_product(builder *b, const ql_wick_node *product, uint32_t term, const view *v)
{
    for (uint32_t i = 0; i < product->count; i++) {
        const ql_wick_node *child = &product->children[v->adjoints % 2 ? product->count - 1 - i : i];
        uint32_t terms = child->terms[v->mode];
        add_part(b, child, terms > 1 ? term % terms : 0, v);
        term = terms > 1 ? term / terms : term;
    }
}

static void add_part(builder *b, const ql_wick_node *part, uint32_t term, const view *v)
{
    if (part->is_negated)
        b->coefficient = -b->coefficient;
    if (part->kind == QL_PART_NUMBER) {
        b->coefficient *= v->is_conjugated ? conj(part->number) : part->number;
    } else if (part->kind == QL_PART_SIGN) {
        QL_PUSH(b->x->scratch, &b->signs, part->key);
    } else if (part->kind == QL_PART_USE) {
        add_subscripted(b, part, term, v);
    } else if (part->kind == QL_PART_SUM) {
        add_sum(b, part, term, v);
    } else if (part->kind == QL_PART_PRODUCT) {
        add_product(b, part, term, v);
    } else {
        view inner = *v;
        inner.is_conjugated = !v->is_conjugated;
        inner.adjoints += part->kind == QL_PART_ADJ;
        add_part(b, part->children, term, &inner);
    }
}

static void append(builder *b, const void *items, size_t bytes)
{
    QL_RESERVE(b->x->scratch, &b->form, b->form.count + bytes / sizeof(int64_t));
    if (bytes)
        memcpy(b->form.items + b->form.count, items, bytes);
    b->form.count += bytes / sizeof(int64_t);
}

static uint32_t finish_form(builder *b, uint32_t open_count)
{
    ql_expander *x = b->x;
    int64_t header[] = {[OPEN_COUNT] = open_count, (int64_t)b->fields.count, (int64_t)b->signs.count};
    b->form.count = 0;
    append(b, header, sizeof header);
    append(b, b->fields.items, b->fields.count * sizeof *b->fields.items);
    size_t signs_at = b->form.count;
    append(b, b->signs.items, b->signs.count * sizeof *b->signs.items);
    append(b, b->factors.items, b->factors.count * sizeof *b->factors.items);
    uint32_t form = ql_intern(x->scratch, &x->form_words, b->form.items, b->form.count * sizeof *b->form.items);
    if (form < x->forms.count)
        return form;
    x->form_bytes += (double)(b->form.count * sizeof *b->form.items);
    const int64_t *kept = x->form_words.strings.items[form].bytes;
    QL_PUSH(x->scratch, &x->forms,
            (ql_wick_form){open_count, (uint32_t)b->index_count, (uint32_t)b->slots.count, b->factor_count,
                           (uint32_t)b->fields.count, (uint32_t)b->signs.count, (const ql_field *)(kept + HEADER_SIZE),
                           kept + signs_at, kept + signs_at + b->signs.count, NULL});
    return form;
}

void ql_terms_init(ql_expander *x)
{
    x->builder = QL_NEW(x->scratch, builder, 1);
    x->builder->x = x;
    x->empty_form = finish_form(x->builder, 0);
}

static ql_monomial write_term(builder *b, const ql_body *body, const ql_wick_node *part, uint32_t term, int mode)
{
    b->coefficient = part != &body->root && body->root.is_negated ? -1 : 1;
    b->factors.count = b->signs.count = b->fields.count = b->slots.count = b->factor_count = 0;
    b->label_count = b->index_count = 0;
    b->term++;
    fresh_labels(b, body->open_count + body->summed_count);
    for (uint32_t label = 0; label < body->open_count; label++)
        index_of(b, label);
    add_part(b, part, term, &(view){.mode = mode, .adjoints = body->is_adjoint, .is_conjugated = body->is_adjoint});
    return (ql_monomial){b->coefficient, finish_form(b, body->open_count), (uint32_t)b->slots.count, b->slots.items};
}

/* The term's slots last until the next call. */
static bool next_term(ql_expander *x, ql_term_walk *walk, ql_monomial *term)
{
    const ql_wick_node *root = &walk->body->root;
    bool is_sum = root->kind == QL_PART_SUM;
    if (walk->child == (is_sum ? root->count : 1))
        return false;
    const ql_wick_node *part = is_sum ? &root->children[walk->child] : root;
    uint32_t closed = part->terms[QL_CLOSED], opened = part->terms[QL_OPENED];
    bool opens = !x->findings->keeps_optional && opened > closed && opened <= walk->growth * closed &&
                 opened <= QL_MAX_OPENED_PAIRINGS;
    x->opened_terms += opens;
    x->terms_written++;
    *term = write_term(x->builder, walk->body, part, walk->term, opens ? QL_OPENED : QL_CLOSED);
    if (++walk->term == (opens ? opened : closed)) {
        walk->term = 0;
        walk->child++;
    }
    return true;
}

ql_status ql_take_terms(ql_expander *x, ql_term_walk *walk, size_t most, ql_arena *arena, ql_monomials *terms)
{
    for (ql_monomial term; terms->count < most && next_term(x, walk, &term);) {
        term.slots = QL_COPY(arena, term.slots, term.slot_count);
        QL_PUSH(arena, terms, term);
        QL_TRY(ql_check_growth(x));
    }
    return QL_OK;
}

ql_status ql_list_terms(ql_expander *x, const ql_body *body, double growth, ql_arena *arena, ql_monomials *terms)
{
    return ql_take_terms(x, &(ql_term_walk){.body = body, .growth = growth}, SIZE_MAX, arena, terms);
}

ql_joint ql_place_joint(const ql_wick_form *form, const ql_placing *placing, ql_joint joint)
{
    if (joint < 0)
        return joint;
    return joint < form->open_count ? placing->open[joint] : placing->first_summed + joint - form->open_count;
}

ql_form_factor ql_read_factor(const int64_t **word)
{
    int64_t head = **word;
    ql_form_factor factor = {(uint32_t)(head >> NUMBER_SHIFT), head & IS_SLOT, head & IS_CONJUGATED,
                             (int)(head >> RANK_SHIFT & RANK_MASK), *word + 1};
    *word += 1 + factor.rank;
    return factor;
}

void ql_place_factors(ql_expander *x, const ql_wick_form *form, const ql_placing *placing, ql_factors *factors)
{
    const int64_t *word = form->factors;
    for (uint32_t i = 0, slot = 0; i < form->factor_count; i++) {
        ql_form_factor own = ql_read_factor(&word);
        ql_joint *joints = QL_NEW(x->result, ql_joint, (size_t)own.rank);
        for (int axis = 0; axis < own.rank; axis++)
            joints[axis] = ql_place_joint(form, placing, own.joints[axis]);
        ql_factor factor = {.is_slot = own.is_slot && !placing->slots, .conjugated = own.conjugated, .joints = joints};
        if (factor.is_slot)
            factor.tensor = placing->first_slot + slot++;
        else
            factor.tensor = ql_need_tensor(x, own.is_slot ? placing->slots[slot++] : x->uses.items[own.number]);
        QL_PUSH(x->scratch, factors, factor);
    }
}

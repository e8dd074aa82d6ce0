/* A product of two operators is taken one pair of sets at a time. The terms with those sets, which differ in spins,
 * flavours or the order of their momenta, are added up as templates. Only what is left gets tensors. */
#include "plan/families/fill.h"

#include "base/text.h"
#include "plan/families/templates.h"

enum {
    MOST_TERM_PAIRS = 100000000,
    MOST_WAITING = 32 /* Parts wait for their tuples, so that the cache misses of their look-ups overlap. */
};

/* What a label or a part with placeholders is for one pair of sets. */
typedef struct filled {
    uint32_t turn, id;
} filled;

typedef struct total {
    ql_complex coefficient;
    double terms;
    uint32_t turn;
} total;

typedef struct waiting_part {
    uint32_t part, hash;
    size_t first_label;
} waiting_part;

typedef struct filler {
    ql_families *families;
    ql_arena *arena;
    ql_templates templates;
    QL_VEC(double) leads; /* For each sum: the pairs of sets of which it is the first. */

    uint32_t target, turn; /* The turn counts pairs of sets. */
    filled *labels, *parts;
    total *totals; /* Of each template. */
    ql_ids present, waiting_labels;
    waiting_part waiting[MOST_WAITING];
    size_t waiting_count;
    QL_VEC(ql_component_use) uses;
} filler;

typedef void set_visitor(filler *f, ql_vector left, ql_vector right, uint32_t interleaving);

static bool is_needed(const ql_catalog *catalog, const ql_operator_product *product)
{
    uint32_t tensor = catalog->diagrams->targets[product->target].tensor;
    return tensor == QL_NONE || !catalog->atoms.items[tensor].values;
}

/* The terms from `first` on that have its set. */
static ql_vector terms_of_set(ql_vector terms, size_t first)
{
    size_t end = first;
    while (end < terms.count && terms.items[end].key >> 32 == terms.items[first].key >> 32)
        end++;
    return (ql_vector){terms.items + first, end - first};
}

static void visit_sets(filler *f, const ql_operator_product *product, set_visitor *visit)
{
    ql_arrangements *arrangements = &f->templates.arrangements;
    ql_vector rows = ql_arranged_terms(arrangements, product->operators[0]), left;
    ql_vector columns = ql_arranged_terms(arrangements, product->operators[1]), right;
    f->target = product->target;
    for (size_t l = 0; l < rows.count && f->families->diagram_count <= QL_MOST_DIAGRAMS; l += left.count) {
        left = terms_of_set(rows, l);
        for (size_t r = 0; r < columns.count; r += right.count) {
            right = terms_of_set(columns, r);
            visit(f, left, right,
                  ql_merge_sets(arrangements, (uint32_t)(left.items->key >> 32), (uint32_t)(right.items->key >> 32)));
        }
    }
}

static uint32_t sum_id(filler *f, const ql_weight *left, const ql_weight *right, uint32_t interleaving)
{
    return ql_template_sum_id(&f->templates, (uint32_t)left->key, (uint32_t)right->key, interleaving, f->target);
}

static void ask_for_sums(filler *f, ql_vector left, ql_vector right, uint32_t interleaving)
{
    for (const ql_weight *l = left.items; l < left.items + left.count; l++)
        for (const ql_weight *r = right.items; r < right.items + right.count; r++) {
            uint32_t id = sum_id(f, l, r, interleaving);
            if (id == f->leads.count)
                QL_PUSH(f->arena, &f->leads, 0);
            f->leads.items[id] += l == left.items && r == right.items;
        }
}

static ql_status check_term_pairs(filler *f, const ql_operator_product *products, size_t count, ql_error *err)
{
    double pairs = 0;
    for (const ql_operator_product *product = products; product < products + count; product++) {
        const ql_target *target = &f->families->catalog->diagrams->targets[product->target];
        pairs += (double)ql_arranged_terms(&f->templates.arrangements, product->operators[0]).count *
                 (double)ql_arranged_terms(&f->templates.arrangements, product->operators[1]).count;
        if (pairs > MOST_TERM_PAIRS)
            return ql_fail_at(err, target->place,
                              "with `%s` the job passes the limit of %s products of a row's term with a column's",
                              target->name, ql_count_text(MOST_TERM_PAIRS).text);
    }
    return QL_OK;
}

/* A pair of sets has about as many diagrams as its first sum, or more. So a job far too large is refused at once. */
static ql_status forecast_diagrams(const filler *f, ql_error *err)
{
    double diagrams = 0;
    for (size_t id = 0; id < f->leads.count; id++) {
        const ql_template_sum *sum = &f->templates.sums.items[id];
        diagrams += f->leads.items[id] * (double)sum->count;
        if (diagrams > 2.0 * QL_MOST_DIAGRAMS)
            return ql_too_many_diagrams(&f->families->catalog->diagrams->targets[sum->target], err);
    }
    return QL_OK;
}

static void add_sum(filler *f, const ql_template_sum *sum, ql_complex weight)
{
    double size = ql_magnitude(weight);
    for (const ql_template_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        total *own = &f->totals[term->template_id];
        if (own->turn != f->turn) {
            *own = (total){.turn = f->turn};
            QL_PUSH(f->arena, &f->present, term->template_id);
        }
        own->coefficient += weight * term->coefficient;
        own->terms += size * term->terms;
    }
}

static uint32_t fill_label(filler *f, uint32_t id)
{
    if (f->labels[id].turn != f->turn) {
        ql_label label = ql_label_of(f->families->catalog, id);
        if (ql_is_placeholder(label.atom))
            label.atom = f->templates.arrangements.merged.items[ql_placeholder_position(label.atom)];
        f->labels[id] = (filled){f->turn, ql_label_id(f->families->catalog, label)};
    }
    return f->labels[id].id;
}

static const ql_template_part *part_at(const filler *f, uint32_t id)
{
    return f->templates.names.parts.strings.items[id].bytes;
}

static void find_tuples(filler *f)
{
    for (const waiting_part *w = f->waiting; w < f->waiting + f->waiting_count; w++)
        f->parts[w->part].id = ql_family_tuple_id(f->families, part_at(f, w->part)->family,
                                                  f->waiting_labels.items + w->first_label, w->hash);
    f->waiting_count = f->waiting_labels.count = 0;
}

static void fill_part(filler *f, uint32_t id)
{
    const ql_template_part *part = part_at(f, id);
    const ql_family *family = &f->families->all.items[part->family];
    size_t first = f->waiting_labels.count, count = family->topology->vertex_count;
    QL_RESERVE(f->arena, &f->waiting_labels, first + count);
    uint32_t *labels = f->waiting_labels.items + first;
    for (size_t v = 0; v < count; v++)
        labels[v] = fill_label(f, part->labels[v]);
    f->waiting_labels.count += count;
    f->parts[id].turn = f->turn;
    uint32_t hash = ql_tuple_hash(family, labels);
    ql_index_prefetch(&family->tuple_index, hash);
    f->waiting[f->waiting_count++] = (waiting_part){id, hash, first};
    if (f->waiting_count == MOST_WAITING)
        find_tuples(f);
}

static const uint32_t *parts_of(const filler *f, uint32_t template_id, size_t *count)
{
    const struct ql_interned *whole = &f->templates.names.wholes.strings.items[template_id];
    *count = whole->size / sizeof(uint32_t);
    return whole->bytes;
}

static void fill_parts(filler *f)
{
    size_t kept = 0, count;
    QL_EACH (const uint32_t, id, &f->present) {
        if (ql_cancels(f->totals[*id].coefficient, f->totals[*id].terms))
            continue;
        const uint32_t *parts = parts_of(f, f->present.items[kept++] = *id, &count);
        for (size_t p = 0; p < count; p++)
            if (f->parts[parts[p] / 2].turn != f->turn)
                fill_part(f, parts[p] / 2);
    }
    f->present.count = kept;
    find_tuples(f);
}

static void add_diagrams(filler *f, ql_vector left, ql_vector right, uint32_t interleaving)
{
    f->turn++;
    f->present.count = 0;
    for (const ql_weight *l = left.items; l < left.items + left.count; l++)
        for (const ql_weight *r = right.items; r < right.items + right.count; r++) {
            uint32_t id = sum_id(f, l, r, interleaving);
            add_sum(f, &f->templates.sums.items[id], l->value * r->value);
        }
    fill_parts(f);
    QL_EACH (const uint32_t, id, &f->present) {
        size_t count;
        const uint32_t *parts = parts_of(f, *id, &count);
        QL_RESERVE(f->arena, &f->uses, count + 1);
        for (size_t p = 0; p < count; p++)
            f->uses.items[p] =
                (ql_component_use){part_at(f, parts[p] / 2)->family, f->parts[parts[p] / 2].id, parts[p] % 2};
        ql_families_add(f->families, f->target, f->uses.items, count, f->totals[*id].coefficient, f->totals[*id].terms);
    }
}

ql_status ql_families_fill(ql_families *families, const ql_operator_product *products, size_t count, ql_error *err)
{
    ql_catalog *catalog = families->catalog;
    ql_arena *arena = ql_arena_child(families->arena);
    filler f = {families, arena, .templates = {.names.arena = arena, .arrangements = {arena, .catalog = catalog}}};
    QL_TRY(check_term_pairs(&f, products, count, err));
    for (const ql_operator_product *product = products; product < products + count; product++)
        if (is_needed(catalog, product))
            visit_sets(&f, product, ask_for_sums);
    QL_TRY(ql_make_templates(&f.templates, families, err));
    QL_TRY(forecast_diagrams(&f, err));
    f.labels = QL_NEW(arena, filled, catalog->labels.keys.count);
    f.parts = QL_NEW(arena, filled, f.templates.names.parts.strings.count);
    f.totals = QL_NEW(arena, total, f.templates.names.wholes.strings.count);
    for (const ql_operator_product *product = products; product < products + count; product++) {
        if (is_needed(catalog, product))
            visit_sets(&f, product, add_diagrams);
        if (families->diagram_count > QL_MOST_DIAGRAMS)
            return ql_too_many_diagrams(&catalog->diagrams->targets[product->target], err);
    }
    ql_arena_destroy(arena);
    return QL_OK;
}

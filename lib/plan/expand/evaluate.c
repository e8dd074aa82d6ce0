/* Each branch is asked for sums over its own tuples. It usually makes one product for each tuple and adds those up,
 * which leaves all factoring to the later pass that sees every family at once. Where the tuples are too many for that,
 * it passes sums down to its children at once. */
#include "plan/expand/evaluate.h"

#include "plan/trees/baryon_block.h"

#include <string.h>

enum { MANY_TUPLES = 20000, ROWS_BETWEEN_LOOKS = 16 };

typedef struct evaluator {
    ql_graph *graph;
    const ql_use *defined;
    const ql_family *family;
    const ql_tree *tree;
    ql_arena *arena;
    /* For each branch, its distinct tuples: a pair of its children's, or for a vertex or a baryon block one of the
     * family's. */
    const uint64_t **tuples;
    size_t *tuple_counts;
    int64_t *slice; /* The value of each sliced index. */
} evaluator;

uint32_t ql_pairing_for(ql_axes *axes, const ql_indexed *a, const ql_indexed *b, const ql_indexed *result)
{
    ql_pairing pairing = {.rank = (uint8_t)result->rank, .operand_rank = {(uint8_t)a->rank, (uint8_t)b->rank}};
    uint32_t known[QL_MAX_LOOPS];
    int count = result->rank;
    memcpy(known, result->index, sizeof result->index);
    for (int side = 0; side < 2; side++) {
        const ql_indexed *operand = side ? b : a;
        for (int k = 0; k < operand->rank; k++) {
            int at = 0;
            while (at < count && known[at] != operand->index[k])
                at++;
            if (at == count)
                known[count++] = operand->index[k];
            pairing.index[side][k] = (uint8_t)at;
        }
    }
    return ql_pairing_id(axes, &pairing);
}

static ql_indexed indices_of(const evaluator *e, uint32_t id)
{
    const ql_branch *branch = &e->tree->branches.items[id];
    ql_indexed indexed = {0};
    for (int k = 0; k < branch->rank; k++)
        if (!ql_tree_is_sliced(e->tree, branch->index[k]))
            indexed.index[indexed.rank++] = branch->index[k];
    return indexed;
}

/* Numbers the branch's distinct tuples, and returns the number of each of the family's. */
static uint32_t *number_tuples(evaluator *e, uint32_t id, ql_arena *home)
{
    const ql_branch *branch = &e->tree->branches.items[id];
    bool is_vertex = branch->child[0] == QL_NONE;
    ql_arena *scratch = ql_arena_child(home);
    uint32_t *numbers =
        is_vertex ? QL_NEW(home, uint32_t, e->family->tuple_count) : number_tuples(e, branch->child[0], home);
    const uint32_t *right = is_vertex ? NULL : number_tuples(e, branch->child[1], scratch);
    ql_numbering numbering = {0};
    QL_VEC(uint64_t) examples = {0};
    for (uint32_t tuple = 0; tuple < e->family->tuple_count; tuple++) {
        uint64_t key = right ? (uint64_t)numbers[tuple] << 32 | right[tuple] : ql_family_tuple(e->family, tuple)[id];
        numbers[tuple] = ql_number(scratch, &numbering, key);
        if ((is_vertex || branch->is_block) && numbers[tuple] == examples.count)
            QL_PUSH(e->arena, &examples, tuple);
    }
    e->tuples[id] = examples.items ? examples.items : QL_COPY(e->arena, numbering.keys.items, numbering.keys.count);
    e->tuple_counts[id] = numbering.keys.count;
    ql_arena_destroy(scratch);
    return numbers;
}

/* A view in which the components from axis `first` on may be folded ones. */
static ql_use unfold(ql_graph *graph, ql_use whole, const ql_form *form, const ql_joint *joints, int first)
{
    int axis = first;
    while (axis < form->rank && QL_COMPONENT(joints[axis]) < form->length[axis])
        axis++;
    if (axis == form->rank)
        return ql_graph_view(graph, whole, joints);
    int64_t n = form->length[axis], folded = QL_COMPONENT(joints[axis]) - n;
    ql_joint plain[QL_MAX_RANK];
    ql_use halves[2];
    memcpy(plain, joints, (size_t)form->rank * sizeof *joints);
    for (int half = 0; half < 2; half++) {
        plain[axis] = QL_COMPONENT(folded % (n / 2) + half * (n / 2));
        halves[half] = ql_use_scaled(unfold(graph, whole, form, plain, axis + 1), half && folded >= n / 2 ? -1 : 1);
    }
    return ql_graph_sum(graph, halves, 2);
}

static ql_use make_vertex(const evaluator *e, uint32_t vertex, const uint32_t *labels)
{
    const ql_catalog *catalog = e->graph->catalog;
    ql_label label = ql_label_of(catalog, labels[vertex]);
    const ql_atom *atom = &catalog->atoms.items[label.atom];
    bool is_defined = atom->tensor && atom->tensor->kind == QL_TENSOR_DEFINED && !atom->values;
    ql_use whole = is_defined ? e->defined[label.atom] : ql_graph_leaf(e->graph, label.atom);
    ql_use use = unfold(e->graph, whole, ql_atom_form(catalog, label.atom), ql_pattern_of(catalog, label.pattern), 0);
    if (e->tree->sliced.count) {
        const ql_branch *branch = &e->tree->branches.items[vertex];
        ql_joint joints[QL_MAX_PLAN_AXES] = {0}, kept = 0;
        for (int k = 0; k < branch->rank; k++)
            joints[k] =
                ql_tree_is_sliced(e->tree, branch->index[k]) ? QL_COMPONENT(e->slice[branch->index[k]]) : kept++;
        use = ql_graph_view(e->graph, use, joints);
    }
    return ql_use_conjugated_if(label.conjugated, use);
}

static ql_use make_block(const evaluator *e, uint32_t id, const ql_baryon_block *baryon_block, const uint32_t *labels)
{
    uint8_t port_of_axis[QL_BLOCK_AXES];
    ql_baryon_block_ports(e->graph->catalog, baryon_block, labels, port_of_axis);
    ql_indexed block = indices_of(e, baryon_block->centre);
    block.use = make_vertex(e, baryon_block->centre, labels);
    for (int turn = 0; turn < QL_BLOCK_AXES; turn++) {
        int port = port_of_axis[e->tree->branches.items[id].line_order[turn]];
        ql_indexed matrix = indices_of(e, baryon_block->matrix[port]), next = block;
        next.index[port] = matrix.index[!baryon_block->inner_port[port]];
        if (turn == QL_BLOCK_AXES - 1)
            next = indices_of(e, id);
        next.use = ql_graph_product(e->graph, block.use, make_vertex(e, baryon_block->matrix[port], labels),
                                    ql_pairing_for(&e->graph->catalog->axes, &block, &matrix, &next));
        block = next;
    }
    return block.use;
}

/* Adds up `values`. The keys of `sums` are their positions, or else `places_plus_one` has those. */
static void add_up(const evaluator *e, ql_arena *scratch, const ql_matrix *sums, const uint32_t *places_plus_one,
                   const ql_use *values, ql_use *out)
{
    ql_uses terms = {0};
    for (size_t row = 0; row < sums->ends.count; row++) {
        ql_vector sum = ql_matrix_row(sums, row);
        QL_RESERVE(scratch, &terms, sum.count);
        for (size_t i = 0; i < sum.count; i++) {
            size_t place = places_plus_one ? places_plus_one[sum.items[i].key] - 1 : sum.items[i].key;
            terms.items[i] = ql_use_scaled(values[place], sum.items[i].value);
        }
        out[row] = ql_graph_sum(e->graph, terms.items, sum.count);
    }
}

/* A copy of `sums` whose keys are numbered. */
static ql_matrix renumbered(ql_arena *scratch, const ql_matrix *sums, ql_numbering *numbering)
{
    ql_matrix copy = *sums;
    copy.weights.items = QL_COPY(scratch, sums->weights.items, sums->weights.count);
    QL_EACH (ql_weight, weight, &copy.weights)
        weight->key = ql_number(scratch, numbering, weight->key);
    return copy;
}

static void evaluate_directly(const evaluator *e, ql_arena *scratch, uint32_t id, const ql_matrix *sums, ql_use *out)
{
    bool is_block = e->tree->branches.items[id].is_block;
    ql_baryon_block baryon_block = {0};
    if (is_block) {
        uint32_t centre = id;
        while (e->tree->branches.items[centre].child[0] != QL_NONE)
            centre = e->tree->branches.items[centre].child[0];
        ql_baryon_block_around(e->tree->topology, centre, &baryon_block);
    }
    ql_numbering needed = {0};
    ql_matrix positions = renumbered(scratch, sums, &needed);
    ql_use *values = QL_NEW(scratch, ql_use, needed.keys.count);
    for (size_t i = 0; i < needed.keys.count; i++) {
        const uint32_t *labels = ql_family_tuple(e->family, (uint32_t)e->tuples[id][needed.keys.items[i]]);
        values[i] = is_block ? make_block(e, id, &baryon_block, labels) : make_vertex(e, id, labels);
    }
    add_up(e, scratch, &positions, NULL, values, out);
}

/* A branch's sums restated as sums of products of sums that its children make. */
typedef struct recipe {
    ql_arena *arena;
    ql_directions halves[2];
    ql_numbering products;      /* Pairs of those. */
    ql_matrix sums;             /* Over the products, or over the tuples if each has its own. */
    uint32_t *product_plus_one; /* In that case, of each tuple. */
} recipe;

static void add_product(recipe *r, uint64_t left, uint64_t right, ql_complex weight)
{
    ql_weight term = {ql_number(r->arena, &r->products, left << 32 | right), weight};
    QL_PUSH(r->arena, &r->sums.weights, term);
}

/* One product for each tuple. The tuples are below `tuple_count`. */
static recipe multiply_then_add(ql_arena *arena, const uint64_t *pairs, const ql_matrix *sums, size_t tuple_count)
{
    recipe r = {.arena = ql_arena_child(arena), .sums = *sums};
    r.product_plus_one = QL_NEW(r.arena, uint32_t, tuple_count);
    ql_numbering halves[2] = {0};
    QL_EACH (const ql_weight, term, &sums->weights) {
        uint32_t *known = &r.product_plus_one[term->key];
        if (!*known) {
            uint64_t left = ql_number(r.arena, &halves[0], pairs[term->key] >> 32);
            uint64_t right = ql_number(r.arena, &halves[1], (uint32_t)pairs[term->key]);
            QL_PUSH(r.arena, &r.products.keys, left << 32 | right);
            *known = (uint32_t)r.products.keys.count;
        }
    }
    for (int side = 0; side < 2; side++)
        QL_EACH (const uint64_t, tuple, &halves[side].keys) {
            QL_PUSH(r.arena, &r.halves[side].rows.weights, (ql_weight){*tuple, 1});
            ql_matrix_end_row(r.arena, &r.halves[side].rows);
        }
    return r;
}

/* Keys are pairs. Replaces each run with one upper half by one weight: (the direction of its lower halves, that
 * upper half). Done twice, this sums both halves. */
static void fold_runs(recipe *r, int lower_side, ql_weights *terms)
{
    ql_weights_tidy(r->arena, terms, 0);
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < terms->count; start = end) {
        uint64_t upper = terms->items[start].key >> 32;
        for (; end < terms->count && terms->items[end].key >> 32 == upper; end++)
            terms->items[end].key &= UINT32_MAX;
        ql_complex scale;
        ql_vector run = {terms->items + start, end - start};
        uint64_t direction = ql_direction(r->arena, &r->halves[lower_side], run, &scale);
        terms->items[kept++] = (ql_weight){direction << 32 | upper, scale};
    }
    terms->count = kept;
}

static uint64_t swapped_if(bool wanted, uint64_t pair)
{
    return wanted ? pair << 32 | pair >> 32 : pair;
}

/* At worst the children add up their sums just as they are asked. */
static double recipe_cost(const evaluator *e, uint32_t id, const recipe *r)
{
    double cost = (double)r->products.keys.count * ql_branch_products(e->tree, id) +
                  (double)r->sums.weights.count * ql_branch_elements(e->tree, id);
    for (int side = 0; side < 2; side++)
        cost += (double)(r->halves[side].rows.weights.count - r->halves[side].rows.ends.count) *
                ql_branch_elements(e->tree, e->tree->branches.items[id].child[side]);
    return cost;
}

/* It gives up once it costs `limit`. */
static recipe add_then_multiply(const evaluator *e, ql_arena *arena, uint32_t id, const ql_matrix *sums, int first_side,
                                double limit)
{
    const uint64_t *pairs = e->tuples[id];
    recipe r = {.arena = ql_arena_child(arena)};
    ql_weights terms = {0};
    for (size_t row = 0; row < sums->ends.count && (row % ROWS_BETWEEN_LOOKS || recipe_cost(e, id, &r) < limit);
         row++) {
        ql_vector sum = ql_matrix_row(sums, row);
        terms.count = 0;
        for (const ql_weight *term = sum.items; term < sum.items + sum.count; term++)
            QL_PUSH(r.arena, &terms, (ql_weight){swapped_if(first_side == 0, pairs[term->key]), term->value});
        fold_runs(&r, first_side, &terms);
        fold_runs(&r, !first_side, &terms);
        QL_EACH (const ql_weight, term, &terms) {
            uint64_t pair = swapped_if(first_side == 0, term->key);
            add_product(&r, pair >> 32, (uint32_t)pair, term->value);
        }
        ql_matrix_end_row(r.arena, &r.sums);
    }
    return r;
}

static size_t count_tuples(ql_arena *scratch, const ql_matrix *sums, size_t tuple_count)
{
    bool *seen = QL_NEW(scratch, bool, tuple_count);
    size_t count = 0;
    QL_EACH (const ql_weight, weight, &sums->weights) {
        count += !seen[weight->key];
        seen[weight->key] = true;
    }
    return count;
}

static recipe choose_recipe(const evaluator *e, ql_arena *scratch, uint32_t id, const ql_matrix *sums)
{
    size_t tuples = count_tuples(scratch, sums, e->tuple_counts[id]);
    double least = (double)tuples * ql_branch_products(e->tree, id) +
                   (double)sums->weights.count * ql_branch_elements(e->tree, id);
    recipe best = {0};
    for (int side = 0; side < 2 && tuples > MANY_TUPLES && sums->weights.count > sums->ends.count; side++) {
        recipe tried = add_then_multiply(e, scratch, id, sums, side, least);
        double cost = recipe_cost(e, id, &tried);
        ql_arena_destroy(cost < least ? best.arena : tried.arena);
        if (cost < least)
            least = cost, best = tried;
    }
    return best.arena ? best : multiply_then_add(scratch, e->tuples[id], sums, e->tuple_counts[id]);
}

static void evaluate(const evaluator *e, uint32_t id, const ql_matrix *sums, ql_use *out)
{
    const ql_branch *branch = &e->tree->branches.items[id];
    ql_arena *scratch = ql_arena_child(e->arena);
    if (branch->child[0] == QL_NONE || branch->is_block) {
        evaluate_directly(e, scratch, id, sums, out);
        ql_arena_destroy(scratch);
        return;
    }
    recipe r = choose_recipe(e, scratch, id, sums);
    ql_use *halves[2], *products = QL_NEW(scratch, ql_use, r.products.keys.count);
    for (int side = 0; side < 2; side++) {
        halves[side] = QL_NEW(scratch, ql_use, r.halves[side].rows.ends.count);
        evaluate(e, branch->child[side], &r.halves[side].rows, halves[side]);
    }
    ql_indexed left = indices_of(e, branch->child[0]), right = indices_of(e, branch->child[1]), own = indices_of(e, id);
    uint32_t pairing = ql_pairing_for(&e->graph->catalog->axes, &left, &right, &own);
    for (size_t i = 0; i < r.products.keys.count; i++) {
        uint64_t pair = r.products.keys.items[i];
        products[i] = ql_graph_product(e->graph, halves[0][pair >> 32], halves[1][(uint32_t)pair], pairing);
    }
    add_up(e, scratch, &r.sums, r.product_plus_one, products, out);
    ql_arena_destroy(scratch);
}

static bool next_slice(const evaluator *e)
{
    QL_EACH (const uint32_t, index, &e->tree->sliced) {
        if (++e->slice[*index] < e->tree->topology->length[*index])
            return true;
        e->slice[*index] = 0;
    }
    return false;
}

void ql_evaluate_family(ql_graph *graph, const ql_use *defined, const ql_family *family, const ql_tree *tree,
                        const ql_matrix *sums, ql_use *out)
{
    ql_arena *arena = ql_arena_child(graph->arena);
    evaluator e = {.graph = graph,
                   .defined = defined,
                   .family = family,
                   .tree = tree,
                   .arena = arena,
                   .tuples = QL_NEW(arena, const uint64_t *, tree->branches.count),
                   .tuple_counts = QL_NEW(arena, size_t, tree->branches.count),
                   .slice = QL_NEW(arena, int64_t, tree->topology->index_count)};
    uint32_t root = (uint32_t)tree->branches.count - 1;
    number_tuples(&e, root, arena); /* The root's numbers are the family's own. */
    evaluate(&e, root, sums, out);
    ql_use *slice = QL_NEW(arena, ql_use, tree->sliced.count ? sums->ends.count : 0);
    while (next_slice(&e)) {
        evaluate(&e, root, sums, slice);
        for (size_t row = 0; row < sums->ends.count; row++)
            out[row] = ql_graph_sum(graph, (ql_use[]){out[row], slice[row]}, 2);
    }
    ql_arena_destroy(arena);
}

/* Each pass finds the pairs of terms that recur, up to a factor, an order of the axes and conjugation, and gives the
 * most frequent a node of their own. Pairs of such nodes follow in the next pass, and the rebuild flattens them. */
#include "plan/factor/partial_sums.h"

#include "base/heap.h"

enum { FEWEST_USES = 2, MOST_PASSES = 6, LONGEST_SUM = 96, MOST_OCCURRENCES = 2000000 };

/* Over a graph with so many weights, the passes stop after one that saves less than this share of the additions. */
enum { MANY_WEIGHTS = 1000000 };
static const double FEW_ADDITIONS = 0.02;

typedef struct occurrence {
    uint32_t sum, weight[2]; /* Places among all sums' weights. */
    uint32_t previous;       /* Of the same pair, or QL_NONE. */
} occurrence;

/* Known by its hash alone. Two that are taken for one get a sum each, which the rebuild flattens again. */
typedef struct pair {
    uint64_t hash;
    uint32_t last, count;
} pair;

typedef struct pass {
    ql_arena *arena;
    ql_graph *graph;
    ql_edits edits;
    ql_index index;
    QL_VEC(pair) pairs;
    QL_VEC(occurrence) occurrences;
} pass;

static ql_use term_at(const pass *p, uint32_t weight)
{
    return ql_weight_use(p->graph->sums.rows.weights.items[weight]);
}

static void note_pair(pass *p, uint64_t hash, occurrence o)
{
    ql_probe probe = ql_index_probe(p->arena, &p->index, hash);
    uint32_t id = ql_index_next(&p->index, &probe);
    while (id != QL_NONE && p->pairs.items[id].hash != hash)
        id = ql_index_next(&p->index, &probe);
    if (id == QL_NONE) {
        ql_index_insert(&p->index, &probe, id = (uint32_t)p->pairs.count);
        QL_PUSH(p->arena, &p->pairs, (pair){hash, QL_NONE, 0});
    }
    o.previous = p->pairs.items[id].last;
    p->pairs.items[id].last = (uint32_t)p->occurrences.count;
    p->pairs.items[id].count++;
    QL_PUSH(p->arena, &p->occurrences, o);
}

/* The first of these terms with each of the others. All hashes come first, so that their cache misses overlap. */
static void note_partners(pass *p, uint32_t sum, const uint32_t *weights, uint32_t count)
{
    ql_use first = term_at(p, weights[0]);
    ql_use undo = {1, 0, ql_order_inverse(&p->graph->catalog->axes, first.order), first.conjugated};
    ql_weight seen[2] = {ql_use_weight(ql_use_within(p->graph, first, undo))};
    uint64_t hashes[LONGEST_SUM];
    for (uint32_t k = 1; k < count; k++) {
        seen[1] = ql_use_weight(ql_use_within(p->graph, term_at(p, weights[k]), undo));
        hashes[k] = ql_direction_hash((ql_vector){seen, 2});
        ql_index_prefetch(&p->index, hashes[k]);
    }
    for (uint32_t k = 1; k < count; k++)
        note_pair(p, hashes[k], (occurrence){sum, {weights[0], weights[k]}, QL_NONE});
}

static ql_vector terms_of_tensor(const ql_graph *graph, uint32_t node)
{
    bool is_sum = graph->nodes.items[node].kind == QL_SUM && ql_graph_form(graph, node)->rank;
    return is_sum ? ql_graph_terms(graph, node) : (ql_vector){0};
}

static void note_pairs(pass *p)
{
    const ql_graph *graph = p->graph;
    uint32_t *uses = QL_NEW(p->arena, uint32_t, graph->nodes.count);
    QL_EACH (const ql_weight, weight, &graph->sums.rows.weights)
        uses[ql_weight_use(*weight).node]++;
    for (uint32_t sum = 0; sum < graph->nodes.count && p->occurrences.count < MOST_OCCURRENCES; sum++) {
        ql_vector terms = terms_of_tensor(graph, sum);
        uint32_t common[LONGEST_SUM], count = 0;
        for (size_t i = 0; i < terms.count && count < LONGEST_SUM; i++)
            if (uses[ql_weight_use(terms.items[i]).node] >= FEWEST_USES)
                common[count++] = (uint32_t)(terms.items + i - graph->sums.rows.weights.items);
        for (uint32_t i = 0; i + 1 < count; i++)
            note_partners(p, sum, common + i, count - i);
    }
}

static bool is_free(const pass *p, const occurrence *o)
{
    return !p->edits.is_dropped[o->weight[0]] && !p->edits.is_dropped[o->weight[1]];
}

static uint32_t count_free(const pass *p, const pair *of)
{
    uint32_t count = 0;
    for (uint32_t at = of->last; at != QL_NONE; at = p->occurrences.items[at].previous)
        count += is_free(p, &p->occurrences.items[at]);
    return count;
}

static void extract(pass *p, const pair *of)
{
    for (uint32_t at = of->last; at != QL_NONE; at = p->occurrences.items[at].previous) {
        const occurrence *o = &p->occurrences.items[at];
        if (!is_free(p, o))
            continue;
        const ql_use terms[] = {term_at(p, o->weight[0]), term_at(p, o->weight[1])};
        ql_use sum = ql_graph_sum(p->graph, terms, 2);
        if (sum.node == o->sum)
            continue;
        p->edits.is_dropped[o->weight[0]] = p->edits.is_dropped[o->weight[1]] = true;
        QL_PUSH(p->arena, &p->edits.added[o->sum], sum);
    }
}

/* Of elements of tensors, in the whole job. */
static double count_additions(const ql_graph *graph)
{
    double additions = 0;
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        size_t terms = terms_of_tensor(graph, node).count;
        if (terms)
            additions += (double)terms * ql_form_elements(ql_graph_form(graph, node)) *
                         graph->catalog->runs[graph->nodes.items[node].dependence];
    }
    return additions;
}

static bool run_pass(ql_graph *graph, ql_outputs outputs)
{
    pass p = {.arena = ql_arena_child(graph->arena), .graph = graph};
    p.edits = ql_edits_begin(p.arena, graph);
    note_pairs(&p);
    ql_heap queue = {0};
    for (uint32_t id = 0; id < p.pairs.count; id++)
        if (p.pairs.items[id].count >= FEWEST_USES)
            ql_heap_push(p.arena, &queue, p.pairs.items[id].count, id);
    bool changed = queue.count > 0;
    while (queue.count) {
        uint32_t id = ql_heap_pop(&queue), count = count_free(&p, &p.pairs.items[id]);
        if (count == p.pairs.items[id].count)
            extract(&p, &p.pairs.items[id]);
        else if (count >= FEWEST_USES)
            ql_heap_push(p.arena, &queue, p.pairs.items[id].count = count, id);
    }
    if (changed)
        ql_rebuild(graph, outputs, &p.edits);
    else
        ql_arena_destroy(p.arena);
    return changed;
}

void ql_share_partial_sums(ql_graph *graph, ql_outputs outputs)
{
    for (int i = 0; i < MOST_PASSES; i++) {
        double before = count_additions(graph);
        if (!run_pass(graph, outputs) ||
            (graph->sums.rows.weights.count > MANY_WEIGHTS && count_additions(graph) > (1 - FEW_ADDITIONS) * before))
            return;
    }
}

#include "plan/conjugates/reversal.h"

#include "plan/algebra/sparse.h"
#include "plan/conjugates/rules.h"
#include "plan/families/components.h"

#include <string.h>

enum { MOST_VERTICES = 64 };

/* How one vertex is conjugated: all but which stored tensor it is. Compared as bytes. */
typedef struct vertex_rule {
    uint32_t kind; /* A constant's atom; otherwise its form and dependence. */
    uint32_t pattern, g5;
    uint8_t is_constant, conjugated, is_turned, unused;
} vertex_rule;

/* The conjugate of all loops that have the same rules, laid over its own topology. */
typedef struct reversal {
    ql_complex coefficient; /* 0 if it is not one part of a known family. */
    ql_component part;
    ql_signed_pattern *patterns; /* For each embedding and vertex. */
} reversal;

typedef struct reverser {
    ql_arena *arena, *scratch;
    ql_families *families;
    ql_catalog *catalog;
    const ql_conjugate_rule *rules;
    ql_quark_loops loops;
    ql_index index; /* Of the loops, by family and labels. */
    ql_small_tensor_cache cache;
    ql_interner asked;
    QL_VEC(reversal) reversals;
} reverser;

static bool has_rule(const reverser *r, uint32_t atom)
{
    return atom < r->catalog->diagrams->tensor_count && r->rules[atom].factor != 0;
}

/* A job may also write phi(-p) as phi(p)^H itself: then a matrix occurs both with and without conjugation. */
static bool has_facts(const reverser *r)
{
    uint8_t *ways = QL_NEW(r->scratch, uint8_t, r->catalog->atoms.count);
    for (uint32_t id = 0; id < r->catalog->labels.keys.count; id++) {
        ql_label label = ql_label_of(r->catalog, id);
        if (ql_is_placeholder(label.atom))
            continue;
        ways[label.atom] |= (uint8_t)(1 << label.conjugated);
        if (has_rule(r, label.atom) || (ways[label.atom] == 3 && ql_atom_form(r->catalog, label.atom)->rank == 2))
            return true;
    }
    return false;
}

/* Nothing undoes the conjugation of a line between two times, so a loop must have as many of each direction. */
static bool can_be_reversed(const ql_topology *topology)
{
    int64_t votes = 0;
    for (size_t v = 0; v < topology->vertex_count; v++)
        if (topology->vertices[v].type->dependence == QL_ON_PAIR)
            votes += ql_conjugation_vote(topology->vertices[v].type);
    for (size_t index = 0; index < topology->index_count; index++)
        if (topology->open[index] >= 0)
            return false;
    return !votes && topology->vertex_count > 1 && topology->vertex_count <= MOST_VERTICES;
}

static const uint32_t *labels_of(const reverser *r, const ql_quark_loop *loop)
{
    return ql_family_tuple(&r->families->all.items[loop->family], loop->tuple);
}

static uint32_t find_loop(reverser *r, uint32_t family, const uint32_t *labels, ql_probe *probe)
{
    size_t bytes = r->families->all.items[family].topology->vertex_count * sizeof *labels;
    *probe = ql_index_probe(r->scratch, &r->index, ql_hash_step(ql_hash_bytes(labels, bytes), family));
    uint32_t id;
    while ((id = ql_index_next(&r->index, probe)) != QL_NONE)
        if (r->loops.all.items[id].family == family && !memcmp(labels_of(r, &r->loops.all.items[id]), labels, bytes))
            break;
    return id;
}

static void note_target(uint32_t *targets, uint32_t tuple, uint32_t target)
{
    if (targets)
        targets[tuple] = QL_MIN(targets[tuple], target);
}

/* Leaves in `ids` the first target of each tuple. */
static void find_first_targets(const reverser *r)
{
    for (size_t id = 0; id < r->families->all.count; id++)
        QL_EACH (const ql_row, row, &r->families->all.items[id].rows) {
            size_t count;
            const ql_context *context = ql_context_of(r->families, row->context, &count);
            note_target(r->loops.ids[id], row->tuple, context->target);
            for (const ql_component_use *part = context->others; part < context->others + count; part++)
                note_target(r->loops.ids[part->family], part->tuple, context->target);
        }
}

static void list_loops(reverser *r)
{
    const ql_family *all = r->families->all.items;
    for (size_t id = 0; id < r->families->all.count; id++)
        if (can_be_reversed(all[id].topology))
            r->loops.ids[id] =
                memset(QL_NEW(r->arena, uint32_t, all[id].tuple_count), 0xff, all[id].tuple_count * sizeof(uint32_t));
    find_first_targets(r);
    for (uint32_t id = 0; id < r->families->all.count; id++)
        for (uint32_t tuple = 0, *ids = r->loops.ids[id]; ids && tuple < all[id].tuple_count; tuple++) {
            if (ids[tuple] == QL_NONE)
                continue;
            const ql_quark_loop loop = {.family = id, .tuple = tuple, .target = ids[tuple], .reverse = QL_NONE};
            ql_probe probe;
            ids[tuple] = (uint32_t)r->loops.all.count;
            if (find_loop(r, id, labels_of(r, &loop), &probe) == QL_NONE)
                ql_index_insert(&r->index, &probe, ids[tuple]);
            QL_PUSH(r->arena, &r->loops.all, loop);
        }
}

/* Sets *atom to the tensor that the conjugate has there, and multiplies *factor by what that costs. */
static vertex_rule conjugate_vertex(const reverser *r, const ql_vertex_type *type, uint32_t id, uint32_t *atom,
                                    ql_complex *factor)
{
    ql_label label = ql_label_of(r->catalog, id);
    vertex_rule how = {.pattern = label.pattern, .g5 = QL_NONE, .conjugated = !label.conjugated};
    *atom = label.atom;
    if (has_rule(r, label.atom) && (r->rules[label.atom].g5 == QL_NONE || !type->sliced)) {
        const ql_conjugate_rule *rule = &r->rules[label.atom];
        *atom = rule->partner;
        *factor *= ql_conjugate_if(label.conjugated, rule->factor);
        how.g5 = rule->g5;
        how.conjugated = rule->conjugated != label.conjugated;
        how.is_turned = !rule->transposed;
    }
    const ql_atom *used = &r->catalog->atoms.items[*atom];
    how.is_constant = used->values != NULL;
    how.kind = how.is_constant ? *atom : used->form * (QL_ON_PAIR + 1) + used->dependence;
    return how;
}

static void swap_joints(ql_joint *joints)
{
    ql_joint first = joints[0];
    joints[0] = joints[1];
    joints[1] = first;
}

/* Adds the vertex, and for a line the g5 at each of its ends. */
static void add_conjugate(const reverser *r, const ql_topology_vertex *place, const vertex_rule *how, ql_vertex vertex,
                          ql_reduced_network *network)
{
    const ql_joint *pattern = ql_pattern_of(r->catalog, how->pattern);
    int rank = (int)ql_atom_form(r->catalog, vertex.atom)->rank;
    for (int axis = 0; axis < rank; axis++)
        vertex.joints[axis] = pattern[axis] < 0 ? pattern[axis] : (ql_joint)place->index[pattern[axis]];
    if (how->g5 != QL_NONE) {
        ql_joint c = (ql_joint)network->index_count++, d = (ql_joint)network->index_count++;
        QL_PUSH(r->scratch, &network->vertices, (ql_vertex){how->g5, QL_NONE, !how->conjugated, {vertex.joints[0], c}});
        QL_PUSH(r->scratch, &network->vertices, (ql_vertex){how->g5, QL_NONE, !how->conjugated, {d, vertex.joints[1]}});
        vertex.joints[0] = d;
        vertex.joints[1] = c;
    }
    if (how->is_turned)
        swap_joints(vertex.joints + rank - 2);
    QL_PUSH(r->scratch, &network->vertices, vertex);
}

/* Each vertex that is not a constant gets the slot of its own number. */
static reversal make_reversal(reverser *r, const ql_topology *topology, const vertex_rule *how, const uint32_t *atoms)
{
    ql_reduced_network network = {.coefficient = 1, .index_count = topology->index_count};
    for (uint32_t v = 0; v < topology->vertex_count; v++) {
        const ql_vertex vertex = {
            .atom = atoms[v], .slot = how[v].is_constant ? QL_NONE : v, .conjugated = how[v].conjugated};
        add_conjugate(r, &topology->vertices[v], &how[v], vertex, &network);
    }
    ql_components parts;
    if (!ql_reduce_again(r->catalog, r->scratch, &r->cache, &network) || network.coefficient == 0 ||
        network.choices.count ||
        !ql_find_components(r->catalog, &r->families->topologies, r->scratch, &network, &parts) || parts.count != 1 ||
        parts.items[0].embeddings.topology >= r->families->all.count)
        return (reversal){0};
    const ql_component *part = &parts.items[0];
    size_t count = part->embeddings.count * part->vertex_count;
    ql_signed_pattern *patterns = QL_NEW(r->scratch, ql_signed_pattern, count);
    for (size_t at = 0; at < count; at++) {
        const ql_vertex *vertex = &part->vertices[part->embeddings.origins[at].vertex];
        uint32_t form = r->catalog->atoms.items[vertex->atom].form;
        uint32_t own = ql_pattern_id(r->catalog, vertex->joints, (int)ql_atom_form(r->catalog, vertex->atom)->rank);
        patterns[at] = ql_pattern_rewire(r->catalog, own, part->embeddings.origins[at].order, form);
    }
    return (reversal){network.coefficient, *part, patterns};
}

/* The loop that has the labels of this embedding, or QL_NONE. */
static uint32_t find_embedded(reverser *r, const reversal *way, size_t embedding, const uint32_t *atoms, int *sign)
{
    const ql_component *part = &way->part;
    uint32_t labels[3 * MOST_VERTICES];
    *sign = 1;
    for (size_t v = 0, at = embedding * part->vertex_count; v < part->vertex_count; v++, at++) {
        const ql_vertex *vertex = &part->vertices[part->embeddings.origins[at].vertex];
        uint32_t atom = vertex->slot == QL_NONE ? vertex->atom : atoms[vertex->slot];
        labels[v] = ql_label_id(r->catalog, (ql_label){atom, way->patterns[at].pattern, vertex->conjugated});
        *sign *= way->patterns[at].sign;
    }
    ql_probe probe;
    return *sign ? find_loop(r, part->embeddings.topology, labels, &probe) : QL_NONE;
}

static void find_reverse(reverser *r, ql_quark_loop *loop)
{
    const ql_topology *topology = r->families->all.items[loop->family].topology;
    const uint32_t *labels = labels_of(r, loop);
    vertex_rule how[MOST_VERTICES + 1];
    uint32_t atoms[MOST_VERTICES];
    ql_complex factor = 1;
    for (size_t v = 0; v < topology->vertex_count; v++)
        how[v] = conjugate_vertex(r, topology->vertices[v].type, labels[v], &atoms[v], &factor);
    how[topology->vertex_count] = (vertex_rule){.kind = loop->family};
    uint32_t id = ql_intern(r->scratch, &r->asked, how, (topology->vertex_count + 1) * sizeof *how);
    if (id == r->reversals.count) {
        const reversal made = make_reversal(r, topology, how, atoms);
        QL_PUSH(r->scratch, &r->reversals, made);
    }
    const reversal *way = &r->reversals.items[id];
    int sign = 0;
    for (size_t e = 0; e < way->part.embeddings.count && loop->reverse == QL_NONE; e++)
        loop->reverse = find_embedded(r, way, e, atoms, &sign);
    loop->factor = conj(sign * factor * way->coefficient);
    loop->conjugated = !way->part.conjugated;
    if (!isnormal(ql_magnitude(loop->factor)))
        loop->reverse = QL_NONE;
}

ql_quark_loops ql_find_reversed_loops(ql_arena *arena, ql_families *families)
{
    reverser r = {.arena = arena, .scratch = ql_arena_child(arena), .families = families, .catalog = families->catalog};
    r.cache.arena = r.scratch;
    r.rules = ql_conjugate_rules(r.scratch, r.catalog);
    r.loops.ids = QL_NEW(arena, uint32_t *, families->all.count);
    if (has_facts(&r))
        list_loops(&r);
    QL_EACH (ql_quark_loop, loop, &r.loops.all)
        find_reverse(&r, loop);
    ql_arena_destroy(r.scratch);
    return r.loops;
}

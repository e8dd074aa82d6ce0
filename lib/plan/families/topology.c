/* The canonical form of a topology is the walk over it with the least code. A walk starts anywhere, numbers indices as
 * it meets them, and always goes on along the lowest index that leads to a new vertex. Only a shared index or
 * interchangeable ports leave it a choice, so the search is small. */
#include "plan/families/topology.h"

#include <string.h>

enum { MOST_SHUFFLES = 48, MOST_EMBEDDINGS = 256, MOST_STEPS = 20000 };

static void list_shuffles(ql_topologies *topologies, const ql_vertex_type *type, uint8_t *to, int port, ql_ids *found)
{
    if (port == type->port_count) {
        QL_PUSH(topologies->arena, found, ql_order_id(topologies->axes, to, port));
        return;
    }
    for (uint8_t place = 0; place < type->port_count && found->count < MOST_SHUFFLES; place++) {
        if (type->port_class[place] != type->port_class[port] || memchr(to, place, (size_t)port))
            continue;
        to[port] = place;
        list_shuffles(topologies, type, to, port + 1, found);
    }
}

void ql_topologies_set_type(ql_topologies *topologies, const ql_vertex_type *type, ql_topology_vertex *vertex)
{
    vertex->type_id = ql_intern(topologies->arena, &topologies->types, type, sizeof *type);
    vertex->type = topologies->types.strings.items[vertex->type_id].bytes;
    if (vertex->type_id < topologies->shuffles.count)
        return;
    ql_ids found = {0};
    uint8_t to[QL_MAX_RANK] = {0};
    list_shuffles(topologies, type, to, 0, &found);
    QL_PUSH(topologies->arena, &topologies->shuffles, found);
}

typedef struct walk {
    ql_topologies *topologies;
    ql_arena *arena;
    const ql_topology *topology;
    ql_ids *holders;  /* The vertices on each index. */
    uint32_t *number; /* Of each index, or QL_NONE. */
    uint32_t *met;    /* The indices, by number. */
    uint32_t met_count;
    bool *visited;
    ql_origin *path;
    uint32_t *least; /* The least code so far, which may be only a beginning. */
    size_t least_length, steps;
    QL_VEC(ql_origin) found; /* The whole walks with that code. */
} walk;

/* A port's code holds its index's number and, in the low bits, which open index it is. */
enum { OPEN_CODES = 32 };

static size_t encode(walk *w, const ql_topology_vertex *vertex, uint32_t order, uint32_t *code)
{
    const uint8_t *to = ql_order_of(w->topologies->axes, order);
    int ports = vertex->type->port_count;
    uint32_t index[QL_MAX_RANK] = {0};
    for (int port = 0; port < ports; port++)
        index[to[port]] = vertex->index[port];
    code[0] = vertex->type_id;
    for (int port = 0; port < ports; port++) {
        if (w->number[index[port]] == QL_NONE) {
            w->met[w->met_count] = index[port];
            w->number[index[port]] = w->met_count++;
        }
        code[1 + port] = w->number[index[port]] * OPEN_CODES + (uint32_t)(w->topology->open[index[port]] + 1);
    }
    return 1 + (size_t)ports;
}

/* Whether the code is still the least with this small tensor at `at`. A new least code discards the walks found so far.
 */
static bool stays_least(walk *w, size_t at, const uint32_t *small_tensor, size_t length)
{
    size_t same = 0;
    while (same < length && at + same < w->least_length && small_tensor[same] == w->least[at + same])
        same++;
    if (same == length)
        return true;
    if (at + same < w->least_length && small_tensor[same] > w->least[at + same])
        return false;
    memcpy(w->least + at, small_tensor, length * sizeof *small_tensor);
    w->least_length = at + length;
    w->found.count = 0;
    return true;
}

static bool has_enough(const walk *w)
{
    return w->found.count && w->steps > MOST_STEPS;
}

static void extend(walk *w, size_t depth, size_t at, uint32_t cursor);

static void visit(walk *w, uint32_t v, size_t depth, size_t at, uint32_t cursor)
{
    const ql_topology_vertex *vertex = &w->topology->vertices[v];
    const ql_ids *shuffles = &w->topologies->shuffles.items[vertex->type_id];
    w->visited[v] = true;
    for (size_t s = 0; s < shuffles->count && !has_enough(w); s++, w->steps++) {
        uint32_t small_tensor[1 + QL_MAX_RANK], met_before = w->met_count;
        size_t length = encode(w, vertex, shuffles->items[s], small_tensor);
        w->path[depth] = (ql_origin){v, shuffles->items[s]};
        if (stays_least(w, at, small_tensor, length))
            extend(w, depth + 1, at + length, cursor);
        while (w->met_count > met_before)
            w->number[w->met[--w->met_count]] = QL_NONE;
    }
    w->visited[v] = false;
}

static void extend(walk *w, size_t depth, size_t at, uint32_t cursor)
{
    size_t count = w->topology->vertex_count;
    if (depth == count) {
        for (size_t v = 0; v < count && w->found.count < MOST_EMBEDDINGS * count; v++)
            QL_PUSH(w->arena, &w->found, w->path[v]);
        return;
    }
    for (bool moved = false; !moved; cursor++)
        QL_EACH (const uint32_t, v, &w->holders[w->met[cursor]])
            if (!w->visited[*v]) {
                visit(w, *v, depth, at, cursor);
                moved = true;
            }
}

static const ql_topology *decode(ql_topologies *topologies, const ql_topology *like, const uint32_t *code)
{
    ql_topology_vertex *vertices = QL_NEW(topologies->arena, ql_topology_vertex, like->vertex_count);
    int64_t *length = QL_NEW(topologies->arena, int64_t, like->index_count);
    int8_t *open = QL_NEW(topologies->arena, int8_t, like->index_count);
    for (ql_topology_vertex *vertex = vertices; vertex < vertices + like->vertex_count; vertex++) {
        vertex->type_id = *code++;
        vertex->type = topologies->types.strings.items[vertex->type_id].bytes;
        for (int port = 0; port < vertex->type->port_count; port++, code++) {
            uint32_t index = vertex->index[port] = *code / OPEN_CODES;
            length[index] = vertex->type->length[port];
            open[index] = (int8_t)((int)(*code % OPEN_CODES) - 1);
        }
    }
    const ql_topology topology = {like->vertex_count, like->index_count, vertices, length, open};
    return QL_COPY(topologies->arena, &topology, 1);
}

static ql_embeddings search(ql_topologies *topologies, ql_arena *scratch, const ql_topology *topology,
                            size_t code_length)
{
    walk w = {.topologies = topologies,
              .arena = scratch,
              .topology = topology,
              .holders = QL_NEW(scratch, ql_ids, topology->index_count),
              .number = QL_NEW(scratch, uint32_t, topology->index_count),
              .met = QL_NEW(scratch, uint32_t, topology->index_count),
              .visited = QL_NEW(scratch, bool, topology->vertex_count),
              .path = QL_NEW(scratch, ql_origin, topology->vertex_count),
              .least = QL_NEW(scratch, uint32_t, code_length)};
    memset(w.number, 0xff, topology->index_count * sizeof *w.number);
    uint32_t first_type = QL_NONE;
    for (uint32_t v = 0; v < topology->vertex_count; v++) {
        first_type = QL_MIN(first_type, topology->vertices[v].type_id);
        for (int port = 0; port < topology->vertices[v].type->port_count; port++)
            QL_PUSH(scratch, &w.holders[topology->vertices[v].index[port]], v);
    }
    for (uint32_t v = 0; v < topology->vertex_count; v++)
        if (topology->vertices[v].type_id == first_type)
            visit(&w, v, 0, 0, 0);
    uint32_t id = ql_intern(topologies->arena, &topologies->codes, w.least, code_length * sizeof *w.least);
    if (id == topologies->canonical.count)
        QL_PUSH(topologies->arena, &topologies->canonical, decode(topologies, topology, w.least));
    return (ql_embeddings){id, w.found.count / QL_MAX(topology->vertex_count, 1),
                           QL_COPY(topologies->arena, w.found.items, w.found.count)};
}

ql_embeddings ql_topologies_embed(ql_topologies *topologies, ql_arena *scratch, const ql_topology *topology)
{
    uint32_t *spelling = QL_NEW(scratch, uint32_t, topology->vertex_count * (1 + QL_MAX_RANK));
    size_t length = 0;
    for (const ql_topology_vertex *vertex = topology->vertices; vertex < topology->vertices + topology->vertex_count;
         vertex++) {
        spelling[length++] = vertex->type_id;
        for (int port = 0; port < vertex->type->port_count; port++)
            spelling[length++] = vertex->index[port] * OPEN_CODES + (uint32_t)(topology->open[vertex->index[port]] + 1);
    }
    uint32_t id = ql_intern(topologies->arena, &topologies->spellings, spelling, length * sizeof *spelling);
    if (id == topologies->known.count) {
        ql_embeddings found = search(topologies, scratch, topology, length);
        QL_PUSH(topologies->arena, &topologies->known, found);
    }
    return topologies->known.items[id];
}

#include "plan/families/families.h"

#include "plan/algebra/sparse.h"
#include "plan/families/automorphisms.h"

#include <string.h>

enum { MOST_DIAGRAMS = 60000000 }; /* After merging. Beyond that a host is out of memory or its user of patience. */

/* Diagrams wait to be filed, so that the cache misses of their look-ups overlap. */
enum { MOST_WAITING = 32 };

/* A part of the network in hand, and what it is in each waiting diagram. */
typedef struct strand {
    ql_automorphisms automorphisms;
    ql_family *family;
    uint32_t *labels;
    uint32_t hashes[MOST_WAITING], tuples[MOST_WAITING];
} strand;

typedef struct filing {
    ql_families *families;
    ql_arena *scratch;
    const ql_batch *batch;
    ql_small_tensor_cache cache;
    ql_reduced_network reduced;
    int64_t *components; /* Of the chosen indices. */
    strand *parts;
    size_t part_count, waiting;
    ql_complex coefficients[MOST_WAITING];
    uint32_t targets[MOST_WAITING];
    ql_context *context; /* With room for every part. */
} filing;

void ql_families_init(ql_families *families, ql_arena *arena, ql_catalog *catalog)
{
    *families =
        (ql_families){.arena = arena, .catalog = catalog, .topologies = {.arena = arena, .axes = &catalog->axes}};
}

static void adopt_new_topologies(ql_families *families, uint32_t target)
{
    while (families->all.count < families->topologies.canonical.count) {
        const ql_topology *topology = families->topologies.canonical.items[families->all.count];
        const uint32_t *precedence = ql_topology_precedence(families->arena, topology);
        QL_PUSH(families->arena, &families->all,
                (ql_family){.topology = topology, .precedence = precedence, .target = target});
    }
}

static uint32_t intern_tuple(ql_arena *arena, ql_family *family, const uint32_t *labels, uint32_t hash)
{
    size_t count = family->topology->vertex_count, bytes = count * sizeof *labels;
    ql_probe probe = ql_index_probe(arena, &family->tuple_index, hash);
    for (uint32_t id; (id = ql_index_next(&family->tuple_index, &probe)) != QL_NONE;)
        if (!memcmp(ql_family_tuple(family, id), labels, bytes))
            return id;
    QL_RESERVE(arena, &family->labels, family->labels.count + count);
    memcpy(family->labels.items + family->labels.count, labels, bytes);
    family->labels.count += count;
    ql_index_insert(&family->tuple_index, &probe, (uint32_t)family->tuple_count);
    return (uint32_t)family->tuple_count++;
}

/* A total order, with the parts that are likely to be most expensive last. */
static bool comes_before(const ql_families *families, ql_component_use a, ql_component_use b)
{
    size_t size_a = families->all.items[a.family].topology->index_count;
    size_t size_b = families->all.items[b.family].topology->index_count;
    if (size_a != size_b)
        return size_a < size_b;
    if (a.family != b.family)
        return a.family < b.family;
    return a.tuple != b.tuple ? a.tuple < b.tuple : a.conjugated < b.conjugated;
}

/* The row that equals this one, or else the place at the end that it is to take. Most tuples have one row, which
 * needs no hashing. */
static uint32_t place_row(ql_arena *arena, ql_family *family, const ql_row *row)
{
    uint32_t end = (uint32_t)family->rows.count;
    while (family->first_rows.count <= row->tuple)
        QL_PUSH(arena, &family->first_rows, QL_NONE);
    uint32_t *first = &family->first_rows.items[row->tuple];
    if (*first == QL_NONE)
        return *first = end;
    if (family->rows.items[*first].context == row->context)
        return *first;
    ql_probe probe = ql_index_probe(arena, &family->row_index, ql_hash_step(row->tuple, row->context));
    for (uint32_t id; (id = ql_index_next(&family->row_index, &probe)) != QL_NONE;)
        if (family->rows.items[id].tuple == row->tuple && family->rows.items[id].context == row->context)
            return id;
    ql_index_insert(&family->row_index, &probe, end);
    return end;
}

static void add_row(ql_families *families, ql_family *family, ql_row row)
{
    uint32_t id = place_row(families->arena, family, &row);
    if (id < family->rows.count) {
        family->rows.items[id].coefficient += row.coefficient;
        family->rows.items[id].terms += row.terms;
        return;
    }
    QL_PUSH(families->arena, &family->rows, row);
    families->diagram_count++;
}

static void file_diagram(const filing *f, size_t turn)
{
    ql_families *families = f->families;
    ql_component_use *sorted = f->context->others;
    for (size_t p = 0; p < f->part_count; p++) {
        const ql_component *part = f->parts[p].automorphisms.part;
        ql_component_use name = {part->embeddings.topology, f->parts[p].tuples[turn], part->conjugated};
        size_t at = p;
        for (; at > 0 && comes_before(families, name, sorted[at - 1]); at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = name;
    }
    size_t others = f->part_count ? f->part_count - 1 : 0;
    ql_component_use dearest = f->part_count ? sorted[others] : (ql_component_use){0};
    f->context->target = f->targets[turn];
    f->context->conjugated = dearest.conjugated;
    size_t bytes = sizeof *f->context + others * sizeof *sorted;
    ql_row row = {ql_conjugate_if(dearest.conjugated, f->coefficients[turn]), ql_magnitude(f->coefficients[turn]),
                  dearest.tuple, ql_intern(families->arena, &families->contexts, f->context, bytes)};
    add_row(families, f->part_count ? &families->all.items[dearest.family] : &families->numbers, row);
}

static uint32_t *labels_of(const strand *part, size_t turn)
{
    return part->labels + turn * part->family->topology->vertex_count;
}

static void file_waiting(filing *f)
{
    for (strand *part = f->parts; part < f->parts + f->part_count; part++)
        for (size_t turn = 0; turn < f->waiting; turn++) {
            ql_family *family = part->family;
            uint32_t tuple = intern_tuple(f->families->arena, family, labels_of(part, turn), part->hashes[turn]);
            if (tuple < family->first_rows.count && family->first_rows.items[tuple] != QL_NONE)
                __builtin_prefetch(&family->rows.items[family->first_rows.items[tuple]]);
            part->tuples[turn] = tuple;
        }
    for (size_t turn = 0; turn < f->waiting; turn++)
        file_diagram(f, turn);
    f->waiting = 0;
}

static void add_diagram(filing *f, const ql_instance *instance, ql_complex coefficient)
{
    for (strand *part = f->parts; part < f->parts + f->part_count; part++) {
        uint32_t *labels = labels_of(part, f->waiting);
        int sign = ql_automorphisms_label(&part->automorphisms, instance, labels);
        if (!sign)
            return;
        coefficient *= sign;
        part->hashes[f->waiting] =
            (uint32_t)ql_hash_bytes(labels, part->family->topology->vertex_count * sizeof *labels);
        ql_index_prefetch(&part->family->tuple_index, part->hashes[f->waiting]);
    }
    f->coefficients[f->waiting] = coefficient;
    f->targets[f->waiting] = instance->target;
    if (++f->waiting == MOST_WAITING)
        file_waiting(f);
}

static bool is_needed(const ql_catalog *catalog, const ql_instance *instance)
{
    uint32_t tensor = catalog->diagrams->targets[instance->target].tensor;
    return tensor == QL_NONE || !catalog->atoms.items[tensor].values;
}

/* Makes every combination of the choices from `next` on, and files each with every instance. */
static void file_choices(filing *f, size_t next, ql_complex coefficient)
{
    if (f->families->diagram_count > MOST_DIAGRAMS)
        return;
    if (next < f->reduced.choices.count) {
        const ql_choice *choice = &f->reduced.choices.items[next];
        for (size_t entry = 0; entry < choice->count; entry++) {
            for (int k = 0; k < choice->rank; k++)
                f->components[choice->index[k]] = choice->components[entry * (size_t)choice->rank + (size_t)k];
            file_choices(f, next + 1, coefficient * choice->weights[entry]);
        }
        return;
    }
    for (size_t p = 0; p < f->part_count; p++)
        ql_automorphisms_choose(&f->parts[p].automorphisms, f->components);
    for (const ql_instance *i = f->batch->instances; i < f->batch->instances + f->batch->instance_count; i++)
        if (is_needed(f->families->catalog, i))
            add_diagram(f, i, coefficient * i->coefficient);
}

static void take_parts(filing *f, const ql_components *parts)
{
    f->part_count = parts->count;
    f->parts = QL_NEW(f->scratch, strand, parts->count);
    for (size_t p = 0; p < parts->count; p++) {
        const ql_component *part = &parts->items[p];
        ql_family *family = f->parts[p].family = &f->families->all.items[part->embeddings.topology];
        f->parts[p].automorphisms = ql_automorphisms_create(f->scratch, f->families->catalog, part, family->precedence);
        f->parts[p].labels = QL_NEW(f->scratch, uint32_t, MOST_WAITING * part->vertex_count);
    }
    f->components = QL_NEW(f->scratch, int64_t, f->reduced.index_count);
    f->context = ql_arena_alloc(f->scratch, 1, sizeof *f->context + parts->count * sizeof(ql_component_use));
}

static ql_status file_network(filing *f, const ql_network *network, ql_error *err)
{
    ql_families *families = f->families;
    uint32_t target_id = f->batch->instances[0].target;
    const ql_target *target = &families->catalog->diagrams->targets[target_id];
    if (!ql_reduce_network(families->catalog, f->scratch, &f->cache, f->batch, network, &f->reduced))
        return ql_fail_at(err, target->place,
                          "`%s` sums an index within one tensor, and its length passes the limit of %d", target->name,
                          QL_LONGEST_LOOSE_INDEX);
    if (f->reduced.coefficient == 0)
        return QL_OK;
    ql_components parts;
    if (!ql_find_components(families->catalog, &families->topologies, f->scratch, &f->reduced, &parts))
        return ql_fail_at(err, target->place,
                          "`%s` has a product of more than %d connected tensors, which is the limit", target->name,
                          QL_MOST_VERTICES);
    adopt_new_topologies(families, target_id);
    take_parts(f, &parts);
    file_choices(f, 0, f->reduced.coefficient);
    file_waiting(f);
    if (families->diagram_count > MOST_DIAGRAMS)
        return ql_fail_at(err, target->place,
                          "with `%s` the job passes the limit of %d diagrams, counting their spin components",
                          target->name, MOST_DIAGRAMS);
    return QL_OK;
}

ql_status ql_families_add(ql_families *families, const ql_batch *batch, ql_error *err)
{
    ql_arena *arena = ql_arena_child(families->arena);
    filing f = {.families = families, .scratch = ql_arena_child(arena), .batch = batch, .cache = {.arena = arena}};
    for (size_t n = 0; n < batch->network_count; n++) {
        QL_TRY(file_network(&f, &batch->networks[n], err));
        ql_arena_reset(f.scratch);
    }
    ql_arena_destroy(arena);
    return QL_OK;
}

static void drop_cancelled(ql_families *families, ql_family *family)
{
    size_t kept = 0;
    QL_EACH (const ql_row, row, &family->rows)
        if (!ql_cancels(row->coefficient, row->terms))
            family->rows.items[kept++] = *row;
    families->diagram_count -= (int64_t)(family->rows.count - kept);
    family->rows.count = kept;
    ql_index_release(&family->tuple_index);
    ql_index_release(&family->row_index);
}

static uint64_t hash_part(ql_component_use part)
{
    return ql_hash_step(2 * (uint64_t)part.family + part.conjugated, part.tuple);
}

static void list_cofactors(ql_families *families, uint32_t family, const ql_row *row)
{
    size_t count;
    const ql_context *context = ql_context_of(families, row->context, &count);
    uint64_t whole = ql_mix(context->target) + hash_part((ql_component_use){family, row->tuple, context->conjugated});
    for (size_t p = 0; p < count; p++)
        whole += hash_part(context->others[p]);
    for (const ql_component_use *part = context->others; part < context->others + count; part++) {
        ql_family *host = &families->all.items[part->family];
        /* A lone tensor needs no tree, so one mention of each is enough. Every diagram may have a sign. */
        if (host->topology->vertex_count == 1 && host->cofactors.count && host->cofactors.items[0].tuple == part->tuple)
            continue;
        ql_row cofactor = {row->coefficient, row->terms, part->tuple, (uint32_t)ql_mix(whole - hash_part(*part))};
        QL_PUSH(families->arena, &host->cofactors, cofactor);
    }
}

void ql_families_close(ql_families *families)
{
    drop_cancelled(families, &families->numbers);
    for (uint32_t id = 0; id < families->all.count; id++) {
        ql_family *family = &families->all.items[id];
        drop_cancelled(families, family);
        QL_EACH (const ql_row, row, &family->rows)
            list_cofactors(families, id, row);
    }
}

#include "plan/families/families.h"

#include "base/text.h"
#include "plan/algebra/sparse.h"
#include "plan/families/automorphisms.h"

#include <string.h>

void ql_families_init(ql_families *families, ql_arena *arena, ql_catalog *catalog)
{
    *families =
        (ql_families){.arena = arena, .catalog = catalog, .topologies = {.arena = arena, .axes = &catalog->axes}};
}

const ql_family *ql_family_of(ql_families *families, uint32_t topology_id, uint32_t target)
{
    while (families->all.count < families->topologies.canonical.count) {
        const ql_topology *topology = families->topologies.canonical.items[families->all.count];
        const uint32_t *precedence = ql_topology_precedence(families->arena, topology);
        QL_PUSH(families->arena, &families->all,
                (ql_family){.topology = topology, .precedence = precedence, .target = target});
    }
    return &families->all.items[topology_id];
}

uint32_t ql_family_tuple_id(ql_families *families, uint32_t family_id, const uint32_t *labels, uint32_t hash)
{
    ql_arena *arena = families->arena;
    ql_family *family = &families->all.items[family_id];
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
        QL_PUSH(arena, &family->first_rows, 0);
    uint32_t *first_plus_one = &family->first_rows.items[row->tuple];
    if (*first_plus_one <= family->latest_start) {
        *first_plus_one = end + 1;
        return end;
    }
    if (family->rows.items[*first_plus_one - 1].context == row->context)
        return *first_plus_one - 1;
    ql_probe probe = ql_index_probe(arena, &family->row_index, ql_hash_step(row->tuple, row->context));
    for (uint32_t id; (id = ql_index_next(&family->row_index, &probe)) != QL_NONE;)
        if (family->rows.items[id].tuple == row->tuple && family->rows.items[id].context == row->context)
            return id;
    ql_index_insert(&family->row_index, &probe, end);
    return end;
}

static void add_row(ql_families *families, ql_family *family, uint32_t target, ql_row row)
{
    if (target != family->latest_target) {
        family->latest_target = target;
        family->latest_start = (uint32_t)family->rows.count;
        ql_index_release(&family->row_index);
    }
    uint32_t id = place_row(families->arena, family, &row);
    if (id < family->rows.count) {
        family->rows.items[id].coefficient += row.coefficient;
        family->rows.items[id].terms += row.terms;
        return;
    }
    QL_PUSH(families->arena, &family->rows, row);
    families->diagram_count++;
}

void ql_families_add(ql_families *families, uint32_t target, ql_component_use *parts, size_t count,
                     ql_complex coefficient, double terms)
{
    for (size_t p = 1; p < count; p++) {
        ql_component_use moving = parts[p];
        size_t at = p;
        for (; at > 0 && comes_before(families, moving, parts[at - 1]); at--)
            parts[at] = parts[at - 1];
        parts[at] = moving;
    }
    size_t others = count ? count - 1 : 0, bytes = sizeof(ql_context) + others * sizeof *parts;
    ql_component_use dearest = count ? parts[others] : (ql_component_use){0};
    ql_context *context = (ql_context *)QL_RESERVE(families->arena, &families->context_words, bytes / sizeof(uint32_t));
    *context = (ql_context){target, dearest.conjugated};
    for (size_t p = 0; p < others; p++)
        context->others[p] = parts[p];
    ql_row row = {ql_conjugate_if(dearest.conjugated, coefficient), terms, dearest.tuple,
                  ql_intern(families->arena, &families->contexts, context, bytes)};
    add_row(families, count ? &families->all.items[dearest.family] : &families->numbers, target, row);
}

ql_status ql_too_many_diagrams(const ql_target *target, ql_error *err)
{
    return ql_fail_at(err, target->place,
                      "with `%s` the job passes the limit of %s diagrams, counting their spin components", target->name,
                      ql_count_text(QL_MOST_DIAGRAMS).text);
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

typedef struct moved_row {
    uint32_t family;
    ql_row row;
} moved_row;

/* False if the diagram stays as it is. `context` has room for all its parts. */
static bool replace_parts(ql_families *families, ql_part_replacer *replace, const void *rules, ql_context *context,
                          moved_row *moved)
{
    size_t others;
    const ql_context *old = ql_context_of(families, moved->row.context, &others);
    ql_complex coefficient = ql_conjugate_if(old->conjugated, moved->row.coefficient);
    ql_component_use *sorted = context->others;
    bool changed = false;
    for (size_t p = 0; p <= others; p++) {
        ql_component_use part =
            p < others ? old->others[p] : (ql_component_use){moved->family, moved->row.tuple, old->conjugated};
        changed |= replace(rules, &part, &coefficient);
        size_t at = p;
        for (; at > 0 && comes_before(families, part, sorted[at - 1]); at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = part;
    }
    if (!changed)
        return false;
    *context = (ql_context){old->target, sorted[others].conjugated};
    uint32_t id = ql_intern(families->arena, &families->contexts, context, sizeof *context + others * sizeof *sorted);
    *moved = (moved_row){
        sorted[others].family,
        {ql_conjugate_if(context->conjugated, coefficient), ql_magnitude(coefficient), sorted[others].tuple, id}};
    return true;
}

void ql_families_replace(ql_families *families, ql_part_replacer *replace, const void *rules)
{
    ql_arena *scratch = ql_arena_child(families->arena);
    size_t largest = sizeof(ql_context);
    for (size_t id = 0; id < families->contexts.strings.count; id++)
        largest = QL_MAX(largest, families->contexts.strings.items[id].size);
    ql_context *context = ql_arena_alloc(scratch, 1, largest + sizeof(ql_component_use));
    QL_VEC(moved_row) elsewhere = {0};
    for (uint32_t id = 0; id < families->all.count; id++) {
        ql_family *family = &families->all.items[id];
        size_t kept = 0;
        QL_EACH (const ql_row, row, &family->rows) {
            moved_row moved = {id, *row};
            if (replace_parts(families, replace, rules, context, &moved) && moved.family != id)
                QL_PUSH(scratch, &elsewhere, moved);
            else
                family->rows.items[kept++] = moved.row;
        }
        family->rows.count = kept;
        family->cofactors.count = 0;
    }
    QL_EACH (const moved_row, moved, &elsewhere)
        QL_PUSH(families->arena, &families->all.items[moved->family].rows, moved->row);
    ql_arena_destroy(scratch);
    ql_families_close(families);
}

#include "passes/formula_hash.h"

#include "formula/key_table.h"

#include <string.h>

typedef struct meaning {
    uint64_t hash;
    ql_entry_mask entries;
} meaning;

typedef struct hasher {
    ql_arena *arena;
    const ql_job *job;
    ql_key_table keys;
    ql_interner uses;         /* A symbol and its keys. */
    QL_VEC(meaning) meanings; /* For each of those. */
    ql_error ignored;
} hasher;

typedef struct scope {
    uint32_t keys[QL_MAX_SCOPE];
    int count;
} scope;

static meaning joined(meaning a, meaning b)
{
    return (meaning){ql_hash_step(a.hash, b.hash), a.entries | b.entries};
}

static meaning with_word(meaning a, uint64_t word)
{
    return joined(a, (meaning){word, 0});
}

static meaning with_bytes(meaning a, const void *bytes, size_t size)
{
    return with_word(a, ql_hash_bytes(bytes, size));
}

/* What cannot be written out means the same only in the very same job. */
static meaning unknown(const hasher *h)
{
    return (meaning){h->job->fingerprint, ~(ql_entry_mask)0};
}

/* The quotients are added, since their order in the chain depends on the table. */
static uint64_t key_hash(const hasher *h, uint32_t key)
{
    const ql_key *k = &h->keys.keys.items[key];
    const int64_t words[] = {k->constant, k->source, k->separation, k->is_time, k->weight, k->divisor};
    uint64_t hash = ql_hash_bytes(words, sizeof words);
    if (k->dividend != QL_NONE)
        hash = ql_hash_step(hash, key_hash(h, k->dividend));
    return k->rest == QL_NONE ? hash : hash + key_hash(h, k->rest);
}

static bool run_key(hasher *h, uint32_t program, const scope *s, uint32_t *key)
{
    return ql_key_run(&h->keys, &h->job->vocabulary, program, s->keys, (ql_place){0}, key, &h->ignored) == QL_OK;
}

static meaning of_expr(hasher *h, const ql_expr *expr, scope *s);
static meaning of_symbol(hasher *h, uint32_t symbol, const scope *keys);

static meaning of_formula(hasher *h, const ql_formula *formula, scope s)
{
    return with_word(of_expr(h, formula->root, &s), (uint64_t)formula->open_count);
}

/* A claim lets the plan read one tensor for another, so it counts as well. */
static meaning of_entry(const ql_entry *entry)
{
    /* `values` say all, and those of channels are named by their number, which changes as the job grows. */
    meaning m = with_bytes((meaning){0}, entry->name, entry->kind == QL_ENTRY_VALUES ? 0 : strlen(entry->name));
    m = with_bytes(m, &entry->symmetry, sizeof entry->symmetry);
    m = with_word(with_word(m, entry->adjoint_count), entry->g5 != NULL);
    if (entry->kind != QL_ENTRY_VALUES)
        return m;
    size_t elements = 1;
    for (int axis = 0; axis < entry->array_rank; axis++)
        elements *= (size_t)entry->array_length[axis];
    m = with_bytes(m, entry->array_length, (size_t)entry->array_rank * sizeof *entry->array_length);
    m = with_bytes(m, entry->take.length, (size_t)entry->take.rank * sizeof *entry->take.length);
    return with_bytes(m, entry->values, elements * sizeof *entry->values);
}

static meaning of_definition(hasher *h, const ql_symbol *symbol, const scope *keys)
{
    uint32_t chosen = 0;
    if (symbol->cases) {
        const ql_key *key = &h->keys.keys.items[keys->keys[0]];
        bool is_constant = !key->source && !key->separation && key->rest == QL_NONE;
        chosen = is_constant ? ql_number_find(symbol->cases, (uint64_t)key->constant) : QL_NONE;
    }
    return chosen == QL_NONE ? unknown(h) : of_formula(h, &symbol->formulas[chosen], *keys);
}

/* The lines between two times that no job writes, so that they stand for any. A current's keys lie between those. */
static meaning of_lines(hasher *h, ql_lines lines, const scope *between)
{
    scope keys = {{ql_key_time(&h->keys, 7, 11)}, 1};
    meaning m = joined(of_symbol(h, h->job->g4, &(scope){0}), of_symbol(h, h->job->g5, &(scope){0}));
    m = joined(m, of_symbol(h, lines.local, &keys));
    for (int k = 0; k < between->count; k++)
        keys.keys[keys.count++] = between->keys[k];
    keys.keys[keys.count++] = ql_key_time(&h->keys, 13, 5);
    return joined(joined(m, of_symbol(h, lines.forward, &keys)), of_symbol(h, lines.backward, &keys));
}

/* Fields pair by their names. */
static meaning of_quark(hasher *h, uint32_t number)
{
    const ql_quark *quark = &h->job->quarks[number];
    return with_bytes(of_lines(h, quark->lines, &(scope){0}), quark->name, strlen(quark->name));
}

static meaning of_current(hasher *h, const ql_current *current, const scope *keys)
{
    meaning m = joined(of_quark(h, current->antiquark), of_quark(h, current->quark));
    return joined(joined(m, of_lines(h, current->lines, keys)), of_symbol(h, current->loop, keys));
}

static meaning of_new_use(hasher *h, const ql_symbol *symbol, const scope *keys)
{
    if (symbol->kind == QL_SYMBOL_DEFINITION)
        return of_definition(h, symbol, keys);
    meaning m = {symbol->kind, symbol->kind == QL_SYMBOL_ENTRY ? ql_entry_bit(symbol->number) : 0};
    for (int k = 0; k < keys->count; k++)
        m = with_word(m, key_hash(h, keys->keys[k]));
    switch (symbol->kind) {
    case QL_SYMBOL_ENTRY:
        return joined(m, of_entry(&h->job->entries[symbol->number]));
    case QL_SYMBOL_GAMMA:
        return with_bytes(m, symbol->matrix, 16 * sizeof *symbol->matrix);
    case QL_SYMBOL_FIELD:
    case QL_SYMBOL_ANTIFIELD:
        return joined(m, of_quark(h, symbol->number));
    case QL_SYMBOL_CURRENT:
        return joined(m, of_current(h, &h->job->currents[symbol->number], keys));
    default: /* The unit matrix, which is as large as g4. */
        return joined(m, of_symbol(h, h->job->g4, &(scope){0}));
    }
}

/* Accepts QL_NONE. */
static meaning of_symbol(hasher *h, uint32_t symbol, const scope *keys)
{
    if (symbol == QL_NONE)
        return (meaning){0};
    uint32_t words[QL_MAX_SCOPE + 1] = {symbol};
    memcpy(words + 1, keys->keys, (size_t)keys->count * sizeof *words);
    uint32_t use = ql_intern(h->arena, &h->uses, words, (size_t)(keys->count + 1) * sizeof *words);
    if (use == h->meanings.count) {
        QL_PUSH(h->arena, &h->meanings, unknown(h));
        meaning m = of_new_use(h, &h->job->symbols[symbol], keys);
        h->meanings.items[use] = m;
    }
    return h->meanings.items[use];
}

static meaning of_use(hasher *h, const ql_expr *use, const scope *s)
{
    const ql_vocabulary *vocabulary = &h->job->vocabulary;
    const uint32_t *programs = vocabulary->key_lists.strings.items[use->use.keys].bytes;
    scope keys = {.count = h->job->symbols[use->use.symbol].key_count};
    for (int k = 0; k < keys.count; k++)
        if (!run_key(h, programs[k], s, &keys.keys[k]))
            return unknown(h);
    meaning m = of_symbol(h, use->use.symbol, &keys);
    int count;
    const ql_subscript *subscripts = ql_subscripts_of(vocabulary, use, &count);
    for (int axis = 0; axis < count; axis++)
        m = with_word(m, (uint64_t)subscripts[axis].number);
    return m;
}

static meaning of_copies(hasher *h, const ql_expr *sum, scope *s)
{
    const ql_binding *binding = sum->binding;
    const ql_tuples *tuples;
    if (ql_binding_tuples(&h->keys, &h->job->vocabulary, binding, s->keys, (ql_place){0}, &tuples, &h->ignored) !=
        QL_OK)
        return unknown(h);
    meaning m = {0};
    double ways = ql_arrangement_count(tuples, binding->key_count);
    for (size_t way = 0; (double)way < ways; way++) {
        int64_t values[QL_MAX_SCOPE];
        ql_arrangement(tuples, binding->key_count, way, values);
        for (int k = 0; k < binding->key_count; k++)
            s->keys[s->count++] = ql_key_integer(&h->keys, values[k]);
        m = joined(m, of_expr(h, sum + 1, s));
        s->count -= binding->key_count;
    }
    return m;
}

static meaning of_expr(hasher *h, const ql_expr *expr, scope *s)
{
    meaning m = {2U * expr->kind + expr->is_negated, 0};
    uint32_t key;
    switch (expr->kind) {
    case QL_EXPR_NUMBER:
        return with_bytes(m, &expr->number, sizeof expr->number);
    case QL_EXPR_KEY:
    case QL_EXPR_BOUNDARY:
        return run_key(h, expr->key, s, &key) ? with_word(m, key_hash(h, key)) : unknown(h);
    case QL_EXPR_USE:
        return joined(m, of_use(h, expr, s));
    case QL_EXPR_SUM_OVER:
    case QL_EXPR_MEAN_OVER:
        return joined(m, of_copies(h, expr, s));
    default:
        QL_EACH_CHILD (child, expr)
            m = joined(m, of_expr(h, child, s));
        return m;
    }
}

static meaning of_member(hasher *h, const ql_member *member)
{
    scope s = {.count = QL_SCOPE_TIMES + member->family_key_count};
    ql_key_scope(&h->keys, member->family_keys, member->family_key_count, s.keys);
    return of_formula(h, member->formula, s);
}

static const uint64_t *of_side(ql_arena *arena, hasher *h, const ql_members *side, size_t copies,
                               ql_entry_mask *entries)
{
    const ql_times *times = &h->job->times;
    uint64_t *hashes = QL_NEW(arena, uint64_t, side->count);
    for (size_t i = 0; i < side->count; i++) {
        meaning m = {ql_hash_step((uint64_t)times->extent, times->antiperiodic), 0};
        for (size_t copy = 0; copy < copies; copy++)
            m = joined(m, of_member(h, &side->items[copy * side->count + i]));
        hashes[i] = m.hash;
        *entries |= m.entries;
    }
    return hashes;
}

static ql_formula_hashes of_request(ql_arena *arena, hasher *h, const ql_request *request, ql_entry_mask *entries)
{
    ql_formula_hashes hashes = {of_side(arena, h, &request->rows, request->copies, entries), NULL, request->rows.count,
                                request->columns.count};
    if (request->columns.count)
        hashes.columns = of_side(arena, h, &request->columns, request->copies, entries);
    if (request->columns.count && !request->adjoint_columns)
        return hashes;
    hashes.column_count = hashes.columns ? hashes.column_count : hashes.row_count;
    uint64_t *adjoints = QL_NEW(arena, uint64_t, hashes.column_count);
    for (size_t i = 0; request->is_matrix && i < hashes.column_count; i++)
        adjoints[i] = ql_mix((hashes.columns ? hashes.columns : hashes.rows)[i]);
    hashes.columns = adjoints;
    return hashes;
}

void ql_hash_formulas(ql_arena *arena, const ql_job *job, ql_formula_hashes *hashes, ql_entry_mask *entries)
{
    hasher h = {.arena = ql_arena_child(arena), .job = job};
    ql_key_table_init(&h.keys, h.arena, job);
    for (size_t i = 0; i < job->request_count; i++)
        hashes[i] = of_request(arena, &h, &job->requests[i], &entries[i]);
    ql_arena_destroy(h.arena);
}

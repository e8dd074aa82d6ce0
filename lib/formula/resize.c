#include "formula/resize.h"

#include "base/sets.h"

enum { SPINS = 4, SPIN = 0, VECTOR = 1, FIRST_AXIS }; /* The two sets that fields have, and then the symbols' axes. */

/* Axes that some index joins have one length, and are in one set. */
typedef struct sizing {
    ql_arena *arena;
    ql_job *job;
    int64_t vectors;
    uint32_t *sets;
    int64_t *lengths; /* By set; 0 if nothing gives one. */
    int *ranks;       /* By symbol, as formulas use it. */
} sizing;

static uint32_t axis_of(const sizing *s, uint32_t symbol, int axis)
{
    ql_symbol_kind kind = s->job->symbols[symbol].kind;
    if (kind == QL_SYMBOL_FIELD || kind == QL_SYMBOL_ANTIFIELD)
        return axis ? VECTOR : SPIN;
    return kind == QL_SYMBOL_GAMMA || kind == QL_SYMBOL_IDENTITY ? SPIN
                                                                 : FIRST_AXIS + symbol * QL_MAX_RANK + (uint32_t)axis;
}

/* `first` has an axis of each index that has been met, or QL_NONE. */
static void join_uses(const sizing *s, const ql_expr *term, uint32_t *first)
{
    for (const ql_expr *use = term; use < term + term->size; use++) {
        if (use->kind != QL_EXPR_USE)
            continue;
        int *rank = &s->ranks[use->use.symbol];
        const ql_subscript *subscripts = ql_subscripts_of(&s->job->vocabulary, use, rank);
        for (int axis = 0; axis < *rank; axis++) {
            int64_t index = subscripts[axis].number;
            uint32_t own = axis_of(s, use->use.symbol, axis);
            if (index >= 0 && first[index] == QL_NONE)
                first[index] = own;
            else if (index >= 0)
                ql_sets_join(s->sets, first[index], own);
        }
    }
}

/* `symbol` is the definition that it belongs to, or QL_NONE. */
static void join_formula(const sizing *s, const ql_formula *formula, uint32_t symbol)
{
    size_t open = (size_t)formula->open_count, count = open + formula->summed_count;
    uint32_t *first = QL_NEW(s->arena, uint32_t, count);
    for (size_t i = 0; i < open; i++)
        first[i] = symbol == QL_NONE ? QL_NONE : axis_of(s, symbol, (int)i);
    QL_EACH_CHILD (term, formula->root) {
        for (size_t i = open; i < count; i++)
            first[i] = QL_NONE;
        join_uses(s, term, first);
    }
}

static void join_line(const sizing *s, uint32_t symbol)
{
    s->ranks[symbol] = 4;
    for (int axis = 0; axis < 4; axis++)
        ql_sets_join(s->sets, axis_of(s, symbol, axis), axis < 2 ? SPIN : VECTOR);
}

static void join_lines(const sizing *s, ql_lines lines)
{
    const uint32_t symbols[] = {lines.forward, lines.backward, lines.local};
    for (size_t i = 0; i < QL_COUNT(symbols); i++)
        if (symbols[i] != QL_NONE)
            join_line(s, symbols[i]);
}

static void join_members(const sizing *s, const ql_members *members)
{
    for (size_t i = 0; i < members->count; i++)
        if (i == 0 || members->items[i].formula != members->items[i - 1].formula)
            join_formula(s, members->items[i].formula, QL_NONE);
}

static void join_all(const sizing *s)
{
    const ql_job *job = s->job;
    for (uint32_t i = 0; i < job->symbol_count; i++) {
        const ql_symbol *symbol = &job->symbols[i];
        size_t cases = symbol->cases ? symbol->cases->keys.count : 1;
        for (size_t c = 0; symbol->kind == QL_SYMBOL_DEFINITION && c < cases; c++)
            join_formula(s, &symbol->formulas[c], i);
    }
    for (size_t i = 0; i < job->quark_count; i++)
        join_lines(s, job->quarks[i].lines);
    for (size_t i = 0; i < job->current_count; i++)
        join_lines(s, job->currents[i].lines);
    for (size_t i = 0; i < job->request_count; i++) {
        join_members(s, &job->requests[i].rows);
        join_members(s, &job->requests[i].columns);
    }
    for (int axis = 0; axis < 2; axis++)
        ql_sets_join(s->sets, axis_of(s, job->g4, axis), SPIN);
}

/* Or 0. An entry's array has the axes that keys select along in front. */
static int64_t given_length(const ql_entry *entry, int rank, int axis)
{
    if (entry->has_take)
        return entry->take.length[axis];
    return entry->array_rank >= rank ? entry->array_length[entry->array_rank - rank + axis] : 0;
}

static void find_lengths(const sizing *s, uint32_t symbol, const ql_entry *entry)
{
    if (entry->has_take || entry->kind == QL_ENTRY_RANDOM)
        s->ranks[symbol] = entry->has_take ? entry->take.rank : entry->array_rank;
    for (int axis = 0; axis < s->ranks[symbol]; axis++) {
        int64_t *length = &s->lengths[ql_sets_find(s->sets, axis_of(s, symbol, axis))];
        *length = *length ? *length : given_length(entry, s->ranks[symbol], axis);
    }
}

/* In a job of diagrams no field says which axes are which. */
static bool looks_like_a_line(const sizing *s, uint32_t symbol, const ql_entry *entry)
{
    bool is_like = s->ranks[symbol] == 4 && entry->kind != QL_ENTRY_VALUES && !s->job->quark_count;
    for (int axis = 0; is_like && axis < 4; axis++) {
        uint32_t set = ql_sets_find(s->sets, axis_of(s, symbol, axis));
        is_like = axis < 2 ? set != VECTOR && s->lengths[set] <= SPINS : set != SPIN;
    }
    return is_like && ql_sets_find(s->sets, axis_of(s, symbol, 0)) != ql_sets_find(s->sets, axis_of(s, symbol, 3));
}

static ql_status resize_entry(const sizing *s, uint32_t symbol, ql_entry *entry, ql_error *err)
{
    ql_entry given = *entry;
    entry->kind = QL_ENTRY_RANDOM;
    entry->has_take = entry->is_packed = entry->last_axis_is_complex = false;
    entry->chroma = NULL;
    entry->file = entry->dataset = entry->dtype = NULL;
    entry->array_rank = s->ranks[symbol];
    int64_t bytes = sizeof(ql_complex);
    for (int axis = 0; axis < entry->array_rank; axis++) {
        uint32_t set = ql_sets_find(s->sets, axis_of(s, symbol, axis));
        int64_t length = given_length(&given, entry->array_rank, axis);
        length = length ? length : s->lengths[set];
        length = length ? length : set == SPIN ? SPINS : s->vectors;
        entry->array_length[axis] = set == VECTOR ? s->vectors : length;
        if (!ql_multiply(bytes, entry->array_length[axis], &bytes))
            return ql_fail_at(err, entry->place, "with so many vectors, tensor `%s` is too large", entry->name);
    }
    return QL_OK;
}

static ql_status resize(ql_arena *arena, void *context, ql_error *err)
{
    sizing *s = context;
    ql_job *job = s->job;
    size_t axes = FIRST_AXIS + job->symbol_count * QL_MAX_RANK;
    s->arena = ql_arena_child(arena);
    s->sets = ql_sets_create(s->arena, axes);
    s->lengths = QL_NEW(s->arena, int64_t, axes);
    s->ranks = QL_NEW(s->arena, int, job->symbol_count);
    join_all(s);
    ql_entry *entries = QL_COPY(arena, job->entries, job->entry_count);
    uint32_t *symbols = QL_NEW(s->arena, uint32_t, job->entry_count);
    for (uint32_t i = 0; i < job->symbol_count; i++)
        if (job->symbols[i].kind == QL_SYMBOL_ENTRY)
            symbols[job->symbols[i].number] = i;
    for (size_t i = 0; i < job->entry_count; i++)
        find_lengths(s, symbols[i], &entries[i]);
    for (size_t i = 0; i < job->entry_count; i++)
        if (looks_like_a_line(s, symbols[i], &entries[i]))
            join_line(s, symbols[i]);
    for (size_t i = 0; i < job->entry_count; i++)
        if (entries[i].kind != QL_ENTRY_VALUES)
            QL_TRY(resize_entry(s, symbols[i], &entries[i], err));
    job->entries = entries;
    ql_arena_destroy(s->arena);
    return QL_OK;
}

ql_status ql_resize_entries(ql_arena *arena, ql_job *job, int64_t vectors, ql_error *err)
{
    return ql_arena_run(arena, resize, &(sizing){.job = job, .vectors = vectors}, err);
}

/* A key is an affine head, whose `rest` is a chain of bare quotients, sorted by dividend and divisor. */
#include "formula/key_table.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_QUOTIENTS = 256, STACK_SIZE = 2 * QL_MAX_KEY_NESTING + 4 };
static const double LARGEST_KEY = 0x1p62;

typedef struct ql_key_facts {
    double magnitude; /* Bounds every partial sum, for every pair. */
    double quotients; /* How many an evaluation takes. */
    bool varies, uses_separation;
    bool is_periodic; /* It is a function of t that grows by `growth` when t grows by the extent. */
    int64_t growth;
} key_facts;

static const ql_key ZERO = {.dividend = QL_NONE, .rest = QL_NONE};

static void widen(const int64_t *values, size_t count, int64_t *least, int64_t *most)
{
    *least = *most = values[0];
    for (size_t i = 1; i < count; i++) {
        *least = QL_MIN(*least, values[i]);
        *most = QL_MAX(*most, values[i]);
    }
}

void ql_key_table_init(ql_key_table *table, ql_arena *arena, const ql_job *job)
{
    const ql_times *times = &job->times;
    *table = (ql_key_table){.arena = arena, .extent = times->extent};
    widen(times->sources, times->source_count, &table->least.source, &table->most.source);
    widen(times->separations, times->separation_count, &table->least.separation, &table->most.separation);
    if (job->is_shifted) {
        table->least.source = 0;
        table->most.source = times->extent - 1;
    }
}

/* Adds weight floor(part / divisor). */
static void add_facts(key_facts *sum, const key_facts *part, int64_t weight, int64_t divisor)
{
    int64_t growth;
    sum->magnitude += fabs((double)weight) * (part->magnitude / (double)divisor + 1);
    sum->quotients += part->quotients;
    sum->varies |= part->varies;
    sum->uses_separation |= part->uses_separation;
    sum->is_periodic = sum->is_periodic && part->is_periodic && part->growth % divisor == 0 &&
                       ql_multiply(weight, part->growth / divisor, &growth) &&
                       ql_add(sum->growth, growth, &sum->growth);
}

static key_facts facts_of(const ql_key_table *table, const ql_key *key)
{
    double separation = fmax(fabs((double)table->least.separation), fabs((double)table->most.separation));
    key_facts facts = {.magnitude = fabs((double)key->constant) +
                                    fabs((double)key->source) * (double)table->most.source +
                                    fabs((double)key->separation) * separation,
                       .quotients = key->dividend != QL_NONE,
                       .varies = key->source || key->separation,
                       .uses_separation = key->separation != 0};
    facts.is_periodic = key->source == key->separation && ql_multiply(key->source, table->extent, &facts.growth);
    if (key->dividend != QL_NONE)
        add_facts(&facts, &table->facts.items[key->dividend], key->weight, key->divisor);
    if (key->rest != QL_NONE)
        add_facts(&facts, &table->facts.items[key->rest], 1, 1);
    return facts;
}

/* QL_NONE if it is too large or too involved to evaluate. */
static uint32_t number_of(ql_key_table *table, ql_key key)
{
    int64_t words[] = {key.constant, key.source,   key.separation, key.weight,
                       key.divisor,  key.dividend, key.rest,       key.is_time};
    uint32_t number = ql_intern_find(&table->numbering, words, sizeof words);
    if (number != QL_NONE)
        return number;
    key_facts facts = facts_of(table, &key);
    if (facts.varies && (facts.magnitude > LARGEST_KEY || facts.quotients > MOST_QUOTIENTS))
        return QL_NONE;
    QL_PUSH(table->arena, &table->keys, key);
    QL_PUSH(table->arena, &table->facts, facts);
    return ql_intern(table->arena, &table->numbering, words, sizeof words);
}

static ql_key integer(int64_t value)
{
    ql_key key = ZERO;
    key.constant = value;
    return key;
}

uint32_t ql_key_integer(ql_key_table *table, int64_t value)
{
    return number_of(table, integer(value));
}

uint32_t ql_key_time(ql_key_table *table, int source, int separation)
{
    ql_key key = ZERO;
    key.source = source;
    key.separation = separation;
    key.is_time = true;
    return number_of(table, key);
}

uint32_t ql_key_as_time(ql_key_table *table, uint32_t key)
{
    ql_key time = table->keys.items[key];
    time.is_time = true;
    return number_of(table, time);
}

void ql_key_scope(ql_key_table *table, const int64_t *family_keys, int count, uint32_t *scope)
{
    scope[QL_SCOPE_T] = ql_key_time(table, 1, 1);
    scope[QL_SCOPE_T0] = ql_key_time(table, 1, 0);
    scope[QL_SCOPE_DT] = ql_key_time(table, 0, 1);
    for (int i = 0; i < count; i++)
        scope[QL_SCOPE_TIMES + i] = ql_key_integer(table, family_keys[i]);
}

static bool is_constant(const ql_key *key)
{
    return !key->source && !key->separation && key->rest == QL_NONE;
}

/* *sum += factor value; false on overflow, as are the next three. */
static bool accumulate(int64_t *sum, int64_t factor, int64_t value)
{
    int64_t product;
    return ql_multiply(factor, value, &product) && ql_add(*sum, product, sum);
}

/* The chain a + factor b. */
static bool merge_quotients(ql_key_table *table, uint32_t a, int64_t factor, uint32_t b, uint32_t *out)
{
    *out = a;
    if (b == QL_NONE)
        return true;
    ql_key left = a == QL_NONE ? ZERO : table->keys.items[a], right = table->keys.items[b];
    int order = left.dividend != right.dividend ? QL_COMPARE(left.dividend, right.dividend)
                                                : QL_COMPARE(left.divisor, right.divisor);
    ql_key first = order <= 0 ? left : right;
    if (order > 0)
        first.weight = 0;
    if ((order >= 0 && !accumulate(&first.weight, factor, right.weight)) ||
        !merge_quotients(table, order <= 0 ? left.rest : a, factor, order >= 0 ? right.rest : b, &first.rest))
        return false;
    *out = first.weight ? number_of(table, first) : first.rest;
    return !first.weight || *out != QL_NONE;
}

static bool add_multiple(ql_key_table *table, ql_key *sum, int64_t factor, ql_key part)
{
    sum->is_time |= part.is_time;
    return accumulate(&sum->constant, factor, part.constant) && accumulate(&sum->source, factor, part.source) &&
           accumulate(&sum->separation, factor, part.separation) &&
           merge_quotients(table, sum->rest, factor, part.rest, &sum->rest);
}

static bool divide(ql_key_table *table, ql_key dividend, int64_t divisor, ql_key *out)
{
    *out = dividend;
    if (divisor == 1 || is_constant(&dividend)) {
        out->constant = ql_floor_divide(dividend.constant, divisor);
        return true;
    }
    ql_key quotient = {.weight = 1, .divisor = divisor, .dividend = number_of(table, dividend), .rest = QL_NONE};
    if (quotient.dividend == QL_NONE)
        return false;
    *out = ZERO;
    out->is_time = true;
    out->rest = number_of(table, quotient);
    return out->rest != QL_NONE;
}

static const char TOO_LARGE[] = "this key overflows: the limits are 2^62, and 256 divisions of times";

/* *a = a operation b. Returns what is wrong, or NULL. */
static const char *operate(ql_key_table *table, ql_key *a, int64_t operation, ql_key b)
{
    ql_key left = *a, quotient;
    bool is_time = left.is_time || b.is_time, fits;
    if (operation == '+' || operation == '-') {
        fits = add_multiple(table, a, operation == '+' ? 1 : -1, b);
    } else if (operation == '*') {
        if (!is_constant(&left) && !is_constant(&b))
            return "a key cannot multiply two times";
        *a = ZERO;
        fits = is_constant(&b) ? add_multiple(table, a, b.constant, left) : add_multiple(table, a, left.constant, b);
    } else if (!is_constant(&b)) {
        return "a key cannot be divided by a time";
    } else if (b.constant <= 0) {
        return b.constant ? "the divisor of `//` or `%` must be positive" : "division by zero in a key";
    } else if (operation == '/') {
        fits = divide(table, left, b.constant, a);
    } else {
        fits = divide(table, left, b.constant, &quotient) && add_multiple(table, a, -b.constant, quotient);
    }
    a->is_time = is_time;
    return fits ? NULL : TOO_LARGE;
}

ql_status ql_key_run(ql_key_table *table, const ql_vocabulary *vocabulary, uint32_t key, const uint32_t *scope,
                     ql_place place, uint32_t *out, ql_error *err)
{
    const ql_key_step *steps = vocabulary->keys.strings.items[key].bytes;
    size_t count = vocabulary->keys.strings.items[key].size / sizeof *steps, depth = 1;
    if (count == 1 && steps->operation == '$') {
        *out = scope[steps->operand];
        return QL_OK;
    }
    ql_key stack[STACK_SIZE];
    stack[0] = ZERO; /* Never an operand of a well-formed program. */
    for (const ql_key_step *step = steps; step < steps + count; step++) {
        const char *fault = NULL;
        if (step->operation == '#')
            stack[depth++] = integer(step->operand);
        else if (step->operation == '$')
            stack[depth++] = table->keys.items[scope[step->operand]];
        else if (step->operation == '~')
            fault = operate(table, &stack[depth - 1], '*', integer(-1));
        else if (--depth > 1)
            fault = operate(table, &stack[depth - 1], step->operation, stack[depth]);
        if (fault)
            return ql_fail_at(err, place, "%s", fault);
    }
    *out = number_of(table, stack[depth - 1]);
    return *out == QL_NONE ? ql_fail_at(err, place, "%s", TOO_LARGE) : QL_OK;
}

ql_status ql_key_run_constant(ql_key_table *table, const ql_vocabulary *vocabulary, uint32_t key, const uint32_t *scope,
                              ql_place place, int64_t *value, ql_error *err)
{
    uint32_t number;
    QL_TRY(ql_key_run(table, vocabulary, key, scope, place, &number, err));
    if (!is_constant(&table->keys.items[number]))
        return ql_fail_at(err, place, "this key is the time `%s`, but must be the same for every source and separation",
                          ql_key_text(table, number, table->arena));
    *value = table->keys.items[number].constant;
    return QL_OK;
}

ql_status ql_binding_tuples(ql_key_table *table, const ql_vocabulary *vocabulary, const ql_binding *binding,
                            const uint32_t *scope, ql_place place, const ql_tuples **tuples, ql_error *err)
{
    int64_t key = 0;
    if (binding->set->has_key)
        QL_TRY(ql_key_run_constant(table, vocabulary, binding->set_key, scope, place, &key, err));
    *tuples = ql_set_case(binding->set, key);
    if (!*tuples)
        return ql_fail_at(err, place, "the set `%s` has no case %" PRId64, binding->set->name, key);
    if (ql_arrangement_count(*tuples, binding->key_count) == 0)
        return ql_fail_at(err, place, "cannot take %d distinct values from a set of %zu",
                          binding->key_count / (*tuples)->width, (*tuples)->count);
    return QL_OK;
}

bool ql_key_uses_separation(const ql_key_table *table, uint32_t key)
{
    return table->facts.items[key].uses_separation;
}

ql_dependence ql_key_dependence(const ql_key_table *table, uint32_t key)
{
    const key_facts *facts = &table->facts.items[key];
    if (!facts->uses_separation)
        return facts->varies ? QL_ON_SOURCE : QL_ON_NOTHING;
    return facts->is_periodic && facts->growth % table->extent == 0 ? QL_ON_SINK : QL_ON_PAIR;
}

int ql_key_fixed_sign(const ql_key_table *table, uint32_t key)
{
    const ql_key *k = &table->keys.items[key];
    if (k->rest != QL_NONE)
        return 0;
    /* An affine key is least and greatest at opposite corners. */
    ql_pair low = {k->source > 0 ? table->least.source : table->most.source,
                   k->separation > 0 ? table->least.separation : table->most.separation};
    ql_pair high = {table->least.source + table->most.source - low.source,
                    table->least.separation + table->most.separation - low.separation};
    int64_t period = ql_floor_divide(ql_key_evaluate(table->keys.items, key, low), table->extent);
    if (period != ql_floor_divide(ql_key_evaluate(table->keys.items, key, high), table->extent))
        return 0;
    return period % 2 ? -1 : 1;
}

static const char *with_multiple(ql_arena *arena, const char *text, int64_t factor, const char *name)
{
    const char *plus = *text && factor > 0 ? "+" : "";
    if (factor == 1 || factor == -1)
        return ql_arena_printf(arena, "%s%s%s", text, factor < 0 ? "-" : plus, name);
    return factor ? ql_arena_printf(arena, "%s%s%" PRId64 "*%s", text, plus, factor, name) : text;
}

const char *ql_key_text(const ql_key_table *table, uint32_t key, ql_arena *arena)
{
    const ql_key *k = &table->keys.items[key];
    bool is_sink = k->source == k->separation;
    const char *text = with_multiple(arena, "", k->source, is_sink ? "t" : "t0");
    text = with_multiple(arena, text, is_sink ? 0 : k->separation, "dt");
    for (uint32_t rest = k->rest; rest != QL_NONE; rest = table->keys.items[rest].rest) {
        const ql_key *q = &table->keys.items[rest];
        const char *dividend = ql_key_text(table, q->dividend, arena);
        text =
            with_multiple(arena, text, q->weight, ql_arena_printf(arena, "((%s)//%" PRId64 ")", dividend, q->divisor));
    }
    if (*text && !k->constant)
        return text;
    return ql_arena_printf(arena, "%s%s%" PRId64, text, *text && k->constant > 0 ? "+" : "", k->constant);
}

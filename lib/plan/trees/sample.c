#include "plan/trees/sample.h"

#include "plan/algebra/sparse.h"

enum { TURNS = 1024, LOOK_AHEAD = 12, BITS_PER_ROW = 64 };

typedef struct sampler {
    ql_arena *scratch;
    const ql_catalog *catalog;
    const ql_family *family;
    size_t count, width;
    uint16_t *turns; /* For each row; NULL if all are taken. */
    uint32_t last_turn;
    bool *is_cast; /* For each tuple. */
} sampler;

static const ql_row *row_at(const ql_family *family, size_t at)
{
    return at < family->rows.count ? &family->rows.items[at] : &family->cofactors.items[at - family->rows.count];
}

static uint32_t atom_at(const sampler *s, size_t row, size_t vertex)
{
    return ql_label_of(s->catalog, ql_family_tuple(s->family, row_at(s->family, row)->tuple)[vertex]).atom;
}

/* Admits tensors in turns, each turn those of one random row. A row's turn is that by which all of its are in. */
static void deal_turns(sampler *s, ql_sampling sampling)
{
    uint16_t *remaining = QL_NEW(s->scratch, uint16_t, s->catalog->atoms.count); /* After a tensor's own turn. */
    for (int left = TURNS - 1; left > 0; left--)
        for (size_t v = 0, row = ql_random(&sampling.seed) % s->count; v < s->width; v++)
            remaining[atom_at(s, row, v)] = (uint16_t)QL_MAX(remaining[atom_at(s, row, v)], left);
    size_t *dealt = QL_NEW(s->scratch, size_t, TURNS + 1);
    s->turns = QL_NEW(s->scratch, uint16_t, s->count);
    s->is_cast = QL_NEW(s->scratch, bool, s->family->tuple_count);
    uint16_t *of_tuple = QL_NEW(s->scratch, uint16_t, s->family->tuple_count);
    for (uint32_t tuple = 0; tuple < s->family->tuple_count; tuple++) {
        const uint32_t *labels = ql_family_tuple(s->family, tuple);
        int least = TURNS;
        for (size_t v = 0; v < s->width; v++)
            least = QL_MIN(least, remaining[ql_label_of(s->catalog, labels[v]).atom]);
        of_tuple[tuple] = (uint16_t)(TURNS - least);
    }
    for (size_t row = 0; row < s->count; row++)
        dealt[s->turns[row] = of_tuple[row_at(s->family, row)->tuple]]++;
    /* A second turn is worth more rows than were wanted: one alone shows no sum over tensors. */
    size_t within = dealt[s->last_turn = 1];
    while (s->last_turn < TURNS &&
           within + dealt[s->last_turn + 1] <= (within == dealt[1] ? sampling.most : sampling.wanted))
        within += dealt[++s->last_turn];
}

static void add_to_cast(const sampler *s, size_t row, ql_numbering *seen, ql_ids *cast)
{
    uint32_t tuple = row_at(s->family, row)->tuple;
    if (s->is_cast[tuple])
        return;
    s->is_cast[tuple] = true;
    uint64_t hash = 0;
    for (size_t v = 0; v < s->width; v++)
        hash = hash * 0x9e3779b97f4a7c15U + atom_at(s, row, v);
    if (ql_number(s->scratch, seen, hash) == cast->count)
        QL_PUSH(s->scratch, cast, (uint32_t)row);
}

static void list_cast(ql_arena *arena, const sampler *s, const ql_ids *chosen, ql_family_sample *table)
{
    ql_numbering seen = {0};
    ql_ids cast = {0};
    QL_EACH (const uint32_t, row, chosen)
        add_to_cast(s, *row, &seen, &cast);
    table->sampled_cast_count = cast.count;
    for (size_t row = 0; row < s->count && cast.count < 8 * chosen->count; row++)
        add_to_cast(s, row, &seen, &cast);
    uint64_t *hashes = QL_NEW(arena, uint64_t, cast.count * s->width);
    for (size_t i = 0; i < cast.count; i++)
        for (size_t v = 0; v < s->width; v++)
            hashes[v * cast.count + i] = ql_hash_step(v, atom_at(s, cast.items[i], v));
    table->cast = hashes;
    table->cast_count = cast.count;
}

static ql_family_sample tabulate(ql_arena *arena, const ql_family *family, const ql_ids *chosen)
{
    size_t count = chosen->count, width = family->topology->vertex_count;
    uint64_t *hashes = QL_NEW(arena, uint64_t, count * width), *totals = QL_NEW(arena, uint64_t, count);
    ql_complex *coefficients = QL_NEW(arena, ql_complex, count);
    const uint32_t **labels = QL_NEW(arena, const uint32_t *, count);
    double largest = 0;
    for (size_t r = 0; r < count; r++) {
        const ql_row *row = row_at(family, chosen->items[r]);
        labels[r] = ql_family_tuple(family, row->tuple);
        coefficients[r] = row->coefficient;
        largest = fmax(largest, ql_magnitude(row->coefficient));
        totals[r] = ql_hash_step(width + (chosen->items[r] >= family->rows.count), row->context);
        for (size_t v = 0; v < width; v++)
            totals[r] += hashes[v * count + r] = ql_hash_step(v, labels[r][v]);
    }
    for (size_t r = 0; r < count; r++)
        coefficients[r] /= largest;
    return (ql_family_sample){
        .row_count = count, .hashes = hashes, .totals = totals, .coefficients = coefficients, .labels = labels};
}

static uint64_t find_varying(const uint64_t *hashes, size_t count, size_t width)
{
    uint64_t varying = 0;
    for (size_t v = 0; v < width; v++)
        for (size_t r = 1; r < count && !(varying >> v & 1); r++)
            varying |= (uint64_t)(hashes[v * count + r] != hashes[v * count]) << v;
    return varying;
}

ql_family_sample ql_table_create(ql_arena *arena, const ql_catalog *catalog, const ql_family *family,
                                 ql_sampling sampling)
{
    sampler s = {.scratch = ql_arena_child(arena),
                 .catalog = catalog,
                 .family = family,
                 .count = family->rows.count + family->cofactors.count,
                 .width = family->topology->vertex_count};
    if (s.count > sampling.wanted)
        deal_turns(&s, sampling);
    ql_ids chosen = {0};
    for (uint32_t row = 0; row < s.count && chosen.count < sampling.most; row++)
        if (!s.turns || s.turns[row] <= s.last_turn)
            QL_PUSH(s.scratch, &chosen, row);
    ql_family_sample table = tabulate(arena, family, &chosen);
    if (s.turns)
        list_cast(arena, &s, &chosen, &table);
    table.varying =
        find_varying(table.hashes, table.row_count, s.width) | find_varying(table.cast, table.cast_count, s.width);
    ql_arena_destroy(s.scratch);
    return table;
}

uint64_t ql_projections_hash(const ql_complex projections[2], bool up_to_conjugation)
{
    ql_complex a = projections[0], b = projections[1];
    double norm = creal(a * conj(a)) + creal(b * conj(b));
    if (!(norm > 1e-290 && norm < 1e290))
        return 0;
    ql_complex ratio = a * conj(b) * (0x1p34 / norm); /* Bounded, unlike a / b. */
    double imaginary = up_to_conjugation ? fabs(cimag(ratio)) : cimag(ratio);
    return ql_hash_step((uint64_t)(int64_t)creal(ratio), (uint64_t)(int64_t)imaginary);
}

/* Numbers hashes as they appear. Two that agree in 32 bits count as one, which an estimate can bear. */
static inline uint32_t number_hash(ql_arena *scratch, ql_index *index, uint64_t hash)
{
    ql_probe probe = ql_index_probe(scratch, index, hash);
    uint32_t id = ql_index_next(index, &probe);
    if (id == QL_NONE)
        ql_index_insert(index, &probe, id = (uint32_t)index->count);
    return id;
}

/* One side of the matrix: its rows, or its columns. */
typedef struct side {
    uint64_t *hashes;
    uint32_t *line_of_row, *class_of_line;
    uint32_t *lone_row; /* Of each line that has just one entry. QL_NONE for the others. */
    uint32_t line_count, class_count;
} side;

static void number_lines(ql_arena *scratch, side *s, size_t count)
{
    ql_index index = {0};
    ql_index_reserve(scratch, &index, count + 1);
    uint32_t *line_of_row = s->line_of_row = QL_NEW(scratch, uint32_t, count);
    uint32_t *lone_row = s->lone_row = QL_NEW(scratch, uint32_t, count);
    for (uint32_t r = 0; r < count; r++) {
        ql_index_prefetch(&index, s->hashes[QL_MIN(r + LOOK_AHEAD, count - 1)]);
        size_t before = index.count;
        uint32_t line = line_of_row[r] = number_hash(scratch, &index, s->hashes[r]);
        lone_row[line] = line == before ? r : QL_NONE;
    }
    s->line_count = (uint32_t)index.count;
    ql_index_release(&index);
}

/* Lines with one entry are proportional if it is in the same place, so only the others need projections. */
static void group_lines(ql_arena *scratch, const ql_family_sample *table, side *s, const side *across)
{
    uint32_t *classes = s->class_of_line = QL_NEW(scratch, uint32_t, s->line_count), long_count = 0;
    for (size_t line = 0; line < s->line_count; line++) {
        classes[line] = long_count; /* For now, its place among the long lines. */
        long_count += s->lone_row[line] == QL_NONE;
    }
    ql_complex *projections = QL_NEW(scratch, ql_complex, 2 * (size_t)long_count);
    for (size_t r = 0; long_count && r < table->row_count; r++)
        if (s->lone_row[s->line_of_row[r]] == QL_NONE)
            ql_project(projections + 2 * (size_t)classes[s->line_of_row[r]], across->hashes[r], table->coefficients[r]);
    ql_index index = {0};
    ql_index_reserve(scratch, &index, long_count + 1);
    /* For each line across, and then for each direction of the long lines. */
    uint32_t *class_plus_one = QL_NEW(scratch, uint32_t, (size_t)across->line_count + long_count), count = 0;
    for (size_t line = 0; line < s->line_count; line++) {
        uint32_t kind =
            s->lone_row[line] != QL_NONE
                ? across->line_of_row[s->lone_row[line]]
                : across->line_count +
                      number_hash(scratch, &index, ql_projections_hash(projections + 2 * (size_t)classes[line], false));
        uint32_t known = class_plus_one[kind];
        count += !known;
        classes[line] = (class_plus_one[kind] = known ? known : count) - 1;
    }
    s->class_count = count;
}

static ql_classes describe_classes(ql_arena *arena, ql_arena *scratch, size_t count, const side *inside,
                                   const side *outside)
{
    const side *best = outside->class_count < inside->class_count ? outside : inside;
    uint32_t *of_row = QL_NEW(arena, uint32_t, count), *examples = QL_NEW(arena, uint32_t, inside->line_count);
    uint32_t *column_plus_one = QL_NEW(scratch, uint32_t, best->class_count);
    uint32_t *summands = QL_NEW(scratch, uint32_t, count);
    size_t summand_count = 0;
    for (uint32_t r = 0; r < count; r++) {
        uint32_t id = of_row[r] = best->class_of_line[best->line_of_row[r]];
        examples[inside->line_of_row[r]] = r;
        uint32_t own = outside->line_of_row[r] + 1, first = column_plus_one[id] ? column_plus_one[id] : own;
        column_plus_one[id] = first;
        summands[summand_count] = r; /* Without a branch, which could not be predicted. */
        summand_count += first == own;
    }
    return (ql_classes){inside->line_count, best->class_count, 1, of_row, QL_COPY(arena, summands, summand_count),
                        summand_count,      examples};
}

static inline void add_four(uint64_t *restrict sums, const uint64_t *restrict terms)
{
    for (int k = 0; k < 4; k++)
        sums[k] += terms[k];
}

static uint64_t *add_hashes(ql_arena *scratch, const uint64_t *hashes, size_t count, uint64_t vertices)
{
    uint64_t *restrict sums = QL_NEW(scratch, uint64_t, count);
    for (; vertices; vertices &= vertices - 1) {
        const uint64_t *restrict column = hashes + count * (size_t)__builtin_ctzll(vertices);
        size_t r = 0;
        for (; r + 4 <= count; r += 4) /* In fours, which the compiler makes vectors of. */
            add_four(sums + r, column + r);
        for (; r < count; r++)
            sums[r] += column[r];
    }
    return sums;
}

/* Work grows with the choices of tensors that a subset has: a sample of the momenta on each side has that share of the
 * work on one side, but only its square of the work that joins the two. */
static double find_scale(ql_arena *scratch, const ql_family_sample *table, uint64_t vertices)
{
    const uint64_t *hashes = add_hashes(scratch, table->cast, table->cast_count, vertices);
    ql_index index = {0};
    ql_index_reserve(scratch, &index, table->cast_count);
    size_t sampled = 1;
    for (size_t i = 0; i < table->cast_count; i++) {
        number_hash(scratch, &index, hashes[i]);
        sampled = i < table->sampled_cast_count ? index.count : sampled;
    }
    return (double)index.count / (double)sampled;
}

ql_classes ql_table_classes(ql_arena *arena, ql_arena *scratch, const ql_family_sample *table, uint64_t vertices)
{
    static const uint32_t first = 0;
    size_t count = table->row_count;
    if (count == 1)
        return (ql_classes){1, 1, 1, &first, &first, 1, &first};
    side inside = {.hashes = add_hashes(scratch, table->hashes, count, vertices)};
    side outside = {.hashes = QL_NEW(scratch, uint64_t, count)};
    for (size_t r = 0; r < count; r++)
        outside.hashes[r] = table->totals[r] - inside.hashes[r];
    number_lines(scratch, &inside, count);
    number_lines(scratch, &outside, count);
    group_lines(scratch, table, &inside, &outside);
    group_lines(scratch, table, &outside, &inside);
    ql_classes classes = describe_classes(arena, scratch, count, &inside, &outside);
    if (table->cast)
        classes.scale = find_scale(scratch, table, vertices);
    ql_arena_reset(scratch);
    return classes;
}

static size_t count_in_bits(ql_arena *scratch, size_t rows, const ql_classes *a, const ql_classes *b, size_t enough)
{
    uint64_t *seen = QL_NEW(scratch, uint64_t, (uint64_t)a->count * b->count / 64 + 1);
    size_t pairs = 0;
    for (size_t r = 0; r < rows && pairs <= enough; r++) {
        uint64_t pair = (uint64_t)a->of_row[r] * b->count + b->of_row[r];
        pairs += !(seen[pair / 64] >> pair % 64 & 1);
        seen[pair / 64] |= (uint64_t)1 << pair % 64;
    }
    return pairs;
}

/* Most classes meet few others, so a pair is hashed only if it is not the first that its class has. */
static size_t count_hashed(ql_arena *scratch, size_t rows, const ql_classes *a, const ql_classes *b, size_t enough)
{
    if (a->count < b->count)
        return count_hashed(scratch, rows, b, a, enough);
    uint32_t *first_plus_one = QL_NEW(scratch, uint32_t, a->count);
    ql_index others = {0};
    for (size_t r = 0; r < rows && a->count + others.count <= enough; r++) {
        uint32_t *first = &first_plus_one[a->of_row[r]];
        if (!*first)
            *first = b->of_row[r] + 1;
        else if (*first != b->of_row[r] + 1)
            number_hash(scratch, &others, ql_hash_step(a->of_row[r], b->of_row[r]));
    }
    return a->count + others.count;
}

size_t ql_table_pairs(ql_arena *scratch, const ql_family_sample *table, const ql_classes *a, const ql_classes *b,
                      size_t enough)
{
    uint64_t possible = (uint64_t)a->count * b->count;
    if (a == b)
        return a->count;
    if (a->count == 1 || b->count == 1)
        return possible;
    /* The count is exact, so that trees that cost the same tie, and all families break the tie alike. */
    size_t pairs = possible <= BITS_PER_ROW * table->row_count ? count_in_bits(scratch, table->row_count, a, b, enough)
                                                               : count_hashed(scratch, table->row_count, a, b, enough);
    ql_arena_reset(scratch);
    return QL_MAX(pairs, QL_MAX(a->count, b->count));
}

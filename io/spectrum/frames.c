#include "io/spectrum/frames.h"

#include "ir/quantum_numbers.h"

#include <inttypes.h>
#include <string.h>

static size_t rows_of(const ql_correlator *correlator)
{
    return correlator->quantum_numbers ? (size_t)correlator->axes->length : 0;
}

/* The name, if every row is that one hadron; or NULL. */
static const char *single_hadron(const ql_correlator *correlator)
{
    if (!rows_of(correlator))
        return NULL;
    const ql_row_hadrons *rows = correlator->quantum_numbers->rows;
    for (size_t i = 0; i < rows_of(correlator); i++)
        if (rows[i].count != 1 || strcmp(rows[i].items->hadron, rows->items->hadron) != 0)
            return NULL;
    return rows->items->hadron;
}

bool ql_is_constituent(const ql_correlator *correlator, const ql_matrix_levels *others, size_t count)
{
    const char *name = single_hadron(correlator);
    for (const ql_matrix_levels *other = others; name && other < others + count; other++) {
        for (size_t i = 0; i < rows_of(other->correlator); i++) {
            const ql_row_hadrons *row = &other->correlator->quantum_numbers->rows[i];
            for (size_t k = 0; row->count > 1 && k < row->count; k++)
                if (strcmp(row->items[k].hadron, name) == 0)
                    return true;
        }
    }
    return false;
}

typedef struct lattice {
    ql_arena *arena;
    const ql_spectra *spectra;
    double unit; /* (2 pi / L)^2, or NaN. */
} lattice;

/* The lowest of any irrep, or NULL. */
static const ql_level *measured(const lattice *l, const char *hadron, int64_t p2)
{
    const ql_level *lowest = NULL;
    for (const ql_matrix_levels *m = l->spectra->items; m < l->spectra->items + l->spectra->count; m++) {
        const char *name = single_hadron(m->correlator);
        if (!name || strcmp(name, hadron) != 0 || m->correlator->quantum_numbers->rows->items->p2 != p2 ||
            !m->spectrum.level_count || m->spectrum.levels->doubt)
            continue;
        if (!lowest || m->spectrum.levels->energy.value < lowest->energy.value)
            lowest = m->spectrum.levels;
    }
    return lowest;
}

/* A hadron has its measured energy, or for want of that sqrt(m^2 + p^2). NaN if it has neither. */
static ql_estimate sum_of_energies(const lattice *l, const ql_row_hadrons *row, bool is_at_rest)
{
    size_t n = l->spectra->configuration_count;
    double *deviations = QL_NEW(l->arena, double, n), sum = 0, spread = 0;
    ql_bins bins = ql_bins_of(n, l->spectra->bin_size);
    for (const ql_hadron_shell *h = row->items; h < row->items + row->count; h++) {
        const ql_level *moving = measured(l, h->hadron, is_at_rest ? 0 : h->p2);
        const ql_level *level = moving ? moving : measured(l, h->hadron, 0);
        if (!level)
            return (ql_estimate){NAN, NAN};
        double known = level->energy.value, energy = moving ? known : sqrt(known * known + l->unit * (double)h->p2);
        /* The level's own error has its bins' widening. */
        double slope = known / energy,
               widening = level->energy.error / ql_jackknife_error(bins, level->energy.deviations);
        sum += energy;
        spread += slope * level->spread;
        for (size_t c = 0; widening > 0 && c < n; c++)
            deviations[c] += slope * widening * level->energy.deviations[c];
    }
    return (ql_estimate){sum, hypot(ql_jackknife_error(bins, deviations), spread)};
}

static int by_energy(const void *left, const void *right)
{
    const ql_free_level *a = left, *b = right;
    return a->energy.value != b->energy.value ? QL_COMPARE(a->energy.value, b->energy.value) : strcmp(a->name, b->name);
}

/* Returns false if an energy is not known. */
static bool list_sums(const lattice *l, const ql_correlator *correlator, bool is_at_rest, ql_free_levels *out)
{
    ql_interner seen = {0};
    bool is_complete = true;
    for (size_t i = 0; i < rows_of(correlator); i++) {
        const ql_row_hadrons *row = &correlator->quantum_numbers->rows[i];
        const char *name = "";
        for (const ql_hadron_shell *h = row->items; h < row->items + row->count; h++)
            name = ql_arena_printf(l->arena, "%s%s%s%s", name, *name ? " " : "", h->hadron,
                                   is_at_rest ? "" : ql_arena_printf(l->arena, "(%" PRId64 ")", h->p2));
        size_t known = seen.strings.count;
        if (row->count < 2 || ql_intern(l->arena, &seen, name, strlen(name)) < known)
            continue;
        ql_estimate energy = sum_of_energies(l, row, is_at_rest);
        is_complete &= !isnan(energy.value);
        if (!isnan(energy.value))
            QL_PUSH(l->arena, out, (ql_free_level){name, energy});
    }
    QL_SORT(out, by_energy);
    return is_complete;
}

void ql_set_frames(ql_arena *arena, ql_spectra *spectra, double length)
{
    const lattice l = {arena, spectra, length > 0 ? pow(2 * M_PI / length, 2) : NAN};
    for (ql_matrix_levels *m = spectra->items; m < spectra->items + spectra->count; m++) {
        const ql_quantum_numbers *q = m->correlator->quantum_numbers;
        m->momentum_squared = NAN;
        if (!q || !ql_is_shown(m))
            continue;
        double p2 = pow((double)q->momentum[0], 2) + pow((double)q->momentum[1], 2) + pow((double)q->momentum[2], 2);
        m->momentum_squared = p2 > 0 ? l.unit * p2 : 0;
        list_sums(&l, m->correlator, true, &m->thresholds);
        if (!list_sums(&l, m->correlator, false, &m->free_levels) && length > 0)
            m->notes[m->note_count++] =
                "Some non-interacting levels are missing: each hadron needs a channel of its own.";
    }
}

ql_estimate ql_centre_of_mass(const ql_matrix_levels *matrix, ql_estimate energy)
{
    double squared = energy.value * energy.value - matrix->momentum_squared;
    if (!(squared > 0))
        return (ql_estimate){NAN, NAN};
    return (ql_estimate){sqrt(squared), energy.error * energy.value / sqrt(squared)};
}

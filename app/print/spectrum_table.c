#include "app/print/spectrum_table.h"

#include "app/cli/messages.h"
#include "base/text.h"

#include <stdio.h>

const char *ql_model_name(ql_fit_model model)
{
    static const char *const names[3][4] = {
        {"sinh", "2 sinh", "sinh + const", "2 sinh + const"},
        {"exp", "2 exp", "exp + const", "2 exp + const"},
        {"cosh", "2 cosh", "cosh + const", "2 cosh + const"},
    };
    return names[model.decay.backward + 1][model.has_excited_state + 2 * model.has_constant];
}

/* "0.8109(12)", with two digits of the error. */
static ql_short_text estimate_text(ql_estimate e)
{
    enum { MOST_DIGITS = 9 };
    ql_short_text text = {"-"};
    int digits = e.error > 0 ? (int)fmax(1 - floor(log10(e.error * 1.00501)), 0) : MOST_DIGITS + 1;
    if (!isnan(e.value) && digits > MOST_DIGITS)
        snprintf(text.text, sizeof text.text, "%.7g", e.value);
    else if (!isnan(e.value))
        snprintf(text.text, sizeof text.text, "%.*f(%.0f)", digits, e.value, e.error * pow(10, digits));
    return text;
}

/* The operators whose own correlators have the most of this level. */
static void print_overlaps(const ql_matrix_levels *m, const ql_level *level)
{
    enum { MOST = 3 };
    static const double LEAST_SHARE = 0.05;
    size_t order = m->spectrum.order, shown[MOST];
    for (size_t count = 0; order > 1 && count < MOST; count++) {
        size_t best = order;
        for (size_t i = 0; i < order; i++) {
            bool is_new = true;
            for (size_t k = 0; k < count; k++)
                is_new &= shown[k] != i;
            best = is_new && (best == order || level->shares[i] > level->shares[best]) ? i : best;
        }
        if (best == order || (count && level->shares[best] < LEAST_SHARE))
            break;
        shown[count] = best;
        printf("%s%s %.0f%%", count ? ", " : "  ", ql_shown(m->operators[best]).text, 100 * level->shares[best]);
    }
}

static void print_level(const ql_matrix_levels *m, size_t number)
{
    const ql_level *level = number < m->spectrum.level_count ? &m->spectrum.levels[number] : NULL;
    printf("  %5zu  ", number);
    if (!level || level->doubt) {
        printf("not determined: %s\n", level ? level->doubt : QL_LOST_LEVEL);
        return;
    }
    printf("%-16s", estimate_text(ql_level_energy(level)).text);
    if (m->momentum_squared > 0)
        printf("%-16s", estimate_text(ql_centre_of_mass(m, ql_level_energy(level))).text);
    printf("%3.0f..%-3.0f  %-14s", level->first, level->last, ql_model_name(level->model));
    if (isnan(level->p_value))
        printf(" %9s %5s", "-", "-");
    else
        printf(" %6.1f/%-2d %5.2f", level->chi2, level->dof, level->p_value);
    print_overlaps(m, level);
    putchar('\n');
}

static void print_free_levels(const ql_matrix_levels *m)
{
    QL_EACH (const ql_free_level, level, &m->free_levels) {
        printf("  %5s  %-16s", "free", estimate_text(level->energy).text);
        if (m->momentum_squared > 0)
            printf("%-16s", estimate_text(ql_centre_of_mass(m, level->energy)).text);
        printf("%s\n", ql_shown(level->name).text);
    }
}

static void print_matrix(const ql_matrix_levels *m)
{
    const ql_spectrum *s = &m->spectrum;
    printf("\n%s", ql_shown(m->correlator->name).text);
    if (m->refusal) {
        printf(" is left out, because %s.\n", m->refusal);
        return;
    }
    if (s->order > 1)
        printf(": %zu operators", s->order);
    if (s->order > 1 && s->level_count)
        printf(", t0 = %g", s->t0);
    printf("\n  level  %-16s%s  %-8s%-14s %9s %5s%s\n", "energy", m->momentum_squared > 0 ? "centre of mass  " : "",
           "window", "model", "chi2/dof", "p", s->order > 1 ? "  overlaps" : "");
    for (size_t n = 0; n < s->level_count + m->lost_count; n++)
        print_level(m, n);
    print_free_levels(m);
    for (size_t i = 0; i < m->note_count; i++)
        printf("  %s\n", m->notes[i]);
}

void ql_print_spectra(const ql_spectra *spectra)
{
    printf("%s: ", ql_shown(spectra->reader.path).text);
    if (spectra->configuration_count == 1)
        printf("1 configuration, so there are no errors\n");
    else
        printf("%zu configurations, with the autocorrelation time %.1f, in bins of %zu\n", spectra->configuration_count,
               spectra->autocorrelation_time, spectra->bin_size);
    for (const ql_matrix_levels *m = spectra->items; m < spectra->items + spectra->count; m++)
        if (m->is_wanted)
            print_matrix(m);
}

/* json_pack takes over each value given with `o`, and fails if one is NULL, so a failure anywhere reaches the top. */
#include "app/print/spectrum_report.h"

#include "app/print/spectrum_table.h"
#include "base/text.h"
#include "ir/quantum_numbers.h"

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *separation(double value)
{
    return isfinite(value) ? json_integer((json_int_t)value) : json_null();
}

static json_t *or_drop(json_t *container, int failure)
{
    if (failure)
        json_decref(container);
    return failure ? NULL : container;
}

static json_t *with_item(json_t *array, json_t *item)
{
    return or_drop(array, json_array_append_new(array, item));
}

static json_t *with_keys(json_t *object, json_t *more)
{
    int failure = json_object_update(object, more);
    json_decref(more);
    return or_drop(object, failure);
}

static json_t *energy_of(const ql_matrix_levels *m, ql_estimate e)
{
    json_t *object = json_pack("{so so}", "energy", number(e.value), "error", number(e.error));
    ql_estimate at_rest = ql_centre_of_mass(m, e);
    return isnan(m->momentum_squared) ? object
                                      : with_keys(object, json_pack("{so so}", "energy_cm", number(at_rest.value),
                                                                    "error_cm", number(at_rest.error)));
}

static json_t *undetermined(const ql_matrix_levels *m, const char *reason)
{
    return with_keys(energy_of(m, (ql_estimate){NAN, NAN}),
                     json_pack("{ss sn sn sn sn}", "reason", reason, "chi2", "dof", "p_value", "overlaps"));
}

static json_t *level_of(const ql_matrix_levels *m, const ql_level *level)
{
    if (level->doubt)
        return undetermined(m, level->doubt);
    json_t *overlaps = json_array();
    for (size_t i = 0; i < m->spectrum.order; i++)
        overlaps = with_item(overlaps, json_pack("{ss so so so so}", "operator", m->operators[i], "size",
                                                 number(level->overlap_sizes[i].value), "error",
                                                 number(level->overlap_sizes[i].error), "phase",
                                                 number(carg(level->overlaps[i])), "share", number(level->shares[i])));
    return with_keys(energy_of(m, ql_level_energy(level)),
                     json_pack("{so so s[oo] ss sb so so so sI so}", "jackknife_error", number(level->energy.error),
                               "spread", number(level->spread), "window", separation(level->first),
                               separation(level->last), "model", ql_model_name(level->model), "correlated",
                               level->is_correlated, "chi2", number(level->chi2), "dof",
                               level->fits ? json_integer(level->dof) : json_null(), "p_value", number(level->p_value),
                               "fits", (json_int_t)level->fits, "overlaps", overlaps));
}

static json_t *channel_of(const ql_matrix_levels *m)
{
    const ql_quantum_numbers *q = m->correlator->quantum_numbers;
    json_t *free_levels = json_array(), *thresholds = json_array();
    QL_EACH (const ql_free_level, level, &m->free_levels)
        free_levels =
            with_item(free_levels, with_keys(json_pack("{ss}", "hadrons", level->name), energy_of(m, level->energy)));
    QL_EACH (const ql_free_level, level, &m->thresholds)
        thresholds =
            with_item(thresholds, json_pack("{ss so so}", "hadrons", level->name, "energy_cm",
                                            number(level->energy.value), "error_cm", number(level->energy.error)));
    return json_pack("{ss s[III] ss so so}", "channel", q->channel, "momentum", (json_int_t)q->momentum[0],
                     (json_int_t)q->momentum[1], (json_int_t)q->momentum[2], "irrep", q->irrep, "non_interacting",
                     free_levels, "thresholds", thresholds);
}

static json_t *matrix_of(const ql_matrix_levels *m)
{
    const ql_spectrum *s = &m->spectrum;
    json_t *levels = json_array(), *notes = json_array();
    for (size_t n = 0; n < s->level_count + m->lost_count; n++)
        levels = with_item(levels, n < s->level_count ? level_of(m, &s->levels[n]) : undetermined(m, QL_LOST_LEVEL));
    for (size_t i = 0; i < m->note_count; i++)
        notes = with_item(notes, json_string(m->notes[i]));
    json_t *object =
        json_pack("{so sI sI so sb sb so so}", "levels", levels, "operators", (json_int_t)s->order, "null_directions",
                  (json_int_t)s->null_count, "t0", separation(s->t0), "vacuum_subtracted", m->is_subtracted, "folded",
                  s->is_folded, "autocorrelation_time", number(s->autocorrelation.time), "notes", notes);
    return m->correlator->quantum_numbers ? with_keys(object, channel_of(m)) : object;
}

json_t *ql_spectra_report(const ql_spectra *spectra)
{
    json_t *matrices = json_object(), *left_out = json_object();
    for (const ql_matrix_levels *m = spectra->items; m < spectra->items + spectra->count; m++) {
        if (m->is_wanted && m->refusal)
            left_out = or_drop(left_out, json_object_set_new(left_out, m->correlator->name, json_string(m->refusal)));
        else if (m->is_wanted)
            matrices = or_drop(matrices, json_object_set_new(matrices, m->correlator->name, matrix_of(m)));
    }
    return json_pack("{sI sI so so}", "configurations", (json_int_t)spectra->configuration_count, "bin_size",
                     (json_int_t)spectra->bin_size, "matrices", matrices, "left_out", left_out);
}

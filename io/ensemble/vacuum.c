#include "io/ensemble/vacuum.h"

#include "io/results/one_points.h"

struct ql_ensemble_vacuum {
    const ql_contents *contents;
    ql_vacuum_shape *shapes; /* For each correlator; without terms if it has no one-point functions. */
    ql_complex **means;      /* For each one-point function. */
};

static ql_status add_to_means(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    (void)err;
    const ql_ensemble_vacuum *v = context;
    const ql_contents *contents = v->contents;
    for (size_t c = 0; c < contents->correlator_count; c++)
        for (size_t i = 0, points = ql_contents_points(contents, &contents->correlators[c]); v->means[c] && i < points;
             i++)
            v->means[c][i] += batch->values[c][i] / (double)contents->configuration_count;
    return QL_OK;
}

ql_status ql_ensemble_subtract_vacuum(ql_ensemble *ensemble, ql_error *err)
{
    const ql_contents *contents = &ensemble->contents;
    size_t count = contents->correlator_count;
    ql_ensemble_vacuum v = {contents, QL_NEW(ensemble->arena, ql_vacuum_shape, count),
                            QL_NEW(ensemble->arena, ql_complex *, count)};
    bool has_any = false;
    for (size_t c = 0; c < count; c++) {
        if (!ql_has_one_points(contents->correlators, count, c))
            continue;
        has_any = true;
        QL_TRY(ql_vacuum_shape_of(contents, c, &v.shapes[c], err));
        for (size_t end = c + 1; end <= c + 2; end++)
            v.means[end] =
                QL_NEW(ensemble->arena, ql_complex, ql_contents_points(contents, &contents->correlators[end]));
    }
    if (has_any) {
        QL_TRY(ql_ensemble_read(ensemble, 0, add_to_means, &v, err));
        ensemble->vacuum = QL_COPY(ensemble->arena, &v, 1);
    }
    return QL_OK;
}

void ql_subtract_from_batch(const ql_ensemble_vacuum *vacuum, const ql_ensemble_batch *batch)
{
    const ql_contents *contents = vacuum->contents;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        for (size_t i = 0; vacuum->shapes[c].terms && i < batch->count; i++) {
            ql_complex *own[3];
            for (size_t k = 0; k < QL_COUNT(own); k++)
                own[k] = batch->values[c + k] + i * ql_contents_points(contents, &contents->correlators[c + k]);
            ql_subtract_vacuum(vacuum->shapes[c], ql_contents_separations(contents, &contents->correlators[c]),
                               (ql_one_points){own[1], own[2]},
                               (ql_one_points){vacuum->means[c + 1], vacuum->means[c + 2]}, own[0]);
        }
    }
}

/* The amplitudes are linear, and are solved for at each trial of the energy and the gap. Those two take Gauss-Newton
 * steps that are halved until chi^2 falls: the variable projection of Golub and Pereyra, in Kaufman's form. */
#include "analysis/spectrum/fit.h"

#include "base/number.h"

#include <string.h>

enum { MOST_PARAMETERS = 5, MOST_STEPS = 40, MOST_HALVINGS = 12 };
static const double PRIOR_WIDTH = 0.55;
/* |B| / A at the window's start. Beyond it the excited state is the signal, and the lower one may be noise. */
static const double MOST_EXCITED = 1.5;

/* The parameters are the `linear` amplitudes, of which A is the first, then the energy and the gap's logarithm. */
typedef struct fitter {
    const ql_fit_points *points;
    ql_fit_model model;
    size_t first, end, linear, count;
    double *data, *residual, *columns[MOST_PARAMETERS]; /* All whitened: y, y - model, and the model's derivatives. */
    double parameters[MOST_PARAMETERS], chi2;
} fitter;

int ql_fit_dof(ql_fit_model model, size_t points)
{
    return (int)points - 2 - model.has_excited_state - model.has_constant;
}

static double dot(const fitter *f, const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = f->first; i < f->end; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Solves (J^T J + prior) x = b for the first `n` parameters. */
static bool solve_normal(const fitter *f, size_t n, double *b, size_t count)
{
    double normal[MOST_PARAMETERS * MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            normal[i * n + j] = dot(f, f->columns[i], f->columns[j]);
    if (n == f->linear + 2)
        normal[n * n - 1] += 1 / (PRIOR_WIDTH * PRIOR_WIDTH);
    return ql_solve_positive(n, normal, b, count);
}

static double prior_pull(const fitter *f)
{
    return f->model.has_excited_state ? (f->parameters[f->linear + 1] - log(f->points->likely_gap)) / PRIOR_WIDTH : 0;
}

/* Sets the best amplitudes and chi^2. It leaves the slopes of the two states in the last columns, as they are. */
static bool try_energies(fitter *f, double energy, double log_gap)
{
    const double *t = f->points->t;
    double gap = exp(log_gap);
    f->parameters[f->linear] = energy;
    f->parameters[f->linear + 1] = log_gap;
    for (size_t i = f->first; i < f->end; i++) {
        f->columns[0][i] = ql_decay_at(f->model.decay, energy, t[i], t[f->first], &f->columns[f->linear][i]);
        if (f->model.has_excited_state)
            f->columns[1][i] =
                ql_decay_at(f->model.decay, energy + gap, t[i], t[f->first], &f->columns[f->linear + 1][i]);
    }
    for (size_t k = 0; k < f->linear - f->model.has_constant; k++)
        ql_whiten(f->points->whitening, f->first, f->columns[k]);
    for (size_t k = 0; k < f->linear; k++)
        f->parameters[k] = dot(f, f->columns[k], f->data);
    if (!solve_normal(f, f->linear, f->parameters, 1))
        return false;
    for (size_t i = f->first; i < f->end; i++) {
        f->residual[i] = f->data[i];
        for (size_t k = 0; k < f->linear; k++)
            f->residual[i] -= f->parameters[k] * f->columns[k][i];
    }
    f->chi2 = dot(f, f->residual, f->residual) + prior_pull(f) * prior_pull(f);
    return isfinite(f->chi2);
}

/* Turns the slopes of the last trial into the derivatives by the energy and by the gap's logarithm. */
static void differentiate(fitter *f)
{
    double *by_energy = f->columns[f->linear], *by_gap = f->columns[f->linear + 1];
    double gap = exp(f->parameters[f->linear + 1]);
    for (size_t i = f->first; i < f->end; i++) {
        double excited = f->model.has_excited_state ? f->parameters[1] * by_gap[i] : 0;
        by_energy[i] = f->parameters[0] * by_energy[i] + excited;
        by_gap[i] = gap * excited;
    }
    for (size_t k = f->linear; k < f->count; k++)
        ql_whiten(f->points->whitening, f->first, f->columns[k]);
}

static bool minimise(fitter *f)
{
    /* The fall of chi^2 that a step promises: the square of its length in errors. */
    const double converged = f->model.has_excited_state ? 3e-3 : 1e-6;
    size_t n = f->count, at = f->linear;
    for (int i = 0; i < MOST_STEPS; i++) {
        differentiate(f);
        double gradient[MOST_PARAMETERS] = {0}, step[MOST_PARAMETERS] = {0};
        for (size_t k = at; k < n; k++)
            step[k] = gradient[k] = dot(f, f->columns[k], f->residual) - (k > at ? prior_pull(f) / PRIOR_WIDTH : 0);
        if (!solve_normal(f, n, step, 1))
            return false;
        double energy = f->parameters[at], log_gap = f->parameters[at + 1], chi2 = f->chi2;
        if (step[at] * gradient[at] + step[at + 1] * gradient[at + 1] < converged)
            return true;
        double share = fmin(1, fmin(1 / fabs(step[at + 1]), energy / 2 / fabs(step[at])));
        int halvings = 0;
        while (!try_energies(f, energy + share * step[at], log_gap + share * step[at + 1]) || f->chi2 >= chi2) {
            share /= 2;
            if (++halvings == MOST_HALVINGS)
                return false;
        }
    }
    return false;
}

/* W^T J x: the derivative by each y of the parameter whose row of the inverse normal matrix is x. */
static double *response_of(ql_arena *arena, const fitter *f, const double *x)
{
    double *response = QL_NEW(arena, double, f->end);
    for (size_t k = 0; k < f->count; k++)
        for (size_t i = f->first; i < f->end; i++)
            response[i] += x[k] * f->columns[k][i];
    ql_whiten_transposed(f->points->whitening, f->first, response);
    return response;
}

/* No state outweighs the whole correlator, so the points before the window bound the excited one too. */
static bool is_plausible(const fitter *f)
{
    const double *t = f->points->t;
    double excited = fabs(f->parameters[1]), energy = f->parameters[f->linear] + exp(f->parameters[f->linear + 1]);
    return excited <= MOST_EXCITED * f->parameters[0] &&
           excited * exp(energy * (t[f->first] - t[0])) <= MOST_EXCITED * f->points->y[0];
}

bool ql_fit_window(ql_arena *arena, const ql_fit_points *points, ql_fit_model model, size_t first, double guess,
                   ql_fit *out)
{
    size_t end = points->whitening->count, linear = 1 + (size_t)model.has_excited_state + model.has_constant;
    double *room = QL_NEW(arena, double, (2 + MOST_PARAMETERS) * end);
    fitter f = {points, model, first, end, linear, linear + 1 + model.has_excited_state, room, room + end, {0}, {0}, 0};
    for (size_t k = 0; k < MOST_PARAMETERS; k++)
        f.columns[k] = room + (2 + k) * end;
    memcpy(f.data, points->y, end * sizeof *f.data);
    ql_whiten(points->whitening, first, f.data);
    for (size_t i = first; model.has_constant && i < end; i++)
        f.columns[linear - 1][i] = 1;
    if (model.has_constant)
        ql_whiten(points->whitening, first, f.columns[linear - 1]);
    if (!try_energies(&f, guess, log(points->likely_gap)) || !minimise(&f) || f.parameters[0] <= 0)
        return false;
    if (model.has_excited_state && !is_plausible(&f))
        return false;

    /* The fit's amplitude is that at its first point, so ln A = ln parameters[0] + E t. */
    double inverse[2 * MOST_PARAMETERS] = {0}, origin = points->t[first], energy = f.parameters[linear];
    inverse[linear] = 1;
    inverse[f.count] = 1 / f.parameters[0];
    inverse[f.count + linear] = origin;
    if (!solve_normal(&f, f.count, inverse, 2))
        return false;
    *out = (ql_fit){.model = model,
                    .first = first,
                    .end = end,
                    .energy = energy,
                    .log_amplitude = log(f.parameters[0]) + energy * origin,
                    .gap = model.has_excited_state ? exp(f.parameters[linear + 1]) : NAN,
                    .chi2 = f.chi2,
                    .dof = ql_fit_dof(model, end - first),
                    .energy_response = response_of(arena, &f, inverse),
                    .amplitude_response = response_of(arena, &f, inverse + f.count),
                    .prior_error = model.has_excited_state ? fabs(inverse[linear + 1]) / PRIOR_WIDTH : 0};
    return true;
}

/* Q(dof / 2, x) with x = chi^2 / 2, by Q(a + 1, x) = Q(a, x) + x^a exp(-x) / a! */
double ql_p_value(double chi2, int dof)
{
    double x = chi2 / 2, sum = dof % 2 ? erfc(sqrt(x)) : 0;
    double term = dof % 2 ? 2 * sqrt(x / M_PI) * exp(-x) : exp(-x);
    for (int twice_a = dof % 2; twice_a < dof; twice_a += 2) {
        sum += term;
        term *= 2 * x / (twice_a + 2);
    }
    return dof > 0 ? fmin(sum, 1) : NAN;
}

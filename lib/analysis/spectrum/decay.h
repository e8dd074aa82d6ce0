/* How one state falls with the separation t on a lattice of the extent T. No state. */
#ifndef QL_ANALYSIS_SPECTRUM_DECAY_H
#define QL_ANALYSIS_SPECTRUM_DECAY_H

/* exp(-E t) + backward exp(-E (T - t)), where `backward` is 1 for a cosh, -1 for a sinh, or 0. */
typedef struct ql_decay {
    double extent;
    int backward;
} ql_decay;

/* That, times exp(E origin). Its derivative by the energy goes to *slope. */
double ql_decay_at(ql_decay decay, double energy, double t, double origin, double *slope);

/* The energy with which it falls by the factor `ratio` from t to `later`, or NaN. Its derivative by the logarithm of
 * that factor goes to *slope. */
double ql_effective_energy(ql_decay decay, double ratio, double t, double later, double *slope);

#endif

#include "analysis/vacuum.h"

void ql_subtract_vacuum(ql_vacuum_shape shape, size_t separations, ql_one_points own, ql_one_points mean,
                        ql_complex *correlator)
{
    size_t sinks = shape.rows * shape.row_size, sources = shape.columns * shape.column_size;
    double weight = 1 / (double)shape.terms;
    for (size_t term = 0; term < separations * shape.terms; term++) {
        ql_complex *values = correlator + term / shape.terms * sinks * sources;
        for (size_t i = 0; i < sinks; i++) {
            ql_complex a = weight * own.sink[term * sinks + i], mean_a = weight * mean.sink[term * sinks + i];
            const ql_complex *b = own.source + term * sources, *mean_b = mean.source + term * sources;
            for (size_t column = 0; column < shape.columns; column++) {
                size_t block = i / shape.row_size * shape.columns + column;
                ql_complex *value = values + (block * shape.row_size + i % shape.row_size) * shape.column_size;
                for (size_t j = 0; j < shape.column_size; j++)
                    value[j] -= (a - mean_a) * *mean_b++ + mean_a * *b++;
            }
        }
    }
}

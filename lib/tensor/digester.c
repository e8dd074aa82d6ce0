#include "tensor/digester.h"

#include "tensor/numbers.h"

enum { SAMPLES = 128 };                    /* Of each piece. */
static const double uniform_within = 1e-5; /* In the square of the modulus. */

void ql_digester_begin(ql_digester *digester, const ql_shape *shape)
{
    digester->xxh3 = ql_xxh3_widest();
    digester->is_scalar = ql_shape_elements(shape) == 1;
    digester->is_uneven = false;
    digester->unit = digester->squares = digester->elements = 0;
    digester->xxh3->begin(&digester->state);
    digester->header = ql_hash_bytes(shape->length, (size_t)shape->rank * sizeof *shape->length);
}

void ql_digester_hash(ql_digester *digester, const void *bytes, size_t size)
{
    digester->xxh3->add(&digester->state, bytes, size);
}

static inline double square_at(const void *numbers, ql_precision precision, size_t at, double scale)
{
    ql_complex value = ql_tensor_get(numbers, precision, at) * scale;
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

void ql_digester_inspect(ql_digester *digester, const void *numbers, ql_precision precision, size_t count)
{
    digester->elements += (double)count;
    size_t at = 0;
    for (; at < count && digester->unit == 0; at++) {
        ql_complex value = ql_tensor_get(numbers, precision, at);
        digester->unit = value == 0 ? 0 : cabs(value);
    }
    if (digester->unit == 0)
        return;
    double scale = 1 / digester->unit;
    for (; at < count && !digester->is_uneven; at++) {
        double square = square_at(numbers, precision, at, scale);
        digester->is_uneven = !(square < uniform_within * uniform_within || fabs(square - 1) < uniform_within);
    }
    /* Steps of the golden ratio fall in with no stride of the tensor. */
    size_t samples = QL_MIN(count, SAMPLES), step = count > SAMPLES ? (size_t)(0.6180339887 * (double)count) | 1 : 1;
    double squares = 0;
    at = 0;
    for (size_t i = 0; i < samples; i++, at += step, at -= at < count ? 0 : count)
        squares += square_at(numbers, precision, at, scale);
    digester->squares += squares * (double)count / (double)samples;
}

ql_digest ql_digester_end(const ql_digester *digester, int exponent)
{
    bool is_uniform = digester->unit == 0 || !(digester->is_uneven || digester->is_scalar);
    double size = ldexp(digester->unit * sqrt(digester->squares / digester->elements), exponent);
    return (ql_digest){ql_hash_step(digester->header, digester->xxh3->end(&digester->state)),
                       is_uniform ? QL_DIGEST_UNIFORM : 0, isfinite(size) ? size : 0};
}

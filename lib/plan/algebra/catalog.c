#include "plan/algebra/catalog.h"

#include "plan/algebra/sparse.h"

#include <string.h>

enum { LONGEST_GAMMA = 16 };

static uint32_t squeezed_form(ql_axes *axes, const ql_tensor *tensor)
{
    ql_form form = {0};
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->shape.length[axis] > 1) {
            form.group[form.rank] = tensor->symmetry.group[axis];
            form.length[form.rank++] = tensor->shape.length[axis];
        }
    return ql_form_id(axes, &form);
}

static void count_runs(ql_catalog *catalog)
{
    const ql_times *times = &catalog->diagrams->times;
    size_t pairs = times->source_count * times->separation_count;
    ql_arena *scratch = ql_arena_child(catalog->arena);
    ql_numbering sinks = {0};
    for (size_t i = 0; i < pairs && sinks.keys.count < (uint64_t)times->extent; i++) {
        ql_pair pair = ql_pair_at(times, i);
        ql_number(scratch, &sinks, (uint64_t)ql_modulo(pair.source + pair.separation, times->extent));
    }
    catalog->runs[QL_ON_NOTHING] = 1;
    catalog->runs[QL_ON_SOURCE] = (double)times->source_count;
    catalog->runs[QL_ON_SINK] = (double)sinks.keys.count;
    catalog->runs[QL_ON_PAIR] = (double)pairs;
    ql_arena_destroy(scratch);
}

void ql_catalog_init(ql_catalog *catalog, ql_arena *arena, const ql_diagrams *diagrams)
{
    *catalog = (ql_catalog){.arena = arena, .diagrams = diagrams};
    ql_axes_init(&catalog->axes, arena);
    for (const ql_tensor *tensor = diagrams->tensors; catalog->atoms.count < diagrams->tensor_count; tensor++) {
        ql_atom atom = {.tensor = tensor,
                        .values = tensor->kind == QL_TENSOR_CONSTANT ? tensor->values : NULL,
                        .form = squeezed_form(&catalog->axes, tensor),
                        .dependence = tensor->dependence,
                        .is_real = tensor->kind == QL_TENSOR_SIGN};
        QL_PUSH(arena, &catalog->atoms, atom);
    }
    count_runs(catalog);
}

bool ql_is_gamma(const ql_form *form, const ql_complex *values)
{
    int64_t n = form->length[0];
    if (form->rank != 2 || form->length[1] != n || n > LONGEST_GAMMA)
        return false;
    for (int64_t i = 0; i < n; i++) {
        int in_row = 0, in_column = 0;
        for (int64_t k = 0; k < n; k++) {
            in_row += values[i * n + k] != 0;
            in_column += values[k * n + i] != 0;
        }
        if (in_row != 1 || in_column != 1)
            return false;
    }
    return true;
}

static bool equals_transpose(int64_t n, const ql_complex *values, int sign)
{
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k <= i; k++)
            if (values[i * n + k] != sign * values[k * n + i])
                return false;
    return true;
}

static ql_atom describe_constant(ql_catalog *catalog, ql_form form, const ql_complex *values, size_t count)
{
    ql_atom atom = {.values = values, .label_rank = (uint32_t)catalog->atoms.count, .is_real = true};
    for (size_t i = 0; i < count; i++)
        atom.is_real &= cimag(values[i]) == 0;
    atom.is_gamma = ql_is_gamma(&form, values);
    for (int sign = -1; atom.is_gamma && sign <= 1; sign += 2)
        if (equals_transpose(form.length[0], values, sign))
            form.group[0] = form.group[1] = (int8_t)sign;
    atom.form = ql_form_id(&catalog->axes, &form);
    return atom;
}

uint32_t ql_catalog_constant(ql_catalog *catalog, const ql_form *form, ql_complex *values, ql_complex *scale)
{
    size_t count = (size_t)ql_form_elements(form), pivot = 0;
    for (size_t i = 1; i < count; i++)
        if (ql_magnitude(values[i]) > 1.5 * ql_magnitude(values[pivot]))
            pivot = i;
    *scale = values[pivot];
    for (size_t i = 0; i < count; i++) {
        ql_complex value = values[i] == *scale ? 1 : values[i] == 0 ? 0 : values[i] / *scale;
        values[i] = ql_complex_of(creal(value) + 0.0, cimag(value) + 0.0); /* No -0: the bytes are compared. */
    }
    uint32_t numbers = ql_intern(catalog->arena, &catalog->numbers, values, count * sizeof *values);
    uint64_t key = (uint64_t)numbers << 32 | ql_form_id(&catalog->axes, form);
    size_t atom = catalog->diagrams->tensor_count + ql_number(catalog->arena, &catalog->constants, key);
    if (atom == catalog->atoms.count) {
        ql_atom made = describe_constant(catalog, *form, catalog->numbers.strings.items[numbers].bytes, count);
        QL_PUSH(catalog->arena, &catalog->atoms, made);
    }
    return (uint32_t)atom;
}

uint32_t ql_catalog_packing(ql_catalog *catalog, int64_t length)
{
    uint32_t form = ql_form_id(&catalog->axes, &(ql_form){{length * (length - 1) / 2, length, length}, {0, -1, -1}, 3});
    size_t atom = catalog->diagrams->tensor_count +
                  ql_number(catalog->arena, &catalog->constants, (uint64_t)QL_NONE << 32 | form);
    if (atom == catalog->atoms.count)
        QL_PUSH(catalog->arena, &catalog->atoms,
                (ql_atom){.form = form, .label_rank = (uint32_t)atom, .is_real = true, .is_packing = true});
    return (uint32_t)atom;
}

uint32_t ql_pattern_id(ql_catalog *catalog, const ql_joint *joints, int rank)
{
    return ql_intern(catalog->arena, &catalog->patterns, joints, (size_t)rank * sizeof *joints);
}

ql_signed_pattern ql_pattern_rewire(ql_catalog *catalog, uint32_t pattern, uint32_t order, uint32_t form)
{
    const ql_form *shape = ql_form_of(&catalog->axes, form);
    if (order == QL_IDENTITY && !ql_form_has_symmetry(shape))
        return (ql_signed_pattern){pattern, 1};
    uint64_t wiring = ql_number(catalog->arena, &catalog->wirings, (uint64_t)order << 32 | form);
    uint32_t id = ql_number(catalog->arena, &catalog->rewirings, wiring << 32 | pattern);
    if (id < catalog->rewired.count)
        return catalog->rewired.items[id];
    const ql_joint *old = ql_pattern_of(catalog, pattern);
    ql_joint joints[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < shape->rank; k++)
        joints[k] = old[k] < 0 ? old[k] : ql_order_of(&catalog->axes, order)[old[k]];
    int sign = ql_sort_within_groups(joints, shape->group, (int)shape->rank);
    ql_signed_pattern answer = {ql_pattern_id(catalog, joints, (int)shape->rank), sign};
    QL_PUSH(catalog->arena, &catalog->rewired, answer);
    return answer;
}

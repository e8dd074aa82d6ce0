#include "formula/formula.h"

#include <math.h>
#include <string.h>

bool ql_is_finite(ql_complex value)
{
    return isfinite(creal(value)) && isfinite(cimag(value));
}

static ql_status combine_children(const ql_expr *expr, ql_key_reader keys, ql_place place, ql_complex *value,
                                  ql_error *err)
{
    bool is_product = expr->kind == QL_EXPR_PRODUCT;
    *value = is_product;
    QL_EACH_CHILD (child, expr) {
        ql_complex part;
        QL_TRY(ql_constant_value(child, keys, place, &part, err));
        part = child->is_negated ? -part : part;
        *value = is_product ? *value * part : *value + part;
    }
    return QL_OK;
}

ql_status ql_constant_value(const ql_expr *expr, ql_key_reader keys, ql_place place, ql_complex *value, ql_error *err)
{
    if (expr->kind == QL_EXPR_NUMBER) {
        *value = expr->number;
        return QL_OK;
    }
    if (expr->kind == QL_EXPR_KEY) {
        int64_t key = 0;
        QL_TRY(keys.read(keys.context, expr, &key));
        *value = (double)key;
        return QL_OK;
    }
    QL_TRY(combine_children(expr, keys, place, value, err));
    if (expr->kind == QL_EXPR_CONJ || expr->kind == QL_EXPR_ADJ) {
        *value = conj(*value);
    } else if (expr->kind == QL_EXPR_SQRT) {
        /* The sign of a zero must not choose the side of the cut. */
        *value = csqrt(cimag(*value) == 0 ? ql_complex_of(creal(*value), 0) : *value);
    } else if (expr->kind == QL_EXPR_INVERSE) {
        if (*value == 0)
            return ql_fail_at(err, place, "division by zero");
        *value = 1 / *value;
    }
    return ql_is_finite(*value) ? QL_OK : ql_fail_at(err, place, "this constant overflows: the limit is 1e308");
}

const ql_tuples *ql_set_case(const ql_set *set, int64_t key)
{
    uint32_t at = set->has_key ? ql_number_find(&set->cases, (uint64_t)key) : 0;
    return at == QL_NONE ? NULL : &set->tuples[at];
}

double ql_arrangement_count(const ql_tuples *tuples, int key_count)
{
    double count = 1;
    for (int taken = 0; taken < key_count / tuples->width; taken++)
        count *= QL_MAX((double)tuples->count - taken, 0);
    return count;
}

void ql_arrangement(const ql_tuples *tuples, int key_count, size_t way, int64_t *values)
{
    size_t width = (size_t)tuples->width, picks = (size_t)key_count / width, chosen[QL_MAX_SCOPE] = {0};
    /* The Lehmer code of `way`, decoded from its last digit, gives the arrangements in lexical order. */
    for (size_t pick = picks; pick-- > 0;) {
        chosen[pick] = way % (tuples->count - pick);
        way /= tuples->count - pick;
        for (size_t later = pick + 1; later < picks; later++)
            chosen[later] += chosen[later] >= chosen[pick];
    }
    for (size_t pick = 0; pick < picks; pick++)
        memcpy(values + pick * width, tuples->values + chosen[pick] * width, width * sizeof *values);
}

static bool program_uses(const ql_vocabulary *vocabulary, uint32_t key, int place)
{
    const struct ql_interned *program = &vocabulary->keys.strings.items[key];
    const ql_key_step *steps = program->bytes;
    for (size_t i = 0; i < program->size / sizeof *steps; i++)
        if (steps[i].operation == '$' && steps[i].operand == place)
            return true;
    return false;
}

static bool expr_uses(const ql_vocabulary *vocabulary, const ql_expr *expr, int place)
{
    if (expr->kind == QL_EXPR_KEY || expr->kind == QL_EXPR_BOUNDARY)
        return program_uses(vocabulary, expr->key, place);
    if (expr->kind == QL_EXPR_SUM_OVER || expr->kind == QL_EXPR_MEAN_OVER)
        return expr->binding->set->has_key && program_uses(vocabulary, expr->binding->set_key, place);
    if (expr->kind != QL_EXPR_USE)
        return false;
    const struct ql_interned *list = &vocabulary->key_lists.strings.items[expr->use.keys];
    const uint32_t *keys = list->bytes;
    for (size_t i = 0; i < list->size / sizeof *keys; i++)
        if (program_uses(vocabulary, keys[i], place))
            return true;
    return false;
}

bool ql_formula_uses_key(const ql_vocabulary *vocabulary, const ql_formula *formula, int place)
{
    for (const ql_expr *expr = formula->root; expr < formula->root + formula->root->size; expr++)
        if (expr_uses(vocabulary, expr, place))
            return true;
    return false;
}

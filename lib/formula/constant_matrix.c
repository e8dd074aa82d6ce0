#include "formula/constant_matrix.h"

enum { MOST_ROWS = 64, MOST_FACTORS = 8, MOST_STEPS = 1 << 20, MOST_DEPTH = 3 };

static const ql_complex *evaluate(const ql_draft *draft, uint32_t number, int *size, int depth);

/* One term of a definition. */
typedef struct product {
    ql_complex coefficient;
    const ql_complex *matrices[MOST_FACTORS];
    const ql_subscript *indices[MOST_FACTORS];
    int count;
    int64_t index_count;
} product;

static bool take_factor(const ql_draft *draft, const ql_expr *factor, int *size, int depth, product *p)
{
    if (factor->kind == QL_EXPR_NUMBER) {
        p->coefficient *= factor->number;
        return true;
    }
    if (factor->kind != QL_EXPR_USE || p->count == MOST_FACTORS)
        return false;
    int rank;
    const ql_subscript *index = p->indices[p->count] = ql_subscripts_of(&draft->job->vocabulary, factor, &rank);
    if (rank != 2 || index[0].number < 0 || index[1].number < 0)
        return false;
    p->index_count = QL_MAX(p->index_count, QL_MAX(index[0].number, index[1].number) + 1);
    p->matrices[p->count] = evaluate(draft, factor->use.symbol, size, depth + 1);
    return p->matrices[p->count++] != NULL;
}

/* Goes through all values of the indices, which are the digits of `step`; the open ones are the lowest. */
static void add_product(const product *p, int size, int64_t steps, ql_complex *sum)
{
    for (int64_t step = 0; step < steps; step++) {
        int64_t digit[2 + 2 * MOST_FACTORS] = {0};
        for (int64_t k = 0, rest = step; k < p->index_count; k++, rest /= size)
            digit[k] = rest % size;
        ql_complex value = p->coefficient;
        for (int f = 0; f < p->count; f++)
            value *= p->matrices[f][digit[p->indices[f][0].number] * size + digit[p->indices[f][1].number]];
        sum[digit[0] * size + digit[1]] += value;
    }
}

static const ql_complex *evaluate_definition(const ql_draft *draft, const ql_expr *root, int *size, int depth)
{
    ql_complex *sum = NULL;
    QL_EACH_CHILD (term, root) {
        product p = {.coefficient = term->is_negated ? -1 : 1};
        QL_EACH_CHILD (factor, term)
            if (!take_factor(draft, factor, size, depth, &p))
                return NULL;
        double steps = pow(*size, (double)p.index_count);
        if (steps > MOST_STEPS)
            return NULL;
        sum = sum ? sum : QL_NEW(draft->arena, ql_complex, (size_t)*size * (size_t)*size);
        add_product(&p, *size, (int64_t)steps, sum);
    }
    return sum;
}

/* All matrices must have the same *size, which is 0 until one is found. */
static const ql_complex *evaluate(const ql_draft *draft, uint32_t number, int *size, int depth)
{
    const ql_symbol *symbol = &draft->symbols.items[number];
    if (symbol->key_count || depth > MOST_DEPTH)
        return NULL;
    if (symbol->kind == QL_SYMBOL_DEFINITION)
        return symbol->formulas && symbol->index_count == 2
                   ? evaluate_definition(draft, symbol->formulas->root, size, depth)
                   : NULL;
    const ql_entry *entry = symbol->kind == QL_SYMBOL_ENTRY ? &draft->entries[symbol->number] : NULL;
    if (entry && (entry->array_rank != 2 || entry->array_length[0] != entry->array_length[1] || entry->has_take))
        return NULL;
    int64_t rows = entry ? entry->array_length[0] : 4;
    if (rows > MOST_ROWS || (*size && *size != rows))
        return NULL;
    *size = (int)rows;
    return entry ? entry->values : symbol->matrix;
}

const ql_complex *ql_constant_matrix(const ql_draft *draft, uint32_t symbol, int *size)
{
    *size = 0;
    return evaluate(draft, symbol, size, 0);
}

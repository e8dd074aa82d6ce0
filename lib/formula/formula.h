/* Formulas as trees, with their names looked up. The job's arena owns all of it; read-only once the job is made. */
#ifndef QL_FORMULA_FORMULA_H
#define QL_FORMULA_FORMULA_H

#include "base/error.h"
#include "base/hash.h"
#include "ir/key.h"
#include "ir/shape.h"

enum {
    QL_MAX_SCOPE = 64,    /* Keys in scope at once. */
    QL_MAX_NESTING = 200, /* Parentheses and sums within one formula. */
};

/* The scope of a correlator begins with these, and goes on with the keys of its families. */
enum { QL_SCOPE_T, QL_SCOPE_T0, QL_SCOPE_DT, QL_SCOPE_TIMES };

/* What a use writes for one axis. */
typedef struct ql_subscript {
    /* An index if >= 0: first the left-hand side's, in order, then the summed ones, numbered afresh in each of the
     * formula's outermost terms. Otherwise the component -1 - number. */
    int64_t number;
    int64_t name; /* Of an index, in `names`. */
} ql_subscript;

/* Tuples of integers, all of one width and all different. */
typedef struct ql_tuples {
    const int64_t *values;
    size_t count;
    int width;
} ql_tuples;

/* One list of tuples, or one for each value of a key. */
typedef struct ql_set {
    const char *name;
    bool has_key;
    ql_numbering cases; /* The key's values. */
    const ql_tuples *tuples;
} ql_set;

/* "x, y, z in shell(n)": brings `key_count` more keys into scope. */
typedef struct ql_binding {
    const ql_set *set;
    uint32_t set_key; /* If the set has one. */
    int key_count;    /* Several times the set's width if they take distinct tuples of it. */
} ql_binding;

typedef enum ql_expr_kind {
    QL_EXPR_NUMBER,
    QL_EXPR_KEY, /* A key's value, as a number. */
    QL_EXPR_BOUNDARY,
    QL_EXPR_USE,
    /* These have one child or more. */
    QL_EXPR_SUM,
    QL_EXPR_PRODUCT,
    /* These have one child. */
    QL_EXPR_CONJ,
    QL_EXPR_ADJ,
    QL_EXPR_SQRT,
    QL_EXPR_INVERSE,
    QL_EXPR_SUM_OVER, /* Each binding after the first is a sum that is the direct child of the one before. */
    QL_EXPR_MEAN_OVER
} ql_expr_kind;

/* A tree is an array in which each node is followed by its children's trees. */
typedef struct ql_expr {
    uint8_t kind;
    bool is_negated;
    uint16_t file; /* Among the job's files. */
    uint32_t line, column;
    uint32_t size; /* Its tree's nodes. */
    union {
        ql_complex number;
        uint32_t key; /* Key, boundary: in `keys`. */
        struct {
            uint32_t symbol, keys, subscripts; /* The last two in `key_lists` and `subscript_lists`. */
        } use;
        const ql_binding *binding;
    };
} ql_expr;

#define QL_EACH_CHILD(child, parent)                                                                                   \
    for (const ql_expr *child = (parent) + 1; child < (parent) + (parent)->size; child += child->size)

/* "name[a,b]: formula" without the name. */
typedef struct ql_formula {
    const ql_expr *root; /* A sum, of its outermost terms. */
    const char *const *open_names;
    int open_count;
    uint32_t summed_count; /* The most that an outermost term has. */
} ql_formula;

/* The small parts that formulas repeat, each kept once. */
typedef struct ql_vocabulary {
    ql_interner names;           /* Text with its final NUL. */
    ql_interner keys;            /* Arrays of ql_key_step. */
    ql_interner key_lists;       /* Arrays of uint32_t: positions in `keys`. */
    ql_interner subscript_lists; /* Arrays of ql_subscript. */
} ql_vocabulary;

static inline const char *ql_name_text(const ql_vocabulary *vocabulary, int64_t name)
{
    return vocabulary->names.strings.items[name].bytes;
}

static inline const ql_subscript *ql_subscripts_of(const ql_vocabulary *vocabulary, const ql_expr *use, int *count)
{
    const struct ql_interned *list = &vocabulary->subscript_lists.strings.items[use->use.subscripts];
    *count = (int)(list->size / sizeof(ql_subscript));
    return list->bytes;
}

/* Whether the formula names the key at this place of its scope. */
bool ql_formula_uses_key(const ql_vocabulary *vocabulary, const ql_formula *formula, int place);

/* Gives the value of a QL_EXPR_KEY. */
typedef struct ql_key_reader {
    ql_status (*read)(void *context, const ql_expr *key, int64_t *value);
    void *context;
} ql_key_reader;

/* Evaluates a tree of numbers and keys, leaving out its root's negation. A division by zero or an overflow is an error
 * at `place`. */
ql_status ql_constant_value(const ql_expr *expr, ql_key_reader keys, ql_place place, ql_complex *value, ql_error *err);

bool ql_is_finite(ql_complex value);

const ql_tuples *ql_set_case(const ql_set *set, int64_t key); /* Or NULL. A set without a key ignores it. */

/* The ways to give `key_count` keys their values from distinct tuples, and the values of way number `way`. */
double ql_arrangement_count(const ql_tuples *tuples, int key_count);
void ql_arrangement(const ql_tuples *tuples, int key_count, size_t way, int64_t *values);

#endif

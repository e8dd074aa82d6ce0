#include "formula/spin.h"

#include "formula/parser.h"

#include <string.h>

enum { SPINS = 4, MOST_CASES = 16 };

static const struct predefined {
    const char *name, *head;
    int first_case; /* The key of the first formula, or -1 without a key. */
    const char *formulas[MOST_CASES];
} PREDEFINED[] = {
    {"unit", NULL, -1, {NULL}},
    {"C", "C[a,b]", -1, {"g2[a,c] g4[c,b]"}},
    {"Pplus", "Pplus[a,b]", -1, {"(unit[a,b] + g4[a,b]) / 2"}},
    {"Pminus", "Pminus[a,b]", -1, {"(unit[a,b] - g4[a,b]) / 2"}},
    {"g", "g(mu)[a,b]", 1, {"g1[a,b]", "g2[a,b]", "g3[a,b]", "g4[a,b]", "g5[a,b]"}},
    /* Chroma's numbers: bit k - 1 of the key chooses gk. */
    {"Gamma",
     "Gamma(n)[a,b]",
     0,
     {"unit[a,b]", "g1[a,b]", "g2[a,b]", "g1[a,c] g2[c,b]", "g3[a,b]", "g1[a,c] g3[c,b]", "g2[a,c] g3[c,b]",
      "g1[a,c] g2[c,d] g3[d,b]", "g4[a,b]", "g1[a,c] g4[c,b]", "g2[a,c] g4[c,b]", "g1[a,c] g2[c,d] g4[d,b]",
      "g3[a,c] g4[c,b]", "g1[a,c] g3[c,d] g4[d,b]", "g2[a,c] g3[c,d] g4[d,b]", "g1[a,c] g2[c,d] g3[d,e] g4[e,b]"}},
};

/* Every gamma matrix is a sign times the Kronecker product of two Pauli matrices, of which number 0 is the unit. */
static const struct gamma {
    int sign, blocks, within;
} GAMMAS[][5] = {[QL_DEGRAND_ROSSI] = {{-1, 2, 1}, {1, 2, 2}, {-1, 2, 3}, {1, 1, 0}, {1, 3, 0}},
                 [QL_DIRAC_PAULI] = {{1, 2, 1}, {1, 2, 2}, {1, 2, 3}, {1, 3, 0}, {-1, 1, 0}}};

static ql_complex pauli(int number, int row, int column)
{
    static const int REAL[4][2][2] = {{{1, 0}, {0, 1}}, {{0, 1}, {1, 0}}, {{0, 0}, {0, 0}}, {{1, 0}, {0, -1}}};
    return ql_complex_of(REAL[number][row][column], number == 2 ? row - column : 0);
}

const char *const ql_spin_basis_names[] = {[QL_DEGRAND_ROSSI] = "degrand-rossi", [QL_DIRAC_PAULI] = "dirac-pauli"};

void ql_spin_gamma(ql_spin_basis basis, int mu, ql_complex matrix[16])
{
    const struct gamma *gamma = &GAMMAS[basis][mu - 1];
    memset(matrix, 0, sizeof *matrix * SPINS * SPINS); /* Adding to it leaves no -0: constants are compared as bytes. */
    for (int a = 0; a < SPINS; a++)
        for (int b = 0; b < SPINS; b++)
            matrix[a * SPINS + b] +=
                gamma->sign * pauli(gamma->blocks, a / 2, b / 2) * pauli(gamma->within, a % 2, b % 2);
}

ql_status ql_spin_declare_gammas(ql_draft *draft, ql_spin_basis basis)
{
    static const char *const NAMES[] = {"g1", "g2", "g3", "g4", "g5"};
    uint32_t symbols[QL_COUNT(NAMES)];
    for (size_t k = 0; k < QL_COUNT(NAMES); k++) {
        uint32_t name = ql_draft_name(draft, NAMES[k], strlen(NAMES[k]));
        symbols[k] = draft->meanings.items[name].symbol;
        if (symbols[k] != QL_NONE && draft->symbols.items[symbols[k]].kind <= QL_SYMBOL_DEFINITION)
            continue;
        ql_complex *matrix = QL_NEW(draft->arena, ql_complex, SPINS * SPINS);
        ql_spin_gamma(basis, (int)k + 1, matrix);
        symbols[k] = (uint32_t)draft->symbols.count;
        QL_TRY(ql_draft_declare(draft, (ql_symbol){QL_SYMBOL_GAMMA, NAMES[k], .index_count = 2, .matrix = matrix}));
    }
    draft->job->g4 = symbols[3];
    draft->job->g5 = symbols[4];
    return QL_OK;
}

void ql_spin_predefine(ql_draft *draft, uint32_t name)
{
    for (uint32_t i = 0; i < QL_COUNT(PREDEFINED); i++) {
        const struct predefined *matrix = &PREDEFINED[i];
        if (strcmp(matrix->name, ql_draft_text(draft, name)) != 0)
            continue;
        draft->meanings.items[name].symbol = (uint32_t)draft->symbols.count;
        if (matrix->head)
            QL_PUSH(draft->arena, &draft->predefined, (uint32_t)draft->symbols.count);
        QL_PUSH(draft->arena, &draft->symbols,
                (ql_symbol){matrix->head ? QL_SYMBOL_DEFINITION : QL_SYMBOL_IDENTITY, matrix->name,
                            .key_count = matrix->first_case >= 0, .index_count = 2, .number = i});
    }
}

static ql_status parse_predefined(ql_draft *draft, uint32_t symbol)
{
    const struct predefined *matrix = &PREDEFINED[draft->symbols.items[symbol].number];
    ql_formula *formulas = QL_NEW(draft->arena, ql_formula, MOST_CASES);
    ql_numbering *cases = matrix->first_case >= 0 ? QL_NEW(draft->arena, ql_numbering, 1) : NULL;
    ql_head head;
    QL_TRY(ql_parse_head(draft, &(ql_text){.chars = matrix->head}, &head));
    for (int i = 0; i < MOST_CASES && matrix->formulas[i]; i++) {
        ql_formula_parser parser = ql_formula_begin(draft, &head);
        ql_text text = {.chars = matrix->formulas[i]};
        if (ql_formula_add(&parser, &text) != QL_OK)
            return ql_fail_at(draft->err, ((ql_place){draft->job->files[0].name, 0, 0}),
                              "the predefined `%s` is `%s`, which does not fit this job: %s", matrix->name, text.chars,
                              draft->err->message);
        formulas[i] = ql_formula_end(&parser);
        if (cases)
            ql_number(draft->arena, cases, (uint64_t)matrix->first_case + (uint64_t)i);
    }
    draft->symbols.items[symbol].formulas = formulas;
    draft->symbols.items[symbol].cases = cases;
    return QL_OK;
}

ql_status ql_spin_parse_predefined(ql_draft *draft)
{
    while (draft->predefined.count)
        QL_TRY(parse_predefined(draft, draft->predefined.items[--draft->predefined.count]));
    return QL_OK;
}

void ql_spin_offer_names(ql_nearest *nearest)
{
    for (size_t i = 0; i < QL_COUNT(PREDEFINED); i++)
        ql_nearest_offer(nearest, PREDEFINED[i].name);
}

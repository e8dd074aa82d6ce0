/* The checks that need all of a job: cycles, depth, and where quark fields may stand. */
#include "formula/draft.h"
#include "formula/spin.h"

/* Of definitions within definitions, and of the nodes of their trees. It bounds the stack of every later walk. */
enum { MOST_DEFINITIONS = 1000, MOST_NODES = 4000 };

typedef struct reach {
    uint32_t depth; /* In nodes. */
    bool has_fields;
    const char *current; /* One that it holds, or NULL. */
} reach;

typedef struct walk {
    ql_draft *draft;
    struct progress {
        enum { UNSEEN, OPEN, DONE } state;
        reach reach;
    } * progress; /* One for each symbol. */
    ql_ids path;  /* The open symbols. */
    uint32_t depth;
} walk;

static ql_status cycle(const walk *w, uint32_t number, ql_place place)
{
    enum { MOST_NAMED = 12 };
    const ql_symbol *symbols = w->draft->symbols.items;
    size_t first = 0;
    while (first < w->path.count && w->path.items[first] != number)
        first++;
    const char *text = "";
    for (size_t at = first; at < w->path.count; at++) {
        const ql_symbol *symbol = &symbols[w->path.items[at]];
        place = place.file ? place : symbol->place;
        if (at - first <= MOST_NAMED)
            text = ql_arena_printf(w->draft->arena, "%s%s -> ", text, at - first < MOST_NAMED ? symbol->name : "...");
    }
    return ql_fail_at(w->draft->err, place, "the definition of `%s` uses itself, in the cycle %s%s",
                      symbols[number].name, text, symbols[number].name);
}

static ql_status too_deep(const walk *w, ql_place place)
{
    const ql_symbol *outermost = w->path.count ? &w->draft->symbols.items[w->path.items[0]] : NULL;
    return ql_fail_at(w->draft->err, outermost ? outermost->place : place,
                      "`%s` is nested too deeply: the limit is %d levels of definitions and parentheses",
                      outermost ? outermost->name : "correlators", MOST_DEFINITIONS);
}

static void extend(reach *whole, reach part)
{
    whole->depth = QL_MAX(whole->depth, part.depth + 1);
    whole->has_fields |= part.has_fields;
    whole->current = part.current ? part.current : whole->current;
}

static size_t formula_count(const ql_symbol *symbol)
{
    return symbol->cases ? symbol->cases->keys.count : symbol->kind == QL_SYMBOL_DEFINITION;
}

static ql_status visit_expr(walk *w, const ql_expr *expr, reach *whole);

static ql_status visit_symbol(walk *w, uint32_t number, ql_place place, reach *whole)
{
    ql_symbol *symbol = &w->draft->symbols.items[number];
    struct progress *progress = &w->progress[number];
    if (progress->state == OPEN)
        return cycle(w, number, place);
    if (progress->state == UNSEEN) {
        progress->state = OPEN;
        progress->reach =
            (reach){0, symbol->kind >= QL_SYMBOL_FIELD, symbol->kind == QL_SYMBOL_CURRENT ? symbol->name : NULL};
        QL_PUSH(w->draft->arena, &w->path, number);
        w->depth++;
        if (symbol->kind == QL_SYMBOL_IDENTITY)
            QL_TRY(visit_symbol(w, w->draft->job->g4, place, &(reach){0}));
        for (size_t i = 0; i < formula_count(symbol); i++)
            QL_TRY(visit_expr(w, symbol->formulas[i].root, &progress->reach));
        w->depth--;
        w->path.count--;
        progress->state = DONE;
        symbol->has_fields = progress->reach.has_fields;
        symbol->has_current = progress->reach.current != NULL;
    }
    extend(whole, progress->reach);
    return QL_OK;
}

static ql_status visit_expr(walk *w, const ql_expr *expr, reach *whole)
{
    ql_place place = ql_expr_place(w->draft->job, expr);
    reach own = {0};
    if (++w->depth > MOST_NODES + QL_MAX_NESTING)
        return too_deep(w, place);
    if (expr->kind == QL_EXPR_USE)
        QL_TRY(visit_symbol(w, expr->use.symbol, place, &own));
    QL_EACH_CHILD (child, expr)
        QL_TRY(visit_expr(w, child, &own));
    if (w->depth-- + own.depth > MOST_NODES + QL_MAX_NESTING)
        return too_deep(w, place);
    if (expr->kind == QL_EXPR_CONJ && own.has_fields)
        return ql_fail_at(w->draft->err, place, "`conj` cannot take quark fields; an operator's adjoint is `adj(...)`");
    if (expr->kind == QL_EXPR_ADJ && own.current)
        return ql_fail_at(w->draft->err, place, "`adj` cannot take the current `%s`; declare its adjoint as another",
                          own.current);
    extend(whole, own);
    return QL_OK;
}

static ql_status visit_members(walk *w, const ql_request *request, const ql_members *members)
{
    reach whole = {0};
    for (size_t i = 0; i < members->count * request->copies; i++)
        if (i == 0 || members->items[i].formula != members->items[i - 1].formula)
            QL_TRY(visit_expr(w, members->items[i].formula->root, &whole));
    if (whole.current && request->is_matrix && !request->columns.count)
        return ql_fail_at(w->draft->err, request->place,
                          "`%s` needs `columns`, because its rows hold the current `%s`, which has no adjoint",
                          request->name, whole.current);
    return QL_OK;
}

static ql_status check_lines(const ql_draft *draft, ql_lines lines, uint32_t loop, const char *name, ql_place place)
{
    const uint32_t symbols[] = {lines.forward, lines.backward, lines.local, loop};
    for (size_t i = 0; i < QL_COUNT(symbols); i++)
        if (symbols[i] != QL_NONE && draft->symbols.items[symbols[i]].has_fields)
            return ql_fail_at(draft->err, place, "`%s` has quark fields, so it cannot serve as a line of `%s`",
                              draft->symbols.items[symbols[i]].name, name);
    return QL_OK;
}

/* Marks the entries that a quark's line is made of. */
static void mark_line(const ql_draft *draft, uint32_t number, bool *is_marked)
{
    if (number == QL_NONE || is_marked[number])
        return;
    is_marked[number] = true;
    const ql_symbol *symbol = &draft->symbols.items[number];
    if (symbol->kind == QL_SYMBOL_ENTRY)
        draft->entries[symbol->number].is_in_line = true;
    for (size_t i = 0; i < formula_count(symbol); i++) {
        const ql_expr *root = symbol->formulas[i].root;
        for (const ql_expr *expr = root; expr < root + root->size; expr++)
            if (expr->kind == QL_EXPR_USE)
                mark_line(draft, expr->use.symbol, is_marked);
    }
}

ql_status ql_draft_finish(ql_draft *draft)
{
    ql_job *job = draft->job;
    QL_TRY(ql_spin_parse_predefined(draft));
    walk w = {.draft = draft, .progress = QL_NEW(draft->arena, struct progress, draft->symbols.count)};
    for (uint32_t number = 0; number < draft->symbols.count; number++)
        QL_TRY(visit_symbol(&w, number, (ql_place){0}, &(reach){0}));
    QL_EACH (ql_symbol, symbol, &draft->symbols) {
        if (symbol->kind == QL_SYMBOL_FIELD)
            QL_TRY(check_lines(draft, job->quarks[symbol->number].lines, QL_NONE, symbol->name, symbol->place));
        if (symbol->kind == QL_SYMBOL_CURRENT)
            QL_TRY(check_lines(draft, job->currents[symbol->number].lines, job->currents[symbol->number].loop,
                               symbol->name, symbol->place));
    }
    for (const ql_request *request = job->requests; request < job->requests + job->request_count; request++) {
        QL_TRY(visit_members(&w, request, &request->rows));
        QL_TRY(visit_members(&w, request, &request->columns));
    }
    bool *is_marked = QL_NEW(draft->arena, bool, draft->symbols.count);
    for (size_t q = 0; q < job->quark_count; q++) {
        mark_line(draft, job->quarks[q].lines.forward, is_marked);
        mark_line(draft, job->quarks[q].lines.backward, is_marked);
        mark_line(draft, job->quarks[q].lines.local, is_marked);
    }
    job->symbols = draft->symbols.items;
    job->symbol_count = draft->symbols.count;
    return QL_OK;
}

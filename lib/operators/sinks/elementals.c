#include "operators/sinks/elementals.h"

#include <string.h>

const char *ql_elemental_key_names(ql_arena *arena, const ql_elemental *e)
{
    return ql_arena_printf(arena, "%s%s%s%st", e->uses_p ? "p," : "", e->uses_axis[0] ? "x," : "",
                           e->uses_axis[1] ? "y," : "", e->uses_axis[2] ? "z," : "");
}

void ql_elemental_finder_init(ql_elemental_finder *f, ql_arena *arena, const ql_elemental *e, ql_hadron_kind kind)
{
    *f = (ql_elemental_finder){arena, e, .kind = kind};
    for (size_t i = 0; i < e->momentum_count; i++)
        ql_intern(arena, &f->momenta, &e->momenta[i], sizeof *e->momenta);
    for (size_t i = 0; i < e->derivative_count; i++)
        ql_intern(arena, &f->derivatives, &e->derivatives[i], sizeof *e->derivatives);
}

const char *ql_find_momentum(ql_elemental_finder *f, ql_arena *arena, ql_momentum p)
{
    const ql_elemental *e = f->elemental;
    ql_momentum stored;
    const char *keys = "t";
    bool is_unsayable = false; /* A formula without `x` can only mean x = 0. */
    for (int axis = 2; axis >= 0; axis--) {
        stored.n[axis] = -e->phase * p.n[axis];
        is_unsayable |= stored.n[axis] && !e->uses_axis[axis];
        keys = e->uses_axis[axis] ? ql_arena_printf(arena, "%d,%s", stored.n[axis], keys) : keys;
    }
    if (!e->momentum_count && !is_unsayable)
        return keys;
    uint32_t position = ql_intern(f->arena, &f->momenta, &stored, sizeof stored);
    return e->uses_p ? ql_arena_printf(arena, "%u,%s", position, keys) : keys;
}

ql_stored_derivatives ql_find_derivatives(ql_elemental_finder *f, ql_derivative_pattern wanted)
{
    static const ql_stored_derivatives ORDERS[] = {{0, {0, 1, 2}, 1},  {0, {1, 2, 0}, 1},  {0, {2, 0, 1}, 1},
                                                   {0, {1, 0, 2}, -1}, {0, {0, 2, 1}, -1}, {0, {2, 1, 0}, -1}};
    for (size_t i = 0; i < (f->kind == QL_BARYON ? QL_COUNT(ORDERS) : 1); i++) {
        ql_stored_derivatives found = ORDERS[i];
        ql_derivative_pattern stored = {
            {wanted.on[found.order[0]], wanted.on[found.order[1]], wanted.on[found.order[2]]}};
        found.d = ql_intern_find(&f->derivatives, &stored, sizeof stored);
        if (found.d != QL_NONE)
            return found;
    }
    ql_intern(f->arena, &f->derivatives, &wanted, sizeof wanted);
    return ORDERS[0];
}

/* "[2,1]" for 21. */
static const char *directions_text(ql_arena *arena, ql_derivative_axes directions)
{
    const char *text = "";
    for (; directions; directions /= 10)
        text = ql_arena_printf(arena, "%d%s%s", directions % 10, *text ? "," : "", text);
    return ql_arena_printf(arena, "[%s]", text);
}

static const char *item_text(const ql_elemental_finder *f, const ql_interner *list, size_t position)
{
    const void *item = list->strings.items[position].bytes;
    if (list == &f->momenta) {
        const int *q = ((const ql_momentum *)item)->n;
        return ql_arena_printf(f->arena, "[%d,%d,%d]", q[0], q[1], q[2]);
    }
    const ql_derivative_axes *on = ((const ql_derivative_pattern *)item)->on;
    if (f->kind == QL_MESON)
        return directions_text(f->arena, on[0]);
    return ql_arena_printf(f->arena, "[%s,%s,%s]", directions_text(f->arena, on[0]), directions_text(f->arena, on[1]),
                           directions_text(f->arena, on[2]));
}

/* Adds a clause for the items from `stored` on. */
static const char *with_missing(const char *text, const ql_elemental_finder *f, const ql_interner *list, size_t stored)
{
    enum { LONGEST = QL_MESSAGE_SIZE - 400 };
    if (stored == list->strings.count)
        return text;
    bool is_momenta = list == &f->momenta;
    text = ql_arena_printf(f->arena, "%s%sthe %s %s%s", text, *text ? "; " : "",
                           f->kind == QL_MESON ? "meson" : "baryon", is_momenta ? "momenta" : "derivatives",
                           is_momenta && !stored ? " (the formula lacks their keys `x`, `y` or `z`)" : "");
    size_t at = stored;
    for (; at < list->strings.count && strlen(text) < LONGEST; at++)
        text = ql_arena_printf(f->arena, "%s%s %s", text, at > stored ? "," : "", item_text(f, list, at));
    return at < list->strings.count ? ql_arena_printf(f->arena, "%s and %zu more", text, list->strings.count - at)
                                    : text;
}

ql_status ql_check_all_stored(const ql_elemental_finder finders[2], ql_error *err)
{
    const char *text = "";
    ql_place place = {0};
    for (const ql_elemental_finder *f = finders; f < finders + 2; f++) {
        place = *text ? place : f->elemental->place;
        text = with_missing(text, f, &f->derivatives, f->elemental->derivative_count);
        text = with_missing(text, f, &f->momenta, f->elemental->momentum_count);
    }
    return *text ? ql_fail_at(err, place, "the channels need what `elementals` does not have: %s", text) : QL_OK;
}

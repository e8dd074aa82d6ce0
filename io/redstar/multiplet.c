#include "io/redstar/multiplet.h"

#include <string.h>

enum { MOST_HADRONS = QL_REDSTAR_MAX_FIELDS / 2 };

bool ql_redstar_read_momentum(ql_redstar_document *d, const ql_redstar_node *node, ql_momentum *out)
{
    return ql_redstar_integers(d, node, 3, -QL_MAX_MOMENTUM, QL_MAX_MOMENTUM, out->n);
}

/* Version 11 calls it mom_type. */
static bool read_star(ql_redstar_document *d, const ql_redstar_node *parent, ql_momentum *out)
{
    const ql_redstar_node *old = ql_redstar_optional(d, parent, "mom_type");
    if (old && ql_redstar_optional(d, parent, "mom_class"))
        ql_redstar_refuse(d, old, "`mom_type` is given beside `mom_class`, which is its newer name");
    return ql_redstar_read_momentum(d, old ? old : ql_redstar_required(d, parent, "mom_class"), out);
}

static const char *star_text(ql_arena *arena, ql_momentum p)
{
    const ql_momentum frame = ql_reference_frame(p);
    return ql_arena_printf(arena, "%d%d%d", frame.n[0], frame.n[1], frame.n[2]);
}

static const char *key_of(ql_arena *arena, const char *text, ql_momentum p)
{
    const ql_momentum frame = ql_reference_frame(p);
    return ql_arena_printf(arena, "%d %d %d %s", frame.n[0], frame.n[1], frame.n[2], text);
}

static const ql_redstar_multiplet *find(const ql_redstar_multiplets *known, const char *key)
{
    uint32_t number = ql_intern_find(&known->keys, key, strlen(key));
    return number == QL_NONE ? NULL : known->all.items[number];
}

static const ql_redstar_multiplet *keep(ql_redstar_multiplets *known, const char *key, ql_redstar_multiplet *m)
{
    ql_arena *arena = known->document->arena;
    m->number = ql_intern(arena, &known->keys, key, strlen(key));
    QL_PUSH(arena, &known->all, m);
    return m;
}

/* Whether all numbers in it and below it are zero. */
static bool is_zero(const ql_redstar_node *node)
{
    const char *at = node->text;
    for (char *end; strtod(at, &end) == 0 && end != at;)
        at = end;
    bool zero = !*at;
    for (const ql_redstar_node *child = node->first_child; child; child = child->next)
        zero = zero && is_zero(child);
    return zero;
}

static const ql_redstar_multiplet *read_hadron(ql_redstar_multiplets *known, const ql_redstar_node *item)
{
    ql_redstar_document *d = known->document;
    const ql_redstar_node *phasings = ql_redstar_optional(d, item, "phasings");
    if (phasings && !is_zero(phasings))
        ql_redstar_refuse(d, phasings, "`phasings` other than zero are not supported");
    const ql_redstar_node *links = ql_redstar_optional(d, item, "disp_list");
    if (links && (*links->text || links->first_child))
        ql_redstar_refuse(d, links, "`disp_list` is not supported: it is a path of links in an unsmeared current");
    const ql_redstar_node *name = ql_redstar_required(d, item, "name");
    const char *text = ql_redstar_text(d, name);
    ql_momentum p;
    if (!read_star(d, item, &p) || !text)
        return NULL;
    const char *key = key_of(d->arena, text, p);
    if (find(known, key))
        return find(known, key);

    ql_redstar_hadron h;
    const char *fault = ql_redstar_hadron_named(d->arena, known->group, text, p, &h);
    if (fault) {
        ql_redstar_refuse(d, name, "the operator `%.200s` cannot be made: %s", text, fault);
        return NULL;
    }
    ql_redstar_multiplet *m = QL_NEW(d->arena, ql_redstar_multiplet, 1);
    *m = (ql_redstar_multiplet){.label = ql_arena_printf(d->arena, "%s__%s", text, star_text(d->arena, p)),
                                .stem = text,
                                .flavours = h.flavours,
                                .irrep = h.irrep,
                                .fields = h.gamma ? 2 : 3,
                                .hadrons = 1,
                                .hadron = QL_COPY(d->arena, &h, 1),
                                .is_confirmed = h.is_confirmed,
                                .has_only_pions = h.gamma && strcmp(h.gamma->name, "pion") == 0,
                                .has_derivatives = h.derivatives > 0};
    return keep(known, key, m);
}

/* A label is the irrep, at rest its parity, an optional G-parity and an optional embedding: "T1mP,1". The G-parity
 * follows from the factors, so it changes nothing. */
static const char *target_irrep(ql_arena *arena, const char *label, ql_momentum p, ql_redstar_irrep *out)
{
    size_t length = strcspn(label, ",");
    const char *embedding = label + length;
    length -= length && strchr("PM", label[length - 1]);
    int parity = 0;
    if (!ql_momentum_square(p)) {
        if (!length || !strchr("pmgu", label[length - 1]))
            return "at rest an irrep needs its parity, as in T1mP or G1u";
        parity = strchr("pg", label[--length]) ? 1 : -1;
    }
    if (*embedding && strcmp(embedding, ",1") != 0)
        return "only the embedding 1 is supported, since Redstar's basis for a repeated irrep is not public";
    return ql_redstar_irrep_named(arena, ql_arena_printf(arena, "%.*s", (int)length, label), parity, p, out);
}

static const char *couple_irreps(const ql_redstar_multiplets *known, const char *label, ql_momentum p,
                                 ql_redstar_multiplet *m)
{
    ql_arena *arena = known->document->arena;
    const char *fault = target_irrep(arena, label, p, &m->irrep);
    if (fault)
        return fault;
    int count = ql_redstar_couple(known->group, &m->factors[0]->irrep, &m->factors[1]->irrep, &m->irrep, &m->coupling);
    if (count > 1)
        return ql_arena_printf(
            arena, "it occurs %d times in this product, and Redstar's basis for a repeated irrep is not public", count);
    return count ? NULL : "it does not occur in this product, with that total momentum";
}

/* Redstar's numbers confirm hadrons at rest, and moving pions in A1. In SU(3) they confirm only 8 x 8 -> 8,2. */
static bool is_confirmed_coupling(const ql_redstar_multiplet *m)
{
    const ql_redstar_multiplet *left = m->factors[0], *right = m->factors[1];
    bool are_pions_in_a1 = m->has_only_pions && strstr(m->irrep.name, "A1") && m->irrep.name[0] != 'C';
    bool are_at_rest = !ql_momentum_square(left->irrep.frame) && !ql_momentum_square(right->irrep.frame);
    if (!left->is_confirmed || !right->is_confirmed)
        return false;
    if (left->flavours.su3 > 1 || right->flavours.su3 > 1)
        return are_pions_in_a1 && m->hadrons == 2 && m->flavours.embedding == 2;
    return are_pions_in_a1 || are_at_rest;
}

static const ql_redstar_multiplet *read_target(ql_redstar_multiplets *known, const ql_redstar_node *target,
                                               const ql_redstar_multiplet *left, const ql_redstar_multiplet *right)
{
    ql_redstar_document *d = known->document;
    const ql_redstar_node *flavour = ql_redstar_required(d, target, "F"),
                          *irrep = ql_redstar_required(d, target, "irrep");
    const char *flavour_label = ql_redstar_text(d, flavour), *irrep_label = ql_redstar_text(d, irrep);
    ql_momentum p;
    if (!read_star(d, target, &p) || !flavour_label || !irrep_label || !left || !right)
        return NULL;
    const char *key =
        key_of(d->arena,
               ql_arena_printf(d->arena, "<%u<%u<%s<%s", left->number, right->number, flavour_label, irrep_label), p);
    if (find(known, key))
        return find(known, key);

    ql_redstar_multiplet *m = QL_NEW(d->arena, ql_redstar_multiplet, 1);
    *m = (ql_redstar_multiplet){.fields = left->fields + right->fields,
                                .hadrons = left->hadrons + right->hadrons,
                                .factors = {left, right},
                                .has_only_pions = left->has_only_pions && right->has_only_pions,
                                .has_derivatives = left->has_derivatives || right->has_derivatives};
    const char *flavour_fault =
        ql_redstar_couple_flavours(&left->flavours, &right->flavours, flavour_label, &m->flavours);
    if (flavour_fault)
        ql_redstar_refuse(d, flavour, "the flavour `F` = `%.100s` cannot be made: %s", flavour_label, flavour_fault);
    const char *irrep_fault = couple_irreps(known, irrep_label, p, m);
    if (irrep_fault)
        ql_redstar_refuse(d, irrep, "the `irrep` `%.100s` cannot be made: %s", irrep_label, irrep_fault);
    if (flavour_fault || irrep_fault)
        return NULL;
    const char *frame = m->hadrons > 2 ? "XX" : "";
    m->label = ql_arena_printf(d->arena, "%s%s%s%s__F%s_%s__%s", frame, left->label, *frame ? frame : "xx",
                               right->label, flavour_label, irrep_label, star_text(d->arena, p));
    m->stem = ql_arena_printf(d->arena, "coupled%d", ++known->coupled_count);
    m->is_confirmed = known->has_confirmed_tables && is_confirmed_coupling(m);
    return keep(known, key, m);
}

/* The operators of an <Op> so far, by the names that its couplings use. */
typedef struct slots {
    struct slot {
        const char *name;
        const ql_redstar_multiplet *multiplet; /* NULL if it was refused. */
        bool is_used;
    } items[2 * MOST_HADRONS];
    int count;
} slots;

static struct slot *find_slot(slots *all, const char *name)
{
    for (struct slot *slot = all->items; slot < all->items + all->count; slot++)
        if (!slot->is_used && slot->name && strcmp(slot->name, name) == 0)
            return slot;
    return NULL;
}

static const ql_redstar_multiplet *use_slot(ql_redstar_document *d, slots *all, const ql_redstar_node *node)
{
    const char *name = ql_redstar_text(d, node);
    struct slot *slot = name ? find_slot(all, name) : NULL;
    if (name && !slot)
        ql_redstar_refuse(d, node, "`%s` names the slot `%.100s`, which does not exist or is already coupled",
                          node->tag, name);
    if (!slot)
        return NULL;
    slot->is_used = true;
    return slot->multiplet;
}

static void read_coupling(ql_redstar_multiplets *known, const ql_redstar_node *item, slots *all)
{
    ql_redstar_document *d = known->document;
    const ql_redstar_multiplet *left = use_slot(d, all, ql_redstar_required(d, item, "left"));
    const ql_redstar_multiplet *right = use_slot(d, all, ql_redstar_required(d, item, "right"));
    const ql_redstar_node *target = ql_redstar_required(d, item, "target"),
                          *slot = ql_redstar_required(d, target, "slot");
    const char *name = ql_redstar_text(d, slot);
    if (name && find_slot(all, name))
        ql_redstar_refuse(d, slot, "the `slot` `%.100s` already holds an operator", name);
    all->items[all->count++] = (struct slot){name, read_target(known, target, left, right), false};
}

const ql_redstar_multiplet *ql_redstar_read_operator(ql_redstar_multiplets *known, const ql_redstar_node *op)
{
    ql_redstar_document *d = known->document;
    const ql_redstar_node *operators = ql_redstar_required(d, op, "Operators"),
                          *couplings = ql_redstar_optional(d, op, "CGs");
    const size_t count = ql_redstar_length(operators);
    if (operators && (count < 1 || count > MOST_HADRONS))
        ql_redstar_refuse(d, operators, "`Operators` must have from 1 to %d entries, not %zu", MOST_HADRONS, count);
    if (count < 1 || count > MOST_HADRONS)
        return NULL;
    slots all = {.count = 0};
    QL_REDSTAR_ITEMS(item, operators)
    {
        const char *name = ql_arena_printf(d->arena, "%d", all.count + 1);
        all.items[all.count++] = (struct slot){name, read_hadron(known, item), false};
    }
    if (ql_redstar_length(couplings) != count - 1) {
        ql_redstar_refuse(d, couplings ? couplings : op,
                          "`CGs` must have one entry less than `Operators`: %zu, not %zu", count - 1,
                          ql_redstar_length(couplings));
        return NULL;
    }
    QL_REDSTAR_ITEMS(item, couplings)
    read_coupling(known, item, &all);
    return all.items[all.count - 1].multiplet;
}

/* The kinds of value that `elementals`, `hadrons` and `channels` share. */
#include "base/text.h"
#include "formula/characters.h"
#include "io/job/spectroscopy.h"

#include <string.h>

static ql_status unlike(ql_job_reader *r, const ql_yaml *node, const char *what, const char *wanted, const char *text)
{
    const char *pasted = ql_lookalike_text(r->scratch, text);
    return ql_fail_at(r->err, ql_yaml_place(r, node), "%s must be %s, not `%.100s`%s%s", what, wanted, text,
                      pasted ? "; it has " : "", pasted ? pasted : "");
}

/* "1" or "3/2", without a sign. */
static bool scan_half_integer(ql_scanner *scanner, int64_t *doubled)
{
    if (ql_scan_digits(scanner, "", doubled) != QL_OK || *doubled > INT32_MAX)
        return false;
    if (ql_accept(scanner, '/'))
        return *doubled % 2 && ql_accept(scanner, '2');
    *doubled *= 2;
    return true;
}

ql_status ql_read_half_integer(ql_job_reader *r, const ql_yaml *node, const char *what, int least, int *doubled)
{
    ql_text text;
    QL_TRY(ql_read_text(r, node, what, &text));
    ql_scanner scanner = ql_scan(&r->draft, &text);
    int sign = !ql_accept(&scanner, '+') && ql_accept(&scanner, '-') ? -1 : 1;
    int64_t size;
    if (!scan_half_integer(&scanner, &size) || ql_peek(&scanner))
        return unlike(r, node, what, "a half-integer such as `1` or `3/2`", text.chars);
    if (sign * size < least || sign * size > QL_MAX_SPIN2)
        return unlike(r, node, what,
                      ql_arena_printf(r->scratch, "in %s..%d", ql_half_integer_text(least).text, QL_MAX_SPIN2 / 2),
                      text.chars);
    *doubled = (int)(sign * size);
    return QL_OK;
}

ql_status ql_read_spin(ql_job_reader *r, const ql_yaml *node, const char *what, ql_spin_parity *spin)
{
    ql_text text;
    QL_TRY(ql_read_text(r, node, what, &text));
    ql_scanner scanner = ql_scan(&r->draft, &text);
    int64_t j2 = 0;
    bool is_number = scan_half_integer(&scanner, &j2);
    spin->parity = ql_accept(&scanner, '+') ? 1 : -ql_accept(&scanner, '-');
    if (!is_number || !spin->parity || ql_peek(&scanner))
        return unlike(r, node, what, "a spin with its parity, such as `0-` or `3/2+`", text.chars);
    if (j2 > QL_MAX_SPIN2)
        return unlike(r, node, what, ql_arena_printf(r->scratch, "a spin up to %d", QL_MAX_SPIN2 / 2), text.chars);
    spin->j2 = (int)j2;
    return QL_OK;
}

ql_status ql_read_word(ql_job_reader *r, const ql_yaml *node, const char *what, const char *const *words, int count,
                       int *choice)
{
    ql_text text;
    QL_TRY(ql_read_text(r, node, what, &text));
    char *word = QL_NEW(r->scratch, char, strlen(text.chars) + 1), *end = word;
    for (ql_scanner scanner = ql_scan(&r->draft, &text); ql_peek(&scanner); *end++ = *scanner.at++)
        if (end > word && scanner.at[-1] != end[-1])
            *end++ = ' ';
    const char *wanted = "";
    for (*choice = 0; *choice < count; ++*choice) {
        if (!strcmp(word, words[*choice]))
            return QL_OK;
        const char *separator = !*choice ? "" : *choice + 1 < count ? ", " : " or ";
        wanted = ql_arena_printf(r->scratch, "%s%s`%s`", wanted, separator, words[*choice]);
    }
    return unlike(r, node, what, wanted, text.chars);
}

ql_status ql_read_sign(ql_job_reader *r, const ql_yaml *node, const char *what, int *sign)
{
    int choice;
    QL_TRY(ql_read_word(r, node, what, (const char *[]){"1", "+1", "-1"}, 3, &choice));
    *sign = choice == 2 ? -1 : 1;
    return QL_OK;
}

ql_status ql_read_one_or_more(ql_job_reader *r, const ql_yaml *node, const char *what, ql_yaml *list)
{
    *list = ql_as_list(node);
    return list->count ? QL_OK : ql_fail_at(r->err, ql_yaml_place(r, node), "%s is an empty list", what);
}

ql_status ql_momentum_from(ql_job_reader *r, const ql_yaml *node, const char *what, const int64_t *parts, size_t count,
                           ql_momentum *momentum)
{
    if (count != 3)
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "%s must be a list of momenta with three integers each, as in [[0,0,0], [0,0,1]], but here "
                          "is one with %zu",
                          what, count);
    for (int axis = 0; axis < 3; axis++) {
        if (parts[axis] < -QL_MAX_MOMENTUM || parts[axis] > QL_MAX_MOMENTUM)
            return ql_fail_at(r->err, ql_yaml_place(r, node),
                              "a momentum of %s is too large: the limit is %d along an axis", what, QL_MAX_MOMENTUM);
        momentum->n[axis] = (int)parts[axis];
    }
    return QL_OK;
}

ql_status ql_read_momenta(ql_job_reader *r, const ql_yaml *node, const char *what, const ql_momentum **momenta,
                          size_t *count)
{
    if (node->kind != QL_YAML_LIST)
        return ql_wrong_kind(r, node, what, "a list of momenta, as in [[0,0,0], [0,0,1]]");
    ql_yaml list;
    QL_TRY(ql_read_one_or_more(r, node, what, &list));
    ql_momentum *all = QL_NEW(r->draft.arena, ql_momentum, list.count), *next = all;
    ql_interner seen = {0};
    QL_EACH_ITEM (item, &list) {
        ql_integers parts = {0};
        QL_TRY(ql_read_integers(r, item, what, &parts));
        QL_TRY(ql_momentum_from(r, item, what, parts.items, parts.count, next));
        if (ql_intern(r->scratch, &seen, next, sizeof *next) < next - all)
            return ql_fail_at(r->err, ql_yaml_place(r, item), "the momentum [%d,%d,%d] is repeated in %s", next->n[0],
                              next->n[1], next->n[2], what);
        next++;
    }
    *momenta = all;
    *count = list.count;
    return QL_OK;
}

ql_status ql_read_formula_of(ql_job_reader *r, const ql_yaml *key, const ql_yaml *node, const char *keys_and_indices,
                             const ql_formula **formula)
{
    ql_head head;
    QL_TRY(ql_parse_head(&r->draft, &(ql_text){.chars = ql_arena_printf(r->scratch, "_%s", keys_and_indices)}, &head));
    head.name = key->text;
    head.place = ql_yaml_place(r, key);
    ql_formula *parsed = QL_NEW(r->draft.arena, ql_formula, 1);
    *formula = parsed;
    if (ql_read_formula(r, node, &head, parsed) != QL_OK)
        return ql_wrap(r->err, "in the formula of `%s%s`", key->text, keys_and_indices);
    return QL_OK;
}

/* The section `channels`. */
#include "base/text.h"
#include "io/job/spectroscopy.h"

#include <string.h>

enum { HADRONS, ISOSPIN, I3, G, FRAMES, IRREPS, P2, PARTNERS, FIELD_COUNT };
static const char *const FIELDS[] = {"hadrons", "isospin", "I3", "G", "frames", "irreps", "p2", "partners"};

typedef struct channel_reader {
    ql_job_reader *r;
    const ql_interner *hadron_names;
    const ql_operator_sections *sections;
    const ql_yaml *fields[FIELD_COUNT];
    ql_channel *channel;
    unsigned lengths; /* A bit for each number of hadrons that a product has. */
} channel_reader;

static const char *field_text(const channel_reader *c, int field)
{
    return ql_arena_printf(c->r->scratch, "`%s` of the channel `%s`", FIELDS[field], c->channel->name);
}

static ql_status scan_hadron(const channel_reader *c, ql_scanner *scanner, uint32_t *hadron)
{
    ql_job_reader *r = c->r;
    ql_place place = ql_scanner_place(scanner);
    uint32_t name;
    if (ql_scan_name(scanner, "hadrons' names with spaces between; several products go in a list, as in [rho, pi pi]",
                     &name) != QL_OK)
        return ql_wrap(r->err, "in %s", field_text(c, HADRONS));
    ql_nearest nearest = {.word = ql_draft_text(&r->draft, name)};
    *hadron = ql_intern_find(c->hadron_names, nearest.word, strlen(nearest.word));
    if (*hadron != QL_NONE)
        return QL_OK;
    for (size_t i = 0; i < c->sections->hadron_count; i++)
        ql_nearest_offer(&nearest, c->sections->hadrons[i].name);
    return ql_fail_at(r->err, place, "the channel `%s` has the unknown hadron `%s`, which `hadrons` does not declare%s",
                      c->channel->name, nearest.word, ql_suggestion(r->scratch, nearest.best));
}

static ql_status read_products(channel_reader *c)
{
    ql_job_reader *r = c->r;
    ql_yaml list;
    QL_TRY(ql_read_one_or_more(r, c->fields[HADRONS], field_text(c, HADRONS), &list));
    ql_hadron_product *product = QL_NEW(r->draft.arena, ql_hadron_product, list.count);
    c->channel->products = product;
    c->channel->product_count = list.count;
    QL_EACH_ITEM (item, &list) {
        ql_text text;
        QL_TRY(ql_read_text(r, item, ql_arena_printf(r->scratch, "a product in %s", field_text(c, HADRONS)), &text));
        *product = (ql_hadron_product){text.chars, .place = ql_yaml_place(r, item)};
        ql_scanner scanner = ql_scan(&r->draft, &text);
        do {
            if (product->count == QL_MAX_DEGREE)
                return ql_fail_at(r->err, product->place, "a product in %s is too long: the limit is %d hadrons",
                                  field_text(c, HADRONS), QL_MAX_DEGREE);
            QL_TRY(scan_hadron(c, &scanner, &product->hadrons[product->count++]));
        } while (ql_peek(&scanner));
        c->lengths |= 1U << product++->count;
    }
    return QL_OK;
}

static ql_status read_isospin(const channel_reader *c)
{
    ql_channel *channel = c->channel;
    QL_TRY(ql_read_half_integer(c->r, c->fields[ISOSPIN], field_text(c, ISOSPIN), 0, &channel->i2));
    channel->twice_i3 = channel->i2;
    if (c->fields[I3])
        QL_TRY(ql_read_half_integer(c->r, c->fields[I3], field_text(c, I3), -QL_MAX_SPIN2, &channel->twice_i3));
    if (abs(channel->twice_i3) <= channel->i2 && (channel->i2 - channel->twice_i3) % 2 == 0)
        return QL_OK;
    return ql_fail_at(c->r->err, ql_yaml_place(c->r, c->fields[I3]), "%s is %s, but must lie in %s..%s, in steps of 1",
                      field_text(c, I3), ql_half_integer_text(channel->twice_i3).text,
                      ql_half_integer_text(-channel->i2).text, ql_half_integer_text(channel->i2).text);
}

static ql_status read_frames(const channel_reader *c)
{
    ql_job_reader *r = c->r;
    ql_channel *channel = c->channel;
    QL_TRY(ql_read_momenta(r, c->fields[FRAMES], field_text(c, FRAMES), &channel->frames, &channel->frame_count));
    ql_interner seen = {0};
    for (size_t i = 0; i < channel->frame_count && channel->partners != QL_PARTNERS_FIRST; i++) {
        ql_momentum reference = ql_reference_frame(channel->frames[i]);
        uint32_t first = ql_intern(r->scratch, &seen, &reference, sizeof reference);
        const int *p = channel->frames[first].n, *q = channel->frames[i].n;
        if (first < i)
            return ql_fail_at(
                r->err, ql_yaml_place(r, &c->fields[FRAMES]->items[i]),
                "the frames [%d,%d,%d] and [%d,%d,%d] of the channel `%s` are equivalent, and each stands "
                "for all its equivalents; give one, or write `partners: first`",
                p[0], p[1], p[2], q[0], q[1], q[2], channel->name);
    }
    return QL_OK;
}

static ql_status read_irreps(const channel_reader *c)
{
    ql_job_reader *r = c->r;
    ql_yaml list;
    QL_TRY(ql_read_one_or_more(r, c->fields[IRREPS], field_text(c, IRREPS), &list));
    ql_irrep_choice *choice = QL_NEW(r->draft.arena, ql_irrep_choice, list.count);
    c->channel->irreps = choice;
    c->channel->irrep_count = list.count;
    QL_EACH_ITEM (item, &list) {
        ql_text text;
        QL_TRY(ql_read_text(r, item, field_text(c, IRREPS), &text));
        choice->place = ql_yaml_place(r, item);
        if (ql_starts_name(*text.chars))
            choice->name = text.chars;
        else
            QL_TRY(ql_read_spin(r, item, field_text(c, IRREPS), &choice->spin));
        choice++;
    }
    return QL_OK;
}

static ql_status check_p2(const channel_reader *c, const ql_yaml *node, int64_t value, int *p2)
{
    if (value < 0 || value > QL_MAX_SHELL)
        return ql_fail_at(c->r->err, ql_yaml_place(c->r, node), "the values of %s must lie in 0..%d", field_text(c, P2),
                          QL_MAX_SHELL);
    *p2 = (int)value;
    return QL_OK;
}

static ql_status read_limits(const channel_reader *c)
{
    static const char *const NAMES[] = {"each", "sum"};
    const ql_yaml *limits[QL_COUNT(NAMES)];
    int *targets[] = {&c->channel->most_each, &c->channel->most_sum};
    QL_TRY(ql_read_fields(c->r, c->fields[P2], field_text(c, P2), NAMES, QL_COUNT(NAMES), limits));
    c->channel->most_each = QL_MAX_SHELL;
    c->channel->most_sum = QL_MAX_DEGREE * QL_MAX_SHELL;
    for (size_t i = 0; i < QL_COUNT(NAMES); i++) {
        int64_t value;
        if (!limits[i])
            continue;
        QL_TRY(ql_read_integer(c->r, limits[i], field_text(c, P2), 0, &value));
        QL_TRY(check_p2(c, limits[i], value, targets[i]));
    }
    return QL_OK;
}

static ql_status read_shell(const channel_reader *c, const ql_yaml *node, ql_shell *shell)
{
    ql_job_reader *r = c->r;
    if (node->kind != QL_YAML_LIST)
        return ql_wrong_kind(r, node, ql_arena_printf(r->scratch, "a shell in %s", field_text(c, P2)),
                             "a list with each hadron's p^2, as in [[1,0], [2,1]]");
    ql_integers values = {0};
    QL_TRY(ql_read_integers(r, node, field_text(c, P2), &values));
    if (values.count > QL_MAX_DEGREE || !(c->lengths >> values.count & 1))
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "this shell in %s has the length %zu, but no product has that many hadrons",
                          field_text(c, P2), values.count);
    for (; (size_t)shell->count < values.count; shell->count++)
        QL_TRY(check_p2(c, node, values.items[shell->count], &shell->p2[shell->count]));
    return QL_OK;
}

static ql_status read_p2(const channel_reader *c)
{
    ql_job_reader *r = c->r;
    const ql_yaml *node = c->fields[P2];
    if (!node && c->lengths >> 2)
        return ql_fail_at(r->err, c->channel->place,
                          "the channel `%s` has a product of hadrons, so it needs `p2` to limit their momenta, as in "
                          "`p2: {each: 4}`",
                          c->channel->name);
    if (!node)
        return QL_OK;
    if (node->kind == QL_YAML_SCALAR || !node->count)
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "%s must be `{each: n}`, `{sum: n}`, both, or a list of shells such as [[1,0], [2,1]]",
                          field_text(c, P2));
    if (node->kind == QL_YAML_MAPPING)
        return read_limits(c);
    ql_shell *shells = QL_NEW(r->draft.arena, ql_shell, node->count);
    c->channel->shells = shells;
    c->channel->shell_count = node->count;
    for (size_t i = 0; i < node->count; i++)
        QL_TRY(read_shell(c, &node->items[i], &shells[i]));
    return QL_OK;
}

static ql_status read_channel(channel_reader *c, const ql_yaml *key)
{
    static const ql_momentum AT_REST = {{0}};
    static const char *const PARTNER_WORDS[] = {
        [QL_PARTNERS_MEAN] = "mean", [QL_PARTNERS_FIRST] = "first", [QL_PARTNERS_ALL] = "all"};
    ql_job_reader *r = c->r;
    ql_channel *channel = c->channel;
    const ql_yaml **fields = c->fields;
    *channel = (ql_channel){key->text, ql_yaml_place(r, key), .frames = &AT_REST, .frame_count = 1};
    if (strchr(key->text, '['))
        return ql_fail_at(r->err, channel->place, "`%.200s` cannot name a channel: a name has no `[`", key->text);
    QL_TRY(ql_read_fields(r, key + 1, ql_arena_printf(r->scratch, "the channel `%s`", key->text), FIELDS, FIELD_COUNT,
                          fields));
    if (!fields[HADRONS] || !fields[ISOSPIN])
        return ql_fail_at(r->err, channel->place, "the channel `%s` needs %s", channel->name,
                          fields[HADRONS] ? "an `isospin`" : "`hadrons`");
    QL_TRY(read_products(c));
    QL_TRY(read_isospin(c));
    int partners = QL_PARTNERS_MEAN;
    if (fields[PARTNERS])
        QL_TRY(ql_read_word(r, fields[PARTNERS], field_text(c, PARTNERS), PARTNER_WORDS, QL_COUNT(PARTNER_WORDS),
                            &partners));
    channel->partners = (ql_partner_choice)partners;
    if (fields[G]) {
        channel->g_place = ql_yaml_place(r, fields[G]);
        QL_TRY(ql_read_sign(r, fields[G], field_text(c, G), &channel->g_parity));
    }
    if (fields[FRAMES])
        QL_TRY(read_frames(c));
    if (fields[IRREPS])
        QL_TRY(read_irreps(c));
    return read_p2(c);
}

ql_status ql_read_channels(ql_job_reader *r, const ql_interner *names, ql_operator_sections *sections)
{
    const ql_yaml_nodes *keys = &r->sections[QL_SECTION_CHANNELS];
    ql_channel *channels = QL_NEW(r->draft.arena, ql_channel, keys->count);
    ql_interner seen = {0};
    for (size_t i = 0; i < keys->count; i++) {
        const ql_yaml *key = keys->items[i];
        QL_TRY(read_channel(&(channel_reader){r, names, sections, .channel = &channels[i]}, key));
        const ql_channel *first = &channels[ql_intern(r->scratch, &seen, key->text, key->count)];
        if (first != &channels[i])
            return ql_fail_at(r->err, channels[i].place, "the channel `%s` is declared twice: it is also at %s:%u",
                              first->name, first->place.file, first->place.line);
    }
    sections->channels = channels;
    sections->channel_count = keys->count;
    return QL_OK;
}

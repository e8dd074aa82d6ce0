/* The XML at the head of Chroma's files. */
#include "io/chroma/database.h"

#include <libxml/parser.h>
#include <math.h>
#include <string.h>

typedef struct reading {
    ql_chroma_database *database;
    ql_arena *arena;
    xmlNode *root;
    ql_error *err;
} reading;

static bool is_named(const xmlNode *node, const char *name)
{
    return strcmp((const char *)node->name, name) == 0;
}

/* These three accept a NULL node. */
static xmlNode *child(xmlNode *node, const char *name)
{
    for (node = xmlFirstElementChild(node); node && !is_named(node, name);)
        node = xmlNextElementSibling(node);
    return node;
}

static xmlNode *descendant(xmlNode *node, const char *name)
{
    xmlNode *found = child(node, name);
    for (node = xmlFirstElementChild(node); node && !found; node = xmlNextElementSibling(node))
        found = descendant(node, name);
    return found;
}

static char *text_of(const reading *r, const xmlNode *node)
{
    const xmlNode *text = node ? node->children : NULL;
    const char *start = text && text->type == XML_TEXT_NODE ? (const char *)text->content : "";
    start += strspn(start, " \t\r\n");
    size_t length = strlen(start);
    while (length && strchr(" \t\r\n", start[length - 1]))
        length--;
    return ql_arena_printf(r->arena, "%.*s", (int)length, start);
}

static ql_status wrong_tag(const reading *r, const xmlNode *node)
{
    return ql_fail(r->err, QL_ERR_INPUT, "cannot understand `%.60s` in the tag %s/%s of the metadata of %s",
                   text_of(r, node), (const char *)node->parent->name, (const char *)node->name, r->database->path);
}

/* Up to `most` whole numbers, which may be written as reals. Returns their count, or -1. */
static int integers_of(const reading *r, const xmlNode *node, int most, int32_t *out)
{
    int count = 0;
    for (char *at = text_of(r, node), *end; *at; at = end) {
        double value = strtod(at, &end);
        if (end == at || count == most || !(fabs(value) <= INT32_MAX) || value != floor(value))
            return -1;
        out[count++] = (int32_t)value;
    }
    return count;
}

static ql_status read_kind(const reading *r)
{
    static const struct {
        const char *id;
        ql_chroma_kind kind;
    } known[] = {{"propElemOp", QL_CHROMA_PERAMBULATOR},
                 {"mesonElemOp", QL_CHROMA_MESON},
                 {"baryonElemOp", QL_CHROMA_BARYON},
                 {"baryonElemOpSuperb", QL_CHROMA_BARYON}};
    const char *id = text_of(r, child(r->root, "id"));
    if (strcasestr(id, "ylm") || descendant(r->root, "ylm_list") || descendant(r->root, "ylm_components"))
        return ql_fail(r->err, QL_ERR_INPUT, "%s has coupled (YLM) derivatives, which are not read by meaning",
                       r->database->path);
    for (size_t i = 0; i < QL_COUNT(known); i++) {
        r->database->kind = known[i].kind;
        if (strcmp(id, known[i].id) == 0)
            return QL_OK;
    }
    return ql_fail(r->err, QL_ERR_INPUT,
                   "%s has the id `%.60s`, and only propElemOp, mesonElemOp and baryonElemOp are read by meaning",
                   r->database->path, id);
}

static ql_status read_time(const reading *r, xmlNode *parameters)
{
    int32_t direction = 3, numbers[4];
    const xmlNode *decay = child(r->root, "decay_dir"), *size = child(r->root, "lattSize");
    if (decay && (integers_of(r, decay, 1, &direction) != 1 || direction < 0 || direction > 3))
        return wrong_tag(r, decay);
    if (size && (integers_of(r, size, 4, numbers) != 4 || numbers[direction] < 1))
        return wrong_tag(r, size);
    r->database->extent = size ? numbers[direction] : 0;
    xmlNode *action = descendant(child(parameters, "Propagator"), "FermionAction");
    if (integers_of(r, descendant(action ? action : child(parameters, "Propagator"), "boundary"), 4, numbers) == 4 &&
        abs(numbers[direction]) == 1)
        r->database->boundary = numbers[direction];
    return QL_OK;
}

/* A missing or empty tag leaves it as it is. */
static ql_status read_triple(const reading *r, xmlNode *node, int32_t triple[3])
{
    int count = integers_of(r, node, 3, triple);
    return count == 3 || (count == 0 && !xmlFirstElementChild(node)) ? QL_OK : wrong_tag(r, node);
}

static ql_status read_triples(const reading *r, xmlNode *node, ql_chroma_list *list)
{
    size_t position = 0;
    for (node = xmlFirstElementChild(node); node; node = xmlNextElementSibling(node)) {
        int32_t triple[3];
        if (integers_of(r, node, 3, triple) != 3)
            return wrong_tag(r, node);
        ql_chroma_list_add(r->arena, list, triple, sizeof triple, position++);
    }
    return QL_OK;
}

/* Of a file that has one for all its tensors. From version 5 on, `aQuarkPhase` acts after the conjugation. */
static ql_status read_phasing(const reading *r, xmlNode *parameters)
{
    int32_t phasing[2][3] = {{0}}, version = 0;
    xmlNode *holder = child(parameters, "Contractions") ? child(parameters, "Contractions") : parameters;
    xmlNode *antiquark = child(holder, "aQuarkPhase");
    xmlNode *several = child(holder, "phases");
    if (xmlChildElementCount(several) > 1)
        return ql_fail(r->err, QL_ERR_INPUT, "%s has several phasings, and does not say which tensor has which",
                       r->database->path);
    QL_TRY(read_triple(r, child(r->root, "phase"), phasing[1]));
    QL_TRY(read_triple(r, child(holder, "phase"), phasing[1]));
    QL_TRY(read_triple(r, xmlFirstElementChild(several), phasing[1]));
    QL_TRY(read_triple(r, descendant(child(holder, "combos"), "phase"), phasing[1]));
    QL_TRY(read_triple(r, child(holder, "quarkPhase"), phasing[1]));
    memcpy(phasing[0], phasing[1], sizeof phasing[0]);
    QL_TRY(read_triple(r, antiquark, phasing[0]));
    integers_of(r, child(parameters, "version"), 1, &version);
    for (int i = 0; *text_of(r, antiquark) && version > 4 && i < 3; i++)
        phasing[0][i] = -phasing[0][i];
    for (int side = 0; side < 2; side++)
        ql_chroma_list_add(r->arena, &r->database->phasings[side], phasing[side], sizeof phasing[side], 0);
    return QL_OK;
}

static ql_status read_steps(const reading *r, const xmlNode *node, int8_t *out)
{
    int32_t steps[QL_CHROMA_MOST_STEPS];
    int count = integers_of(r, node, QL_CHROMA_MOST_STEPS, steps);
    for (int i = 0; i < count; i++) {
        if (abs(steps[i]) > 3)
            return wrong_tag(r, node);
        if (steps[i])
            *out++ = (int8_t)steps[i];
    }
    return count < 0 ? wrong_tag(r, node) : QL_OK;
}

static ql_status read_paths(const reading *r)
{
    bool is_baryon = r->database->kind == QL_CHROMA_BARYON;
    xmlNode *node =
        xmlFirstElementChild(child(r->root, is_baryon ? "displacements_left_middle_right" : "displacements"));
    for (size_t position = 0; node; node = xmlNextElementSibling(node)) {
        ql_chroma_path path = {0};
        if (xmlChildElementCount(node) != (is_baryon ? 3 : 0))
            return wrong_tag(r, node);
        xmlNode *steps = is_baryon ? xmlFirstElementChild(node) : node;
        for (int quark = 0; quark < (is_baryon ? 3 : 1); quark++, steps = xmlNextElementSibling(steps))
            QL_TRY(read_steps(r, steps, path.steps[quark]));
        ql_chroma_list_add(r->arena, &r->database->paths, &path, sizeof path, position++);
    }
    return QL_OK;
}

/* The records of an .sdb file have these in their keys. */
static ql_status read_sbt_lists(const reading *r, xmlNode *parameters)
{
    ql_chroma_database *database = r->database;
    const char *order = text_of(r, child(r->root, "tensorOrder"));
    size_t rank = strlen(order);
    char *axes = QL_NEW(r->arena, char, rank + 1);
    for (size_t axis = 0; axis < rank; axis++)
        axes[axis] = order[rank - 1 - axis];
    database->axes = axes;
    for (int side = 0; strchr(axes, 'h') && side < 2; side++)
        QL_TRY(read_triples(r, child(r->root, "phasings"), &database->phasings[side]));
    if (database->kind != QL_CHROMA_PERAMBULATOR) {
        QL_TRY(read_triples(r, child(r->root, "moms"), &database->momenta));
        return read_paths(r);
    }
    const xmlNode *node = child(r->root, "mass_label");
    const char *mass = text_of(r, node ? node : descendant(parameters, "mass_label"));
    if (strlen(mass) >= QL_CHROMA_MASS_SIZE)
        return ql_fail(r->err, QL_ERR_INPUT, "the mass label of %s is too long", database->path);
    ql_chroma_list_add(r->arena, &database->masses, mass, strlen(mass) + 1, 0);
    return QL_OK;
}

static ql_status read_document(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena, (void)err;
    const reading *r = context;
    xmlNode *parameters = child(r->root, "Params");
    QL_TRY(read_kind(r));
    QL_TRY(read_time(r, parameters));
    const char *derivatives = text_of(r, child(parameters, "use_derivP"));
    if (*derivatives)
        r->database->steps = strchr("tT1", *derivatives) ? QL_STEPS_DERIVATIVES : QL_STEPS_LINKS;
    if (r->database->sbt)
        QL_TRY(read_sbt_lists(r, parameters));
    return r->database->sbt && strchr(r->database->axes, 'h') ? QL_OK : read_phasing(r, parameters);
}

ql_status ql_chroma_read_metadata(ql_chroma_database *database, ql_error *err)
{
    const char *text = database->metadata + strspn(database->metadata, " \t\r\n");
    xmlDoc *document = xmlReadMemory(text, (int)strnlen(text, INT32_MAX), NULL, "ISO-8859-1",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOCDATA);
    reading r = {database, database->arena, xmlDocGetRootElement(document), err};
    ql_status status = r.root ? ql_arena_run(database->arena, read_document, &r, err)
                              : ql_fail(err, QL_ERR_INPUT,
                                        "the metadata of %s is not XML, so its contents are not known", database->path);
    xmlFreeDoc(document);
    return status;
}

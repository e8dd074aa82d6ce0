/* The tree is built from SAX events, since libxml2's own takes many times the file's size and keeps an element's line
 * in 16 bits. Without handlers for them, the parser loads no DTD and resolves no entity. */
#include "io/redstar/xml.h"

#include "base/hash.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

typedef struct open_element {
    ql_redstar_node *node, *last_child;
    size_t text_start;
} open_element;

typedef struct parsing {
    ql_arena *arena;
    const char *name, *unread;
    size_t unread_size;
    xmlParserCtxtPtr parser;
    ql_interner tags;
    QL_VEC(open_element) open;
    QL_VEC(char) text; /* Of the open elements, outermost first. */
    int annotation_depth;
    const ql_redstar_node *root;
    bool failed;
    ql_error *err;
} parsing;

static unsigned line_of(const parsing *p)
{
    return (unsigned)xmlSAX2GetLineNumber(p->parser);
}

static void refuse(parsing *p, const char *kind, const xmlChar *name)
{
    if (!p->failed)
        ql_error_record(p->err, QL_ERR_INPUT, (ql_place){p->name, line_of(p), 0},
                        "the %s `%.100s` is not expanded; write its text in its place", kind, (const char *)name);
    p->failed = true;
}

static void start_element(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                          int namespace_count, const xmlChar **namespaces, int attribute_count, int default_count,
                          const xmlChar **attributes)
{
    (void)prefix, (void)namespace_count, (void)namespaces, (void)attribute_count, (void)default_count, (void)attributes;
    parsing *p = context;
    const char *tag = (const char *)name;
    if (p->annotation_depth || (p->open.count && strcmp(tag, "annotation") == 0)) {
        p->annotation_depth++;
        return;
    }
    if (uri && strstr((const char *)uri, "/XInclude"))
        refuse(p, "XInclude element", name);
    ql_redstar_node *node = QL_NEW(p->arena, ql_redstar_node, 1);
    uint32_t tag_number = ql_intern(p->arena, &p->tags, tag, strlen(tag) + 1);
    *node = (ql_redstar_node){.tag = p->tags.strings.items[tag_number].bytes, .text = "", .line = line_of(p)};
    if (p->open.count) {
        open_element *parent = &p->open.items[p->open.count - 1];
        *(parent->last_child ? &parent->last_child->next : &parent->node->first_child) = node;
        parent->last_child = node;
    } else {
        p->root = node;
    }
    QL_PUSH(p->arena, &p->open, (open_element){node, NULL, p->text.count});
}

static void end_element(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    parsing *p = context;
    if (p->annotation_depth) {
        p->annotation_depth--;
        return;
    }
    const open_element *element = &p->open.items[--p->open.count];
    size_t start = element->text_start, end = p->text.count;
    while (start < end && strchr(" \t\r\n", p->text.items[start]))
        start++;
    while (start < end && strchr(" \t\r\n", p->text.items[end - 1]))
        end--;
    if (start < end)
        element->node->text = memcpy(QL_NEW(p->arena, char, end - start + 1), p->text.items + start, end - start);
    p->text.count = element->text_start;
}

static void add_text(void *context, const xmlChar *text, int length)
{
    parsing *p = context;
    if (p->annotation_depth)
        return;
    QL_RESERVE(p->arena, &p->text, p->text.count + (size_t)length);
    memcpy(p->text.items + p->text.count, text, (size_t)length);
    p->text.count += (size_t)length;
}

/* A declaration ends the parse, so that nested entities cannot take time or memory. */
static void declare_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                           const xmlChar *system_id, xmlChar *content) // NOLINT(readability-non-const-parameter)
{
    (void)type, (void)public_id, (void)system_id, (void)content;
    parsing *p = context;
    refuse(p, "entity", name);
    xmlStopParser(p->parser);
}

static void use_entity(void *context, const xmlChar *name)
{
    refuse(context, "entity", name);
}

static void record_error(void *context, const char *format, ...)
{
    (void)format;
    parsing *p = context;
    const xmlError *error = xmlCtxtGetLastError(p->parser);
    if (p->failed || !error || !error->message)
        return;
    ql_error_record(p->err, error->code == XML_ERR_NO_MEMORY ? QL_ERR_MEMORY : QL_ERR_INPUT,
                    (ql_place){p->name, (unsigned)error->line, 0}, "this is not well-formed XML: %.*s",
                    (int)strcspn(error->message, "\n"), error->message);
    p->failed = true;
}

static void ignore_message(void *context, const char *format, ...)
{
    (void)context, (void)format;
}

static int read_text(void *context, char *buffer, int room)
{
    parsing *p = context;
    size_t size = p->failed ? 0 : QL_MIN(p->unread_size, (size_t)room);
    memcpy(buffer, p->unread, size);
    p->unread += size;
    p->unread_size -= size;
    return (int)size;
}

static ql_status parse(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    parsing *p = context;
    xmlCtxtUseOptions(p->parser, XML_PARSE_NONET);
    bool is_whole = xmlParseDocument(p->parser) == 0 && p->root && !p->open.count;
    if (p->failed)
        return err->status;
    return is_whole ? QL_OK : ql_fail_at(err, ((ql_place){p->name, line_of(p), 0}), "this is not well-formed XML");
}

ql_status ql_redstar_parse_xml(ql_arena *arena, const char *name, const char *text, size_t size,
                               const ql_redstar_node **root, ql_error *err)
{
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .startElementNs = start_element,
                              .endElementNs = end_element,
                              .characters = add_text,
                              .ignorableWhitespace = add_text,
                              .entityDecl = declare_entity,
                              .reference = use_entity,
                              .error = record_error};
    parsing p = {.arena = arena, .name = name, .unread = text, .unread_size = size, .err = err};
    xmlInitParser();
    p.parser = xmlCreateIOParserCtxt(&handlers, &p, read_text, NULL, &p, XML_CHAR_ENCODING_NONE);
    if (!p.parser)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", name);
    xmlSetGenericErrorFunc(NULL, ignore_message); /* Its converters of encodings would print. */
    ql_status status = ql_arena_run(arena, parse, &p, err);
    xmlSetGenericErrorFunc(NULL, NULL);
    xmlFreeDoc(p.parser->myDoc); /* Made only for a declaration of an entity. */
    xmlFreeParserCtxt(p.parser);
    *root = p.root;
    return status;
}

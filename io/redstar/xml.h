/* An XML text as a tree of elements. Nothing but the text is ever read: no DTD, no entity, no address. */
#ifndef QL_IO_REDSTAR_XML_H
#define QL_IO_REDSTAR_XML_H

#include "base/arena.h"

typedef struct ql_redstar_node {
    const char *tag;
    const char *text; /* Its own, without the children's and without white space at the ends. */
    unsigned line;
    struct ql_redstar_node *first_child, *next;
} ql_redstar_node;

/* The arena owns the tree. <annotation> elements are left out, with all that they hold. `name` is for messages. */
ql_status ql_redstar_parse_xml(ql_arena *arena, const char *name, const char *text, size_t size,
                               const ql_redstar_node **root, ql_error *err);

#endif

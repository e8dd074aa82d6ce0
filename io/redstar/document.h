/* Values from the elements of Redstar's input, and what is wrong with them. Call these under ql_arena_run.
 *
 * A fault is noted and reading goes on, so that one import names them all. Each function takes NULL for an element
 * that is absent or was refused, and then notes nothing more. Only direct children count, as in Redstar. */
#ifndef QL_IO_REDSTAR_DOCUMENT_H
#define QL_IO_REDSTAR_DOCUMENT_H

#include "base/vec.h"
#include "io/redstar/xml.h"

typedef struct ql_redstar_refusal {
    unsigned line;
    const char *message;
} ql_redstar_refusal;

typedef struct ql_redstar_document {
    ql_arena *arena;
    const char *name;
    const ql_warnings *warnings;
    QL_VEC(ql_redstar_refusal) refusals;
} ql_redstar_document;

void ql_redstar_refuse(ql_redstar_document *d, const ql_redstar_node *node, const char *format, ...) QL_PRINTF(3, 4);

/* Both refuse a tag that is repeated, and the second one that is missing. */
const ql_redstar_node *ql_redstar_optional(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag);
const ql_redstar_node *ql_redstar_required(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag);

/* The first <elem> from `node` on, among its siblings. */
const ql_redstar_node *ql_redstar_item_from(const ql_redstar_node *node);
size_t ql_redstar_length(const ql_redstar_node *list);

#define QL_REDSTAR_ITEMS(item, list)                                                                                   \
    for (const ql_redstar_node *item = ql_redstar_item_from((list) ? (list)->first_child : NULL); item;                \
         item = ql_redstar_item_from(item->next))

/* NULL unless the element has some text and no children. */
const char *ql_redstar_text(ql_redstar_document *d, const ql_redstar_node *node);

/* Exactly `count` integers in least..most, with white space between. */
bool ql_redstar_integers(ql_redstar_document *d, const ql_redstar_node *node, int count, int least, int most, int *out);

bool ql_redstar_flag(ql_redstar_document *d, const ql_redstar_node *node, bool otherwise);

#endif

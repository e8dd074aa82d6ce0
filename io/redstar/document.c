#include "io/redstar/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ql_redstar_refuse(ql_redstar_document *d, const ql_redstar_node *node, const char *format, ...)
{
    char message[QL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    QL_PUSH(d->arena, &d->refusals, (ql_redstar_refusal){node->line, ql_arena_printf(d->arena, "%s", message)});
}

static const ql_redstar_node *find_from(const ql_redstar_node *node, const char *tag)
{
    while (node && strcmp(node->tag, tag) != 0)
        node = node->next;
    return node;
}

const ql_redstar_node *ql_redstar_optional(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag)
{
    const ql_redstar_node *child = parent ? find_from(parent->first_child, tag) : NULL;
    const ql_redstar_node *again = child ? find_from(child->next, tag) : NULL;
    if (again)
        ql_redstar_refuse(d, again, "`%s` is given again, after line %u", tag, child->line);
    return child;
}

const ql_redstar_node *ql_redstar_required(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag)
{
    const ql_redstar_node *child = ql_redstar_optional(d, parent, tag);
    if (parent && !child)
        ql_redstar_refuse(d, parent, "`%s` lacks `%s`", parent->tag, tag);
    return child;
}

const ql_redstar_node *ql_redstar_item_from(const ql_redstar_node *node)
{
    return find_from(node, "elem");
}

size_t ql_redstar_length(const ql_redstar_node *list)
{
    size_t length = 0;
    QL_REDSTAR_ITEMS(item, list)
    length++;
    return length;
}

const char *ql_redstar_text(ql_redstar_document *d, const ql_redstar_node *node)
{
    if (!node)
        return NULL;
    if (node->first_child)
        ql_redstar_refuse(d, node, "`%s` must hold one value, and has the element `%.100s`", node->tag,
                          node->first_child->tag);
    else if (!*node->text)
        ql_redstar_refuse(d, node, "`%s` is empty", node->tag);
    return node->first_child || !*node->text ? NULL : node->text;
}

bool ql_redstar_integers(ql_redstar_document *d, const ql_redstar_node *node, int count, int least, int most, int *out)
{
    const char *at = ql_redstar_text(d, node);
    if (!at)
        return false;
    int found = 0;
    for (char *end; found < count; at = end) {
        long long value = strtoll(at, &end, 10);
        if (end == at || !strchr(" \t\r\n", *end) || value < least || value > most)
            break;
        out[found++] = (int)value;
    }
    if (found == count && !*at)
        return true;
    if (count == 1)
        ql_redstar_refuse(d, node, "`%s` must be an integer from %d to %d, not `%.100s`", node->tag, least, most,
                          node->text);
    else
        ql_redstar_refuse(d, node, "`%s` must be %d integers from %d to %d with spaces between, not `%.100s`",
                          node->tag, count, least, most, node->text);
    return false;
}

bool ql_redstar_flag(ql_redstar_document *d, const ql_redstar_node *node, bool otherwise)
{
    const char *text = ql_redstar_text(d, node);
    bool is_true = text && (strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0);
    if (is_true || (text && (strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0)))
        return is_true;
    if (text)
        ql_redstar_refuse(d, node, "`%s` must be `true` or `false`, not `%.100s`", node->tag, text);
    return otherwise;
}

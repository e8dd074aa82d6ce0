/* The paper says only that Redstar sorts trees by similarity. We sort them as words whose letters are their shared
 * nodes: contractions before leaves, then larger, then more frequent. A group counts as its first letter, which gives
 * the same order. */
#include "schedule/published/published.h"

typedef struct letter {
    int64_t size;
    uint32_t frequency, node, group;
    bool leaf;
} letter;

typedef struct word {
    ql_nodes letters;
    uint32_t root;
} word;

static int compare_letters(const void *left, const void *right)
{
    const letter *a = left, *b = right;
    if (a->leaf != b->leaf)
        return QL_COMPARE(a->leaf, b->leaf);
    if (a->size != b->size)
        return QL_COMPARE(b->size, a->size);
    if (a->frequency != b->frequency)
        return QL_COMPARE(b->frequency, a->frequency);
    return QL_COMPARE(a->node, b->node);
}

static int compare_words(const void *left, const void *right)
{
    const word *a = left, *b = right;
    for (size_t i = 0; i < a->letters.count && i < b->letters.count; i++)
        if (a->letters.items[i] != b->letters.items[i])
            return QL_COMPARE(a->letters.items[i], b->letters.items[i]);
    if (a->letters.count != b->letters.count)
        return QL_COMPARE(a->letters.count, b->letters.count);
    return QL_COMPARE(a->root, b->root);
}

/* The trees of each shared group, in the order of the groups' first letters. */
static ql_lists alphabet(ql_arena *arena, const ql_tree_index *tree_index)
{
    const ql_dag *dag = tree_index->dag;
    QL_VEC(letter) letters = {0};
    for (uint32_t node = 0; node < dag->node_count; node++) {
        uint32_t group = tree_index->group_of[node];
        uint32_t frequency = group == QL_COMMON ? 0 : (uint32_t)ql_list(&tree_index->trees_of, group).count;
        if (frequency > 1)
            QL_PUSH(arena, &letters, (letter){dag->size[node], frequency, node, group, ql_dag_is_leaf(dag, node)});
    }
    QL_SORT(&letters, compare_letters);
    bool *listed = QL_NEW(arena, bool, tree_index->group_count);
    ql_lists trees_of_letter = {0};
    QL_EACH (const letter, next, &letters) {
        if (listed[next->group])
            continue;
        listed[next->group] = true;
        QL_FOR_NODES (tree, ql_list(&tree_index->trees_of, next->group))
            QL_PUSH(arena, &trees_of_letter.items, tree);
        ql_lists_close(arena, &trees_of_letter);
    }
    return trees_of_letter;
}

ql_nodes ql_rs_gs_roots(ql_arena *arena, const ql_tree_index *tree_index)
{
    ql_lists trees_of_letter = alphabet(arena, tree_index);
    ql_lists letters_of_tree = ql_lists_transpose(arena, &trees_of_letter, tree_index->tree_count, NULL);
    word *words = QL_NEW(arena, word, tree_index->tree_count);
    for (uint32_t tree = 0; tree < tree_index->tree_count; tree++)
        words[tree] = (word){ql_list(&letters_of_tree, tree), tree_index->dag->roots.items[tree]};
    ql_sort(words, tree_index->tree_count, sizeof *words, compare_words);
    uint32_t *roots = QL_NEW(arena, uint32_t, tree_index->tree_count);
    for (uint32_t i = 0; i < tree_index->tree_count; i++)
        roots[i] = words[i].root;
    return (ql_nodes){roots, tree_index->tree_count};
}

#include "cpu/blocks.h"

#include "base/hash.h"
#include "base/sets.h"

typedef struct keyed_cell {
    uint32_t major, minor, cell;
} keyed_cell;

typedef struct cutter {
    const ql_cpu_job_list *list;
    const ql_grid *grid;
    size_t most_lefts, most_rights;
    uint32_t *left_mark, *left_place, mark; /* By left. */
} cutter;

static int by_key(const void *first, const void *second)
{
    const keyed_cell *x = first;
    const keyed_cell *y = second;
    if (x->major != y->major)
        return QL_COMPARE(x->major, y->major);
    return x->minor != y->minor ? QL_COMPARE(x->minor, y->minor) : QL_COMPARE(x->cell, y->cell);
}

/* Keys the cells by (connected part, right), so that rights which share lefts end up together. */
static keyed_cell *key_by_part(const cutter *c, const uint32_t *cells, size_t count)
{
    const ql_grid *grid = c->grid;
    uint32_t *parts = ql_sets_create(c->list->scratch, grid->right_count + grid->left_count);
    for (size_t i = 0; i < count; i++)
        ql_sets_join(parts, grid->cells[cells[i]].right, (uint32_t)grid->right_count + grid->cells[cells[i]].left);
    keyed_cell *keyed = QL_NEW(c->list->scratch, keyed_cell, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t right = grid->cells[cells[i]].right;
        keyed[i] = (keyed_cell){ql_sets_find(parts, right), right, cells[i]};
    }
    ql_sort(keyed, count, sizeof *keyed, by_key);
    return keyed;
}

/* The size that cuts `count` into the fewest groups of at most `most`, as evenly as can be: 50 and 48 give 25. */
static size_t even_size(size_t count, size_t most)
{
    return (size_t)ql_divide_up((int64_t)count, ql_divide_up((int64_t)count, (int64_t)most));
}

/* `keyed` holds the panel's cells, with `minor` the number of the right within the panel. */
static void cut_panel(cutter *c, keyed_cell *keyed, size_t count, ql_cpu_panel *panel)
{
    ql_arena *arena = c->list->arena;
    ql_ids lefts = {0};
    c->mark++;
    for (size_t i = 0; i < count; i++) {
        uint32_t left = c->grid->cells[keyed[i].cell].left;
        if (c->left_mark[left] != c->mark) {
            c->left_mark[left] = c->mark;
            c->left_place[left] = (uint32_t)lefts.count;
            QL_PUSH(c->list->scratch, &lefts, left);
        }
    }
    uint32_t size = (uint32_t)even_size(lefts.count, c->most_lefts);
    for (size_t i = 0; i < count; i++) {
        uint32_t place = c->left_place[c->grid->cells[keyed[i].cell].left];
        keyed[i] = (keyed_cell){place / size, keyed[i].minor * size + place % size, keyed[i].cell};
    }
    ql_sort(keyed, count, sizeof *keyed, by_key);

    const uint32_t *kept_lefts = QL_COPY(arena, lefts.items, lefts.count);
    ql_cpu_block_cell *cells = QL_NEW(arena, ql_cpu_block_cell, count);
    panel->block_count = keyed[count - 1].major + 1;
    ql_cpu_block *blocks = QL_NEW(arena, ql_cpu_block, panel->block_count);
    for (size_t i = 0; i < count; i++) {
        cells[i] = (ql_cpu_block_cell){keyed[i].cell, keyed[i].minor % size, keyed[i].minor / size};
        ql_cpu_block *block = &blocks[keyed[i].major];
        size_t first_left = (size_t)keyed[i].major * size;
        if (!block->cells)
            *block = (ql_cpu_block){kept_lefts + first_left, cells + i, QL_MIN(size, lefts.count - first_left), 0};
        block->cell_count++;
    }
    panel->blocks = blocks;
}

static size_t count_rights(const keyed_cell *keyed, size_t count)
{
    size_t rights = 1;
    for (size_t i = 1; i < count; i++)
        rights += keyed[i].minor != keyed[i - 1].minor;
    return rights;
}

ql_cpu_panels ql_cut_grid(const ql_cpu_job_list *list, const ql_grid *grid, const uint32_t *cells, size_t count,
                          size_t most_lefts, size_t most_rights)
{
    cutter c = {.list = list, .grid = grid, .most_lefts = most_lefts, .most_rights = most_rights};
    c.left_mark = QL_NEW(list->scratch, uint32_t, grid->left_count);
    c.left_place = QL_NEW(list->scratch, uint32_t, grid->left_count);
    keyed_cell *keyed = key_by_part(&c, cells, count);
    uint32_t *rights = QL_NEW(list->scratch, uint32_t, QL_MIN(most_rights, count));
    QL_VEC(ql_cpu_panel) panels = {0};
    size_t part_end = 0;
    size_t size = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        if (first == part_end) { /* No panel spans two parts, since they share nothing. */
            while (part_end < count && keyed[part_end].major == keyed[first].major)
                part_end++;
            size = even_size(count_rights(keyed + first, part_end - first), most_rights);
        }
        ql_cpu_panel panel = {0};
        for (; end < part_end; end++) {
            bool is_new = end == first || keyed[end].minor != rights[panel.right_count - 1];
            if (is_new && panel.right_count == size)
                break;
            if (is_new)
                rights[panel.right_count++] = keyed[end].minor;
            keyed[end].minor = (uint32_t)panel.right_count - 1;
        }
        panel.rights = QL_COPY(list->arena, rights, panel.right_count);
        cut_panel(&c, keyed + first, end - first, &panel);
        QL_PUSH(list->scratch, &panels, panel);
    }
    return (ql_cpu_panels){QL_COPY(list->arena, panels.items, panels.count), panels.count};
}

ql_grid ql_transposed_grid(const ql_cpu_job_list *list, const ql_grid *grid)
{
    ql_cell *cells = QL_COPY(list->arena, grid->cells, grid->cell_count);
    for (size_t i = 0; i < grid->cell_count; i++) {
        cells[i].left = grid->cells[i].right;
        cells[i].right = grid->cells[i].left;
    }
    ql_view *outs = QL_COPY(list->arena, grid->outs, grid->out_count);
    ql_numbering seen = {0};
    const ql_grid_layout **turned = QL_NEW(list->scratch, const ql_grid_layout *, grid->out_count);
    for (size_t i = 0; i < grid->out_count; i++) {
        const ql_grid_layout *old = outs[i].layout;
        uint32_t id = ql_number(list->scratch, &seen, (uintptr_t)old);
        if (!turned[id]) {
            ql_grid_layout layout = {old->batch, old->second, old->first};
            turned[id] = QL_COPY(list->arena, &layout, 1);
        }
        outs[i].layout = turned[id];
    }
    ql_grid transposed = *grid;
    transposed.size.rows = grid->size.columns;
    transposed.size.columns = grid->size.rows;
    transposed.lefts = grid->rights;
    transposed.left_count = grid->right_count;
    transposed.rights = grid->lefts;
    transposed.right_count = grid->left_count;
    transposed.outs = outs;
    transposed.cells = cells;
    return transposed;
}

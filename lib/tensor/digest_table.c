#include "tensor/digest_table.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct ql_digest_table {
    ql_arena *arena;
    const ql_entry *entries;
    size_t entry_count, width;
    pthread_mutex_t lock;
    ql_numbering ids;
    QL_VEC(uint64_t) words;
};

ql_any_digest_row ql_digest_row_copy(const ql_digest_row *row, size_t width)
{
    ql_any_digest_row any = {{0}};
    memcpy(any.words, row, width * sizeof *any.words);
    return any;
}

ql_any_digest_row ql_digest_row_for(uint32_t entry, const ql_key_value *keys, size_t key_count)
{
    ql_any_digest_row any = {{0}};
    any.row.entry = entry;
    for (size_t k = 0; k < key_count; k++)
        any.words[QL_DIGEST_ROW_WORDS + k] = (uint64_t)keys[k].value;
    return any;
}

ql_status ql_digest_table_create(const ql_entry *entries, size_t count, ql_digest_table **out, ql_error *err)
{
    ql_digest_table *table = *out = calloc(1, sizeof *table);
    ql_arena *arena = table ? ql_arena_create() : NULL;
    if (!arena) {
        free(table);
        *out = NULL;
        return ql_fail(err, QL_ERR_MEMORY, "no memory for the digests of tensors");
    }
    *table = (ql_digest_table){arena, entries, count, QL_DIGEST_ROW_WORDS, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < count; i++)
        table->width = QL_MAX(table->width, QL_DIGEST_ROW_WORDS + (size_t)entries[i].key_count);
    return QL_OK;
}

void ql_digest_table_destroy(ql_digest_table *table)
{
    if (!table)
        return;
    ql_arena_destroy(table->arena);
    pthread_mutex_destroy(&table->lock);
    free(table);
}

size_t ql_digest_table_width(const ql_digest_table *table)
{
    return table->width;
}

bool ql_digest_table_accepts(const ql_digest_table *table, ql_digest_rows rows)
{
    bool accepts = rows.width == table->width;
    for (size_t i = 0; accepts && i < rows.count; i++)
        accepts = ql_digest_row_at(rows, i)->entry < table->entry_count;
    return accepts;
}

static const ql_digest_row *row_at(const ql_digest_table *table, size_t position)
{
    return (const void *)(table->words.items + position * table->width);
}

typedef struct addition {
    ql_digest_table *table;
    const ql_digest_row *row;
} addition;

static ql_status add_row(ql_arena *arena, void *context, ql_error *err)
{
    const addition *a = context;
    ql_digest_table *table = a->table;
    size_t known = table->ids.keys.count;
    QL_RESERVE(arena, &table->words, table->words.count + table->width);
    uint32_t position = ql_number(arena, &table->ids, ql_digest_row_id(a->row, table->width));
    if (position == known) {
        memcpy(table->words.items + table->words.count, a->row, table->width * sizeof(uint64_t));
        table->words.count += table->width;
    }
    if (row_at(table, position)->digest.hash == a->row->digest.hash)
        return QL_OK;
    return ql_digest_table_blame(
        table, a->row,
        "two readings gave other numbers: its file changed during the run, or the ranks see "
        "different copies. Once the data are at rest, --resume keeps the work that agrees with them",
        err);
}

ql_status ql_digest_table_add(ql_digest_table *table, const ql_digest_row *row, ql_error *err)
{
    pthread_mutex_lock(&table->lock);
    ql_status status = ql_arena_run(table->arena, add_row, &(addition){table, row}, err);
    pthread_mutex_unlock(&table->lock);
    return status;
}

bool ql_digest_table_find(ql_digest_table *table, ql_digest_row *row)
{
    pthread_mutex_lock(&table->lock);
    uint32_t position = ql_number_find(&table->ids, ql_digest_row_id(row, table->width));
    if (position != QL_NONE)
        row->digest = row_at(table, position)->digest;
    pthread_mutex_unlock(&table->lock);
    return position != QL_NONE;
}

bool ql_digest_table_contradicts(ql_digest_table *table, const ql_digest_row *row)
{
    ql_any_digest_row known = ql_digest_row_copy(row, table->width);
    return ql_digest_table_find(table, &known.row) && known.row.digest.hash != row->digest.hash;
}

ql_status ql_digest_table_copy(ql_digest_table *table, size_t first, ql_digest_rows *out, ql_error *err)
{
    pthread_mutex_lock(&table->lock);
    size_t count = table->words.count / table->width - first, bytes = count * table->width * sizeof(uint64_t);
    uint64_t *words = count ? malloc(bytes) : NULL;
    if (words)
        memcpy(words, row_at(table, first), bytes);
    pthread_mutex_unlock(&table->lock);
    *out = (ql_digest_rows){words, words ? count : 0, table->width};
    return words || !count ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "no memory for the digests of tensors");
}

ql_status ql_digest_table_blame(const ql_digest_table *table, const ql_digest_row *row, const char *message,
                                ql_error *err)
{
    const ql_entry *entry = &table->entries[row->entry];
    char keys[QL_MAX_KEYS * 24] = "";
    for (int k = 0, used = 0; k < entry->key_count; k++)
        used += snprintf(keys + used, sizeof keys - (size_t)used, "%c%" PRId64, k ? ',' : '(', row->keys[k]);
    return ql_fail_at(err, entry->place, "tensor %s%s%s: %s", entry->name, keys, *keys ? ")" : "", message);
}

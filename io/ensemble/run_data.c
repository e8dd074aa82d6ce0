#include "io/ensemble/run_data.h"

#include <string.h>

static int by_id(const void *a, const void *b)
{
    return QL_COMPARE(((const ql_run_tensor *)a)->id, ((const ql_run_tensor *)b)->id);
}

ql_run_data ql_run_data_of(ql_arena *arena, const ql_run_record *run, const bool *is_shared, size_t most)
{
    ql_digest_rows rows = run->digests;
    ql_entry_content *contents = QL_NEW(arena, ql_entry_content, run->entries.count);
    ql_run_data data = {.is_known = rows.width > 0, .contents = contents};
    ql_arena *scratch = ql_arena_child(arena);
    size_t *counts = QL_NEW(scratch, size_t, run->entries.count);
    for (size_t i = 0; i < rows.count; i++)
        counts[ql_digest_row_at(rows, i)->entry]++;
    QL_VEC(ql_run_tensor) kept = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const ql_digest_row *row = ql_digest_row_at(rows, i);
        const char *role = run->entries.items[row->entry].text;
        uint64_t id = ql_digest_row_id(row, rows.width);
        bool is_uniform = row->digest.traits & QL_DIGEST_UNIFORM;
        if (strcmp(role, QL_ROLE_TIMED) == 0 && contents[row->entry] != QL_CONTENT_NUMBERS)
            contents[row->entry] = row->digest.traits & QL_DIGEST_SUSPECT ? QL_CONTENT_ZEROS : QL_CONTENT_NUMBERS;
        if (!is_uniform && strcmp(role, QL_ROLE_VALUES) != 0)
            data.fingerprint += ql_hash_step(id, row->digest.hash);
        if (ql_unit_interval(id) * (double)counts[row->entry] <= (double)most)
            QL_PUSH(scratch, &kept,
                    (ql_run_tensor){id, row->digest.hash, (uint32_t)row->entry,
                                    !is_uniform && !is_shared[row->entry] && strcmp(role, QL_ROLE_TIMED) == 0});
    }
    QL_SORT(&kept, by_id);
    data.tensors = QL_COPY(arena, kept.items, kept.count);
    data.count = kept.count;
    ql_arena_destroy(scratch);
    return data;
}

ql_run_overlap ql_run_data_compare(const ql_run_data *a, const ql_run_data *b)
{
    ql_run_overlap overlap = {false, QL_NONE};
    for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
        const ql_run_tensor *x = &a->tensors[i], *y = &b->tensors[k];
        if (x->id == y->id && x->hash != y->hash)
            overlap.differs_in = x->entry;
        overlap.shares |= x->id == y->id && x->hash == y->hash && x->is_of_configuration;
        i += x->id <= y->id;
        k += y->id <= x->id;
    }
    return overlap;
}

/* The digest of each tensor that a run has read, in the order of their first reading.
 * Any number of threads may use a table at once. */
#ifndef QL_TENSOR_DIGEST_TABLE_H
#define QL_TENSOR_DIGEST_TABLE_H

#include "ir/source.h"
#include "tensor/digest.h"

typedef struct ql_digest_table ql_digest_table;

/* Room for one row of any job. */
typedef union ql_any_digest_row {
    uint64_t words[QL_DIGEST_ROW_WORDS + QL_MAX_KEYS];
    ql_digest_row row;
} ql_any_digest_row;

ql_any_digest_row ql_digest_row_copy(const ql_digest_row *row, size_t width);
ql_any_digest_row ql_digest_row_for(uint32_t entry, const ql_key_value *keys,
                                    size_t key_count); /* With no digest yet. */

/* `entries` are the job's, and must outlive the table. On failure *out is NULL. */
ql_status ql_digest_table_create(const ql_entry *entries, size_t count, ql_digest_table **out, ql_error *err);
void ql_digest_table_destroy(ql_digest_table *table); /* Accepts NULL. */

size_t ql_digest_table_width(const ql_digest_table *table);

/* Whether rows from a file are of this job's entries. The other calls take only such rows. */
bool ql_digest_table_accepts(const ql_digest_table *table, ql_digest_rows rows);

/* Fails, naming the tensor, if it is there already with another hash. */
ql_status ql_digest_table_add(ql_digest_table *table, const ql_digest_row *row, ql_error *err);

/* Fills in the row's digest, or returns false if its tensor is not there. */
bool ql_digest_table_find(ql_digest_table *table, ql_digest_row *row);

bool ql_digest_table_contradicts(ql_digest_table *table, const ql_digest_row *row); /* It has another hash. */

/* A copy of the rows from `first` on, whose words the caller frees. */
ql_status ql_digest_table_copy(ql_digest_table *table, size_t first, ql_digest_rows *out, ql_error *err);

/* Records QL_ERR_INPUT at the tensor's entry, as "tensor tau(3,0): " and then the message. */
ql_status ql_digest_table_blame(const ql_digest_table *table, const ql_digest_row *row, const char *message,
                                ql_error *err);

#endif

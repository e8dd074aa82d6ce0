#include "io/store/recheck.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_THREADS = 64 };

typedef struct rechecking {
    ql_store *store;
    ql_digest_rows rows;
    atomic_size_t next;
    atomic_bool has_failed;
    ql_error *err; /* The first thread to fail fills it. */
} rechecking;

static void *recheck_rows(void *context)
{
    rechecking *r = context;
    ql_error err;
    for (size_t i; !atomic_load(&r->has_failed) && (i = atomic_fetch_add(&r->next, 1)) < r->rows.count;) {
        ql_any_digest_row now = ql_digest_row_copy(ql_digest_row_at(r->rows, i), r->rows.width);
        if ((ql_store_digest(r->store, &now.row, &err) != QL_OK ||
             ql_digest_table_add(ql_store_digests(r->store), &now.row, &err) != QL_OK) &&
            !atomic_exchange(&r->has_failed, true))
            *r->err = err;
    }
    return NULL;
}

ql_status ql_recheck(ql_store *store, ql_digest_rows rows, int threads, ql_error *err)
{
    rechecking r = {.store = store, .rows = rows, .err = err};
    pthread_t helpers[MOST_THREADS];
    size_t started = 0, wanted = QL_MIN((size_t)QL_MIN(threads, MOST_THREADS), rows.count);
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, recheck_rows, &r) == 0)
        started++;
    recheck_rows(&r);
    while (started)
        pthread_join(helpers[--started], NULL);
    return r.has_failed ? err->status : QL_OK;
}

ql_status ql_confirm_inputs(ql_store *store, int threads, ql_error *err)
{
    if (!ql_store_close_if_changed(store))
        return QL_OK;
    ql_digest_rows rows;
    QL_TRY(ql_digest_table_copy(ql_store_digests(store), 0, &rows, err));
    ql_status status = ql_recheck(store, rows, threads, err);
    free((void *)rows.words);
    return status;
}

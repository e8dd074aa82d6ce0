/* Run on two ranks: messages SIZE... Rank 1 sends a message of each size, rank 0 broadcasts it back, and both check
 * every byte. */
#include "mpi/messages.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A message repeats one pattern. Its length is prime, so that a result in the wrong place shows. */
enum { PATTERN = 1000003 };

static ql_status check(const ql_message *message, const char *pattern, size_t size, ql_error *err)
{
    if (message->size != size)
        return ql_fail(err, QL_ERR_INTERNAL, "%zu bytes came of %zu", message->size, size);
    for (size_t at = 0; at < size; at += PATTERN)
        if (memcmp((const char *)message->bytes + at, pattern, QL_MIN(size - at, (size_t)PATTERN)) != 0)
            return ql_fail(err, QL_ERR_INTERNAL, "a message of %zu bytes is wrong after %zu", size, at);
    return QL_OK;
}

static ql_status echo(ql_cluster *cluster, ql_message *message, ql_error *err)
{
    for (; !message->bytes; ql_sleep(ql_cluster_pause(cluster, false)))
        QL_TRY(ql_cluster_receive(cluster, message, err));
    return ql_cluster_broadcast(cluster, (ql_bytes){message->bytes, message->size}, &(ql_message){0}, err);
}

static ql_status call(ql_cluster *cluster, const char *pattern, size_t size, ql_message *message, ql_error *err)
{
    size_t count = size / PATTERN + 1;
    ql_bytes *parts = calloc(count, sizeof *parts);
    if (!parts)
        return ql_fail(err, QL_ERR_MEMORY, "out of memory");
    for (size_t i = 0; i < count; i++)
        parts[i] = (ql_bytes){pattern, i + 1 < count ? PATTERN : size % PATTERN};
    ql_status status = ql_cluster_send(cluster, 0, 7, parts, count, err);
    free(parts);
    return status == QL_OK ? ql_cluster_broadcast(cluster, (ql_bytes){0}, message, err) : status;
}

static ql_status exchange(ql_cluster *cluster, const char *size_text, ql_error *err)
{
    int64_t size;
    if (!ql_parse_size(size_text, &size))
        return ql_fail(err, QL_ERR_INPUT, "no size: %s", size_text);
    static char pattern[PATTERN];
    for (uint64_t i = 0, seed = 1; i < PATTERN; i++)
        pattern[i] = (char)ql_random(&seed);
    ql_message message = {0};
    ql_status status =
        cluster->rank == 0 ? echo(cluster, &message, err) : call(cluster, pattern, (size_t)size, &message, err);
    if (status == QL_OK)
        status = check(&message, pattern, (size_t)size, err);
    free(message.bytes);
    return status;
}

int main(int argc, char **argv)
{
    ql_cluster cluster;
    ql_error err;
    ql_status status = ql_cluster_start(&cluster, &err);
    if (status == QL_OK && cluster.size != 2)
        status = ql_fail(&err, QL_ERR_INPUT, "this takes two ranks");
    for (int i = 1; i < argc && status == QL_OK; i++)
        status = exchange(&cluster, argv[i], &err);
    if (status != QL_OK) {
        fprintf(stderr, "rank %d: %s\n", cluster.rank, err.message);
        cluster.broken = true;
    }
    ql_cluster_stop(&cluster, EXIT_FAILURE);
    return status == QL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* MPI counts in `int`, so a message travels as full pieces and a last one that is shorter, if need be empty. */
#include "mpi/messages.h"

#include "base/clock.h"
#include "base/number.h"
#include "mpi/link.h"

#include <stdlib.h>
#include <string.h>

static const size_t piece_size = (size_t)1 << 30;

/* Each look costs some 10 microseconds, which the longest pause keeps under 1% of a core. A large message moves only
 * while both its ends look, so they pause less. */
static const double shortest_pause = 50e-6, transfer_pause = 250e-6, busy_transfer_pause = 1e-3, longest_pause = 4e-3;

typedef struct ql_parcel {
    struct ql_parcel *next;
    char *bytes;
    int piece_count;
    MPI_Request pieces[];
} parcel;

static double pause_after(double silence, double longest)
{
    return QL_MIN(shortest_pause + silence / 8, longest);
}

double ql_cluster_pause(const ql_cluster *cluster, bool busy)
{
    const struct ql_link *link = cluster->link;
    if (!link)
        return QL_PAUSE_ALONE;
    if (busy)
        return link->outbox ? busy_transfer_pause : longest_pause;
    return pause_after(ql_seconds() - link->last_news, link->outbox ? transfer_pause : longest_pause);
}

static ql_status no_memory(ql_cluster *cluster, size_t size, ql_error *err)
{
    cluster->broken = true;
    return ql_fail(err, QL_ERR_MEMORY, "rank %d has no memory for a message of %zu bytes", cluster->rank, size);
}

static ql_status clear_outbox(ql_cluster *cluster, ql_error *err)
{
    for (parcel **at = &cluster->link->outbox; *at;) {
        parcel *p = *at;
        int sent;
        QL_TRY(ql_link_check(cluster, MPI_Testall(p->piece_count, p->pieces, &sent, MPI_STATUSES_IGNORE), err));
        if (sent) {
            *at = p->next;
            free(p->bytes);
            free(p);
        } else {
            at = &p->next;
        }
    }
    return QL_OK;
}

ql_status ql_link_drain(ql_cluster *cluster, ql_error *err)
{
    for (;;) {
        QL_TRY(clear_outbox(cluster, err));
        if (!cluster->link->outbox)
            return QL_OK;
        ql_sleep(transfer_pause);
    }
}

/* `code` is what the call that made the request returned. */
static ql_status complete(ql_cluster *cluster, int code, MPI_Request *request, double longest, ql_error *err)
{
    QL_TRY(ql_link_check(cluster, code, err));
    for (double start = ql_seconds();;) {
        int done;
        QL_TRY(ql_link_check(cluster, MPI_Test(request, &done, MPI_STATUS_IGNORE), err));
        if (done)
            return QL_OK;
        QL_TRY(clear_outbox(cluster, err));
        ql_sleep(pause_after(ql_seconds() - start, cluster->link->outbox ? transfer_pause : longest));
    }
}

static int piece_at(size_t offset, size_t size)
{
    return (int)QL_MIN(size - offset, piece_size);
}

ql_status ql_cluster_send(ql_cluster *cluster, int to, int kind, const ql_bytes *parts, size_t count, ql_error *err)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    parcel *p = malloc(sizeof *p + (size / piece_size + 1) * sizeof(MPI_Request));
    char *bytes = malloc(size + 1);
    if (!p || !bytes) {
        free(p);
        free(bytes);
        return no_memory(cluster, size, err);
    }
    for (size_t i = 0, offset = 0; i < count; offset += parts[i++].size)
        if (parts[i].size)
            memcpy(bytes + offset, parts[i].start, parts[i].size);

    struct ql_link *link = cluster->link;
    *p = (parcel){.next = link->outbox, .bytes = bytes};
    link->outbox = p;
    link->last_news = ql_seconds();
    for (size_t offset = 0; offset <= size; offset += piece_size) {
        MPI_Request *request = &p->pieces[p->piece_count++];
        int code = MPI_Isend(bytes + offset, piece_at(offset, size), MPI_BYTE, to, kind, link->communicator, request);
        QL_TRY(ql_link_check(cluster, code, err));
    }
    return clear_outbox(cluster, err);
}

static ql_status probe(ql_cluster *cluster, int from, int kind, MPI_Status *status, bool *found, ql_error *err)
{
    /* A probe that finds nothing only then lets MPI take in what has arrived, so a second one follows. */
    int flag = 0;
    for (int look = 0; look < 2 && !flag; look++)
        QL_TRY(ql_link_check(cluster, MPI_Iprobe(from, kind, cluster->link->communicator, &flag, status), err));
    *found = flag;
    return QL_OK;
}

/* Appends the piece that `status` describes, and those that follow it. */
static ql_status receive_pieces(ql_cluster *cluster, MPI_Status *status, ql_message *message, ql_error *err)
{
    for (;;) {
        int size;
        MPI_Get_count(status, MPI_BYTE, &size);
        char *bytes = realloc(message->bytes, message->size + (size_t)size + 1);
        if (!bytes)
            return no_memory(cluster, message->size + (size_t)size, err);
        message->bytes = bytes;
        MPI_Request request;
        int code = MPI_Irecv(bytes + message->size, size, MPI_BYTE, message->from, message->kind,
                             cluster->link->communicator, &request);
        QL_TRY(complete(cluster, code, &request, transfer_pause, err));
        message->size += (size_t)size;
        if ((size_t)size < piece_size)
            return QL_OK;
        for (bool found = false; !found; ql_sleep(shortest_pause))
            QL_TRY(probe(cluster, message->from, message->kind, status, &found, err));
    }
}

/* A message that came in part is dropped. Its memory is not freed, since MPI may still write there. */
static ql_status settle(ql_cluster *cluster, ql_status status, ql_message *message)
{
    cluster->link->last_news = ql_seconds();
    if (status != QL_OK)
        *message = (ql_message){0};
    return status;
}

ql_status ql_cluster_receive(ql_cluster *cluster, ql_message *message, ql_error *err)
{
    *message = (ql_message){0};
    if (!cluster->link)
        return QL_OK;
    QL_TRY(clear_outbox(cluster, err));
    MPI_Status status;
    bool found;
    QL_TRY(probe(cluster, MPI_ANY_SOURCE, MPI_ANY_TAG, &status, &found, err));
    if (!found)
        return QL_OK;
    *message = (ql_message){.from = status.MPI_SOURCE, .kind = status.MPI_TAG};
    return settle(cluster, receive_pieces(cluster, &status, message, err), message);
}

static ql_status broadcast_pieces(ql_cluster *cluster, char *bytes, size_t size, ql_error *err)
{
    for (size_t offset = 0; offset < size; offset += piece_size) {
        MPI_Request request;
        int code =
            MPI_Ibcast(bytes + offset, piece_at(offset, size), MPI_BYTE, 0, cluster->link->communicator, &request);
        QL_TRY(complete(cluster, code, &request, transfer_pause, err));
    }
    return QL_OK;
}

ql_status ql_cluster_broadcast(ql_cluster *cluster, ql_bytes bytes, ql_message *message, ql_error *err)
{
    *message = (ql_message){0};
    if (!cluster->link)
        return QL_OK;
    uint64_t size = bytes.size;
    MPI_Request request;
    int code = MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, cluster->link->communicator, &request);
    QL_TRY(complete(cluster, code, &request, longest_pause, err));
    if (cluster->rank == 0)
        return settle(cluster, broadcast_pieces(cluster, (char *)bytes.start, size, err), message);
    *message = (ql_message){.bytes = malloc(size + 1), .size = size};
    if (!message->bytes)
        return no_memory(cluster, size, err);
    return settle(cluster, broadcast_pieces(cluster, message->bytes, size, err), message);
}

ql_status ql_cluster_gather_on_node(ql_cluster *cluster, ql_bytes own, void **all, ql_error *err)
{
    *all = NULL;
    ql_message message = {.bytes = calloc((size_t)cluster->node_size, own.size)};
    if (!message.bytes)
        return no_memory(cluster, (size_t)cluster->node_size * own.size, err);
    MPI_Request request;
    int code = MPI_Iallgather(own.start, (int)own.size, MPI_BYTE, message.bytes, (int)own.size, MPI_BYTE,
                              cluster->link->node, &request);
    ql_status status = settle(cluster, complete(cluster, code, &request, transfer_pause, err), &message);
    *all = message.bytes;
    return status;
}

#include "io/formats/strided.h"

#include <stdlib.h>
#include <string.h>

enum {
    WINDOW = 256 * 1024, /* The most that is read at once in order to pick pieces out of it. */
    CALL_BYTES = 4096    /* Copying this much costs about as much as a system call. */
};

ql_transfer ql_transfer_of(const ql_array *array, const int64_t *count, const int64_t *from, const int64_t *to)
{
    ql_transfer transfer = {.run = array->element.bytes, .rank = array->rank};
    int64_t from_stride = (int64_t)transfer.run, to_stride = from_stride;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        int stored = array->column_major ? array->rank - 1 - axis : axis;
        transfer.axes[axis].count = count[axis];
        transfer.axes[axis].to = to_stride;
        transfer.axes[stored].from = from_stride;
        to_stride *= to[axis];
        from_stride *= from[stored];
    }
    return transfer;
}

/* Puts the axes in the source's order, and makes runs as long as both sides allow. */
static void simplify(ql_transfer *transfer)
{
    int kept = 0;
    for (int axis = 0; axis < transfer->rank; axis++) {
        struct ql_transfer_axis next = transfer->axes[axis];
        if (next.count == 1)
            continue;
        int at = kept++;
        for (; at > 0 && transfer->axes[at - 1].from < next.from; at--)
            transfer->axes[at] = transfer->axes[at - 1];
        transfer->axes[at] = next;
    }
    for (; kept > 0; kept--) {
        struct ql_transfer_axis last = transfer->axes[kept - 1];
        if (last.from != (int64_t)transfer->run || last.to != last.from)
            break;
        transfer->run *= (size_t)last.count;
    }
    transfer->rank = kept;
}

/* Copies `count` positions along `axis`, with all that lies below each. */
static void gather(const ql_transfer *transfer, int axis, int64_t count, const char *from, char *to)
{
    struct ql_transfer_axis step = transfer->axes[axis];
    for (int64_t i = 0; i < count; i++) {
        if (axis + 1 < transfer->rank)
            gather(transfer, axis + 1, transfer->axes[axis + 1].count, from + i * step.from, to + i * step.to);
        else
            memcpy(to + i * step.to, from + i * step.from, transfer->run);
    }
}

void ql_memory_transfer(const void *from, ql_transfer transfer, void *out)
{
    simplify(&transfer);
    if (transfer.rank)
        gather(&transfer, 0, transfer.axes[0].count, from, out);
    else
        memcpy(out, from, transfer.run);
}

static ql_status read_axis(const ql_input *input, const ql_transfer *transfer, int axis, int64_t offset, char *window,
                           char *out, ql_error *err)
{
    if (axis == transfer->rank)
        return ql_input_read(input, offset, transfer->run, out, err);
    int64_t runs = 1, span = (int64_t)transfer->run; /* Below one position of this axis. */
    for (int below = axis + 1; below < transfer->rank; below++) {
        runs *= transfer->axes[below].count;
        span += (transfer->axes[below].count - 1) * transfer->axes[below].from;
    }
    struct ql_transfer_axis step = transfer->axes[axis];
    if (step.from > WINDOW || step.from / runs > CALL_BYTES) {
        for (int64_t i = 0; i < step.count; i++)
            QL_TRY(read_axis(input, transfer, axis + 1, offset + i * step.from, window, out + i * step.to, err));
        return QL_OK;
    }
    for (int64_t i = 0, count; i < step.count; i += count) {
        count = QL_MIN(WINDOW / step.from, step.count - i);
        QL_TRY(ql_input_read(input, offset + i * step.from, (size_t)((count - 1) * step.from + span), window, err));
        gather(transfer, axis, count, window, out + i * step.to);
    }
    return QL_OK;
}

ql_status ql_input_transfer(const ql_input *input, int64_t offset, ql_transfer transfer, void *out, ql_error *err)
{
    simplify(&transfer);
    if (!transfer.rank)
        return ql_input_read(input, offset, transfer.run, out, err);
    char *window = malloc(WINDOW);
    if (!window)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", input->path);
    ql_status status = read_axis(input, &transfer, 0, offset, window, out, err);
    free(window);
    return status;
}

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

/* Drops the axes of one position, and puts the others in the source's order. */
static void sort_axes(ql_transfer *transfer)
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
    transfer->rank = kept;
}

/* Makes runs as long as both sides allow. */
static void simplify(ql_transfer *transfer)
{
    sort_axes(transfer);
    for (; transfer->rank > 0; transfer->rank--) {
        struct ql_transfer_axis last = transfer->axes[transfer->rank - 1];
        if (last.from != (int64_t)transfer->run || last.to != last.from)
            break;
        transfer->run *= (size_t)last.count;
    }
}

/* How one run is moved. The loops below are inlined where most of this is constant, and so become a few instructions.
 */
typedef struct mover {
    size_t run;
    bool is_complex, swaps_bytes;
    uint64_t signs[2]; /* 1 for a part that is negated. */
} mover;

#define INLINED static inline __attribute__((always_inline))

#define MOVE_PART(bits, part)                                                                                          \
    do {                                                                                                               \
        uint##bits##_t word;                                                                                           \
        memcpy(&word, from + (part) * sizeof word, sizeof word);                                                       \
        word = (m.swaps_bytes ? __builtin_bswap##bits(word) : word) ^ (uint##bits##_t)(m.signs[part] << ((bits)-1));   \
        memcpy(to + (part) * sizeof word, &word, sizeof word);                                                         \
    } while (0)

INLINED void move(mover m, const char *from, char *to)
{
    if (!m.is_complex) {
        memcpy(to, from, m.run);
    } else if (m.run == sizeof(ql_complex)) {
        MOVE_PART(64, 0);
        MOVE_PART(64, 1);
    } else {
        MOVE_PART(32, 0);
        MOVE_PART(32, 1);
    }
}

/* The source varies fastest along `inner`. If the target does so along `outer`, this is a transposition. It then fills
 * a few rows of the target at a time, so that both sides use whole cache lines and the writes can be prefetched. */
INLINED void move_plane(mover m, struct ql_transfer_axis outer, struct ql_transfer_axis inner, const char *from,
                        char *to)
{
    enum { BAND = 4 };
    int64_t first = 0;
    for (; outer.count > 1 && outer.to < inner.to && first + BAND <= inner.count; first += BAND) {
        for (int64_t row = 0; row < outer.count; row++) {
            const char *source = from + row * outer.from + first * inner.from;
            char *target = to + row * outer.to + first * inner.to;
#pragma GCC unroll 4
            for (int k = 0; k < BAND; k++, source += inner.from, target += inner.to)
                move(m, source, target);
        }
    }
    for (int64_t row = 0; first < inner.count && row < outer.count; row++)
        for (int64_t i = first; i < inner.count; i++)
            move(m, from + row * outer.from + i * inner.from, to + row * outer.to + i * inner.to);
}

static void move_any_plane(mover m, struct ql_transfer_axis outer, struct ql_transfer_axis inner, const char *from,
                           char *to)
{
    if (m.is_complex && m.run == 16 && m.swaps_bytes)
        move_plane((mover){16, true, true, {m.signs[0], m.signs[1]}}, outer, inner, from, to);
    else if (m.is_complex && m.run == 16)
        move_plane((mover){16, true, false, {m.signs[0], m.signs[1]}}, outer, inner, from, to);
    else if (!m.is_complex && m.run == 16)
        move_plane((mover){.run = 16}, outer, inner, from, to);
    else if (!m.is_complex && m.run == 8)
        move_plane((mover){.run = 8}, outer, inner, from, to);
    else if (!m.is_complex && m.run == 4)
        move_plane((mover){.run = 4}, outer, inner, from, to);
    else
        move_plane(m, outer, inner, from, to);
}

/* Takes out the axis along which the target varies fastest. */
static struct ql_transfer_axis take_targets_axis(ql_transfer *transfer)
{
    if (!transfer->rank)
        return (struct ql_transfer_axis){.count = 1};
    int best = 0;
    for (int axis = 1; axis < transfer->rank; axis++)
        best = transfer->axes[axis].to < transfer->axes[best].to ? axis : best;
    struct ql_transfer_axis taken = transfer->axes[best];
    memmove(transfer->axes + best, transfer->axes + best + 1, (size_t)(--transfer->rank - best) * sizeof taken);
    return taken;
}

/* For sorted axes. */
static void move_all(mover m, ql_transfer *transfer, const char *from, char *to)
{
    struct ql_transfer_axis inner = transfer->rank ? transfer->axes[--transfer->rank] : take_targets_axis(transfer);
    struct ql_transfer_axis outer = take_targets_axis(transfer);
    int64_t index[QL_MAX_ARRAY_AXES];
    memset(index, 0, (size_t)transfer->rank * sizeof *index);
    for (;;) {
        move_any_plane(m, outer, inner, from, to);
        int axis = transfer->rank - 1;
        for (; axis >= 0 && index[axis] + 1 == transfer->axes[axis].count; index[axis--] = 0) {
            from -= index[axis] * transfer->axes[axis].from;
            to -= index[axis] * transfer->axes[axis].to;
        }
        if (axis < 0)
            return;
        index[axis]++;
        from += transfer->axes[axis].from;
        to += transfer->axes[axis].to;
    }
}

void ql_memory_transfer(const void *from, ql_transfer transfer, void *out)
{
    simplify(&transfer);
    move_all((mover){.run = transfer.run}, &transfer, from, out);
}

void ql_complex_transfer(const void *from, ql_transfer transfer, ql_retouch retouch, void *out)
{
    sort_axes(&transfer);
    move_all((mover){transfer.run, true, retouch.swaps_bytes, {retouch.negates[0], retouch.negates[1]}}, &transfer,
             from, out);
}

/* Copies `count` positions along `axis`, with all that lies below each. */
static void gather(const ql_transfer *transfer, int axis, int64_t count, const char *from, char *to)
{
    ql_transfer part = {.run = transfer->run, .rank = transfer->rank - axis};
    memcpy(part.axes, transfer->axes + axis, (size_t)part.rank * sizeof *part.axes);
    part.axes[0].count = count;
    ql_memory_transfer(from, part, to);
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

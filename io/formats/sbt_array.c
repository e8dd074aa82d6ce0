/* A .sbt file, or the union of its .part_N files, as a sparse array. */
#include "io/formats/formats.h"
#include "io/formats/sbt.h"
#include "io/formats/strided.h"
#include "tensor/numbers.h"

#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { CHECKSUM_LOCKS = 61 }; /* Shared among the checksums, so that threads verify different ones side by side. */

typedef struct piece {
    int64_t first, last; /* The least and greatest row-major position among the block's cells. */
    int64_t reach;       /* The greatest `last` of this piece and all before it. */
    ql_sbt_index *part;
    ql_sbt_block *block;
} piece;

typedef struct sbt_array {
    ql_array base;
    ql_arena *arena;
    glob_t part_names;
    ql_sbt_index *parts;
    size_t part_count;
    QL_VEC(piece) pieces; /* One for each block, by `first`. */
    ql_input input;       /* The last part. Any other is opened for each read. */
    atomic_bool verify_all;
    pthread_mutex_t locks[CHECKSUM_LOCKS];
} sbt_array;

/* What a block and a box share along one axis: two stretches at most, as the block may wrap. */
typedef struct overlap {
    int64_t in_block[2], in_box[2], count[2];
} overlap;

static int find_parts(const char *path, glob_t *found)
{
    ql_phrase pattern = {0};
    for (; *path; path++)
        ql_phrase_add(&pattern, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
    ql_phrase_add(&pattern, ".part_[0-9]*");
    return glob(pattern.text, 0, NULL, found);
}

static bool ends_in_number(const char *name)
{
    const char *number = strrchr(name, '_') + 1;
    return number[strspn(number, "0123456789")] == '\0';
}

static bool is_in_parts(const char *path)
{
    glob_t found = {0};
    bool any = false;
    if (find_parts(path, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            any = any || ends_in_number(found.gl_pathv[i]);
    globfree(&found);
    return any;
}

static int64_t position_of(const ql_array *array, const int64_t *index)
{
    int64_t position = 0;
    for (int axis = 0; axis < array->rank; axis++)
        position = position * array->length[axis] + index[axis];
    return position;
}

static void span_of(const ql_array *array, const int64_t *start, const int64_t *count, int64_t *first, int64_t *last)
{
    int64_t low[QL_MAX_ARRAY_AXES], high[QL_MAX_ARRAY_AXES];
    for (int axis = 0; axis < array->rank; axis++) {
        bool wraps = start[axis] + count[axis] > array->length[axis];
        low[axis] = wraps ? 0 : start[axis];
        high[axis] = (wraps ? array->length[axis] : start[axis] + count[axis]) - 1;
    }
    *first = position_of(array, low);
    *last = position_of(array, high);
}

/* Fills `shared` and `stretches` for each axis, and returns whether the two have any cell in common. */
static bool intersect(const ql_array *array, const ql_sbt_block *block, const ql_box *box, overlap *shared,
                      int64_t *stretches)
{
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t n = 0;
        for (int64_t turn = 0; turn < 2; turn++) {
            int64_t origin = block->origin[axis] - turn * array->length[axis];
            int64_t start = QL_MAX(origin, box->start[axis]);
            int64_t end = QL_MIN(origin + block->size[axis], box->start[axis] + box->count[axis]);
            if (start < end) {
                shared[axis].in_block[n] = start - origin;
                shared[axis].in_box[n] = start - box->start[axis];
                shared[axis].count[n++] = end - start;
            }
        }
        if (!(stretches[axis] = n))
            return false;
    }
    return true;
}

/* The pieces from *begin to the result are all that may touch the box. */
static size_t candidates(const sbt_array *self, const ql_box *box, size_t *begin)
{
    int64_t first, last;
    span_of(&self->base, box->start, box->count, &first, &last);
    size_t low = 0, high = self->pieces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->pieces.items[middle].reach < first)
            low = middle + 1;
        else
            high = middle;
    }
    for (*begin = low; high < self->pieces.count && self->pieces.items[high].first <= last;)
        high++;
    return high;
}

static bool blocks_overlap(const ql_array *array, const ql_sbt_block *a, const ql_sbt_block *b)
{
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t ahead = ql_modulo(b->origin[axis] - a->origin[axis], array->length[axis]);
        if (ahead >= a->size[axis] && array->length[axis] - ahead >= b->size[axis])
            return false;
    }
    return true;
}

/* With no cell held twice, counting cells shows whether a box is whole. */
static ql_status refuse_overlaps(const sbt_array *self, const ql_box *box, size_t at, size_t end, ql_error *err)
{
    const piece *pieces = self->pieces.items, *one = &pieces[at];
    overlap shared[QL_MAX_ARRAY_AXES];
    int64_t stretches[QL_MAX_ARRAY_AXES];
    for (const piece *other = one + 1; other < pieces + end && other->first <= one->last; other++)
        if (blocks_overlap(&self->base, one->block, other->block) &&
            intersect(&self->base, other->block, box, shared, stretches))
            return ql_fail(err, QL_ERR_INPUT, "the block at %s of %s overlaps the one at %s of %s",
                           ql_list_phrase(one->block->origin, self->base.rank).text, one->part->path,
                           ql_list_phrase(other->block->origin, self->base.rank).text, other->part->path);
    return QL_OK;
}

static ql_status count_held(const ql_array *array, const ql_box *box, int64_t *held, ql_error *err)
{
    const sbt_array *self = (const sbt_array *)array;
    *held = 0;
    int64_t stretches[QL_MAX_ARRAY_AXES];
    overlap shared[QL_MAX_ARRAY_AXES];
    size_t at;
    for (size_t end = candidates(self, box, &at); at < end; at++) {
        if (!intersect(array, self->pieces.items[at].block, box, shared, stretches))
            continue;
        QL_TRY(refuse_overlaps(self, box, at, end, err));
        int64_t cells = 1;
        for (int axis = 0; axis < array->rank; axis++)
            cells *= shared[axis].count[0] + (stretches[axis] > 1 ? shared[axis].count[1] : 0);
        *held += cells;
    }
    return QL_OK;
}

ql_status ql_sbt_holds(ql_array *array, const ql_box *box, bool *is_whole, ql_error *err)
{
    int64_t held;
    QL_TRY(count_held(array, box, &held, err));
    *is_whole = held == ql_box_cells(box, array->rank);
    return QL_OK;
}

const ql_sbt_block *ql_sbt_block_at(const ql_array *array, size_t number)
{
    const sbt_array *self = (const sbt_array *)array;
    return number < self->pieces.count ? self->pieces.items[number].block : NULL;
}

void ql_sbt_give_up_descriptor(ql_array *array)
{
    ql_input_close(&((sbt_array *)array)->input);
}

static ql_status sbt_check(ql_array *array, const ql_box *box, ql_error *err)
{
    int64_t held;
    QL_TRY(count_held(array, box, &held, err));
    if (held == ql_box_cells(box, array->rank))
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "missing from %s: %s", array->name,
                   held ? "some of the cells are in no block" : "no block holds these cells");
}

static ql_status verify(sbt_array *self, const piece *p, const ql_input *input, ql_error *err)
{
    bool is_for_part = p->part->checksums == QL_SBT_FILE_CHECKSUM;
    pthread_mutex_t *lock =
        &self->locks[(is_for_part ? p->part - self->parts : p - self->pieces.items) % CHECKSUM_LOCKS];
    pthread_mutex_lock(lock);
    ql_status status = ql_sbt_verify(input, p->part, p->block, err);
    pthread_mutex_unlock(lock);
    return status;
}

/* Verifies the block, and reads what the box has of it. Without a box it only verifies. */
static ql_status read_piece(sbt_array *self, const piece *p, const ql_box *box, char *out, ql_input *opened,
                            ql_error *err)
{
    const ql_array *array = &self->base;
    overlap shared[QL_MAX_ARRAY_AXES] = {0};
    int64_t stretches[QL_MAX_ARRAY_AXES], chosen[QL_MAX_ARRAY_AXES] = {0};
    if (box && !intersect(array, p->block, box, shared, stretches))
        return QL_OK;
    const ql_input *input = &self->input;
    if (input->path != p->part->path) {
        QL_TRY(ql_input_reopen(p->part->path, p->part->stamp, opened, err));
        input = opened;
    }
    QL_TRY(verify(self, p, input, err));
    if (!box)
        return QL_OK;
    do {
        ql_transfer transfer = ql_transfer_of(array, box->count, p->block->size, box->count);
        int64_t from = p->block->values.offset, to = 0;
        for (int axis = 0; axis < array->rank; axis++) {
            transfer.axes[axis].count = shared[axis].count[chosen[axis]];
            from += shared[axis].in_block[chosen[axis]] * transfer.axes[axis].from;
            to += shared[axis].in_box[chosen[axis]] * transfer.axes[axis].to;
        }
        QL_TRY(ql_input_transfer(input, from, transfer, out + to, err));
    } while (ql_next_index(chosen, stretches, array->rank));
    return QL_OK;
}

static ql_status read_pieces(sbt_array *self, size_t first, size_t end, const ql_box *box, char *out, ql_error *err)
{
    ql_input opened = {0};
    ql_status status = QL_OK;
    for (size_t i = first; i < end && status == QL_OK; i++)
        status = read_piece(self, &self->pieces.items[i], box, out, &opened, err);
    ql_input_close(&opened);
    return status;
}

static ql_status verify_if_small(sbt_array *self, ql_error *err)
{
    if (self->verify_all) {
        QL_TRY(read_pieces(self, 0, self->pieces.count, NULL, NULL, err));
        self->verify_all = false;
    }
    return QL_OK;
}

/* Verifies a small file's checksums, as a first read would. */
static ql_status sbt_describe(ql_array *array, ql_phrase *text, ql_error *err)
{
    static const char *const checksums[] = {"no checksums", "a checksum for each file", "a checksum for each block"};
    sbt_array *self = (sbt_array *)array;
    int64_t cells, held = 0;
    QL_TRY(ql_array_count(array, &cells, err));
    QL_EACH (const piece, p, &self->pieces)
        held += p->block->values.bytes / (int64_t)array->element.bytes;
    ql_phrase_add(text, ": %" PRId64 " of %" PRId64 " cells, in %zu blocks", held, cells, self->pieces.count);
    if (self->part_count > 1)
        ql_phrase_add(text, " and %zu parts", self->part_count);
    ql_phrase_add(text, ", with %s", checksums[self->parts->checksums]);
    return verify_if_small(self, err);
}

static ql_status sbt_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    sbt_array *self = (sbt_array *)array;
    QL_TRY(verify_if_small(self, err));
    size_t at;
    size_t end = candidates(self, box, &at);
    return read_pieces(self, at, end, box, out, err);
}

static void sbt_close(ql_array *array)
{
    sbt_array *self = (sbt_array *)array;
    ql_input_close(&self->input);
    for (int i = 0; i < CHECKSUM_LOCKS; i++)
        pthread_mutex_destroy(&self->locks[i]);
    globfree(&self->part_names);
    ql_arena_destroy(self->arena);
}

static const ql_array_ops sbt_ops = {
    .check = sbt_check, .read = sbt_read, .describe = sbt_describe, .close = sbt_close};

static ql_status adopt_header(ql_array *array, const ql_sbt_index *part, ql_error *err)
{
    array->rank = part->rank;
    array->element = part->element;
    array->metadata = part->metadata;
    memcpy(array->length, part->length, sizeof array->length);
    int64_t elements;
    return ql_array_count(array, &elements, err);
}

static bool same_header(const ql_sbt_index *a, const ql_sbt_index *b)
{
    return a->rank == b->rank && memcmp(a->length, b->length, sizeof a->length) == 0 &&
           a->element.kind == b->element.kind && a->element.bytes == b->element.bytes &&
           a->element.swapped == b->element.swapped;
}

static ql_status add_part(sbt_array *self, const char *path, ql_error *err)
{
    ql_sbt_index *part = &self->parts[self->part_count++];
    ql_input_close(&self->input);
    QL_TRY(ql_input_open(path, &self->input, err));
    QL_TRY(ql_array_add_file(&self->base, path, err));
    QL_TRY(ql_sbt_read_index(self->arena, &self->input, part, err));
    if (part == self->parts)
        QL_TRY(adopt_header(&self->base, part, err));
    else if (!same_header(part, self->parts))
        return ql_fail(err, QL_ERR_INPUT, "%s differs from %s in its shape or type", path, self->parts->path);
    self->base.stamp += part->stamp;
    QL_EACH (ql_sbt_block, block, &part->blocks) {
        piece p = {.part = part, .block = block};
        span_of(&self->base, block->origin, block->size, &p.first, &p.last);
        if (block->values.bytes)
            QL_PUSH(self->arena, &self->pieces, p);
    }
    return QL_OK;
}

static int by_first(const void *a, const void *b)
{
    return QL_COMPARE(((const piece *)a)->first, ((const piece *)b)->first);
}

static ql_status index_parts(ql_arena *arena, void *context, ql_error *err)
{
    sbt_array *self = context;
    const glob_t *names = &self->part_names;
    self->parts = QL_NEW(arena, ql_sbt_index, names->gl_pathc + 1);
    for (size_t i = 0; i < names->gl_pathc; i++)
        if (ends_in_number(names->gl_pathv[i]))
            QL_TRY(add_part(self, names->gl_pathv[i], err));
    if (!self->part_count)
        QL_TRY(add_part(self, self->base.name, err));
    QL_SORT(&self->pieces, by_first);
    int64_t reach = 0, bytes = 0;
    QL_EACH (piece, p, &self->pieces) {
        p->reach = reach = QL_MAX(reach, p->last);
        bytes += p->block->values.bytes;
    }
    self->base.reads_are_dear = self->part_count > 1;
    self->verify_all = bytes <= QL_VERIFY_ALL_BYTES;
    return QL_OK;
}

static ql_status open_sbt(const char *path, const char *dataset, const ql_array *sibling, ql_array **out, ql_error *err)
{
    (void)dataset, (void)sibling;
    QL_TRY(ql_array_create(sizeof(sbt_array), &sbt_ops, out, err, "%s", path));
    sbt_array *self = (sbt_array *)*out;
    for (int i = 0; i < CHECKSUM_LOCKS; i++)
        pthread_mutex_init(&self->locks[i], NULL);
    if (access(path, F_OK) != 0)
        find_parts(path, &self->part_names);
    self->arena = ql_arena_create();
    if (!self->arena)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", path);
    return ql_arena_run(self->arena, index_parts, self, err);
}

static bool recognises_sbt(const ql_input *input, const char head[QL_HEAD_SIZE])
{
    (void)input;
    return ql_sbt_has_signature(head);
}

const ql_format ql_sbt_format = {
    .name = ".sbt", .recognises = recognises_sbt, .is_in_parts = is_in_parts, .open = open_sbt};

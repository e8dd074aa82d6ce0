#include "io/store/tiles.h"

#include "base/hash.h"
#include "host/scratch.h"
#include "io/formats/strided.h"
#include "tensor/numbers.h"

#include <string.h>

enum { TILE_BYTES = 2 << 20, MEMORY_BYTES = 48 << 20, MOST_TILES = 1 << 17, TILE_LOCKS = 61 };

/* Kept tiles have addresses: those below MEMORY_BYTES are in `memory`, and the others in the scratch file. When there
 * is no more room, all are forgotten. */
struct ql_tiles {
    pthread_rwlock_t use;              /* Shared while a tile is in hand, and exclusive to forget them. */
    pthread_mutex_t locks[TILE_LOCKS]; /* One is held while a tile is looked for and unpacked. */
    pthread_mutex_t table;             /* For the rest. */
    ql_arena *arena;
    ql_interner names;
    QL_VEC(int64_t) addresses; /* For each name; negative while the tile is not kept. */
    int64_t used, room;
    char *memory;
    ql_scratch *scratch;
};

/* What tells a tile from all others, also after its array was closed and opened again. */
typedef struct tile_name {
    uint64_t array;
    int64_t bounds[2 * QL_MAX_ARRAY_AXES];
} tile_name;

typedef struct reading {
    ql_tiles *tiles;
    ql_array *array;
    pthread_mutex_t *lock;
    const ql_box *box;
    char *out;
    ql_box tile;
    char *buffer; /* For the largest tile, once it is needed. */
    size_t buffer_bytes;
    tile_name name;
    size_t name_size;
    uint32_t number;
} reading;

ql_tiles *ql_tiles_create(void)
{
    ql_tiles *tiles = malloc(sizeof *tiles);
    if (!tiles)
        return NULL;
    *tiles = (ql_tiles){.use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                        .table = PTHREAD_MUTEX_INITIALIZER,
                        .arena = ql_arena_create()};
    for (int i = 0; i < TILE_LOCKS; i++)
        pthread_mutex_init(&tiles->locks[i], NULL);
    if (tiles->arena)
        return tiles;
    ql_tiles_destroy(tiles);
    return NULL;
}

void ql_tiles_destroy(ql_tiles *tiles)
{
    if (!tiles)
        return;
    for (int i = 0; i < TILE_LOCKS; i++)
        pthread_mutex_destroy(&tiles->locks[i]);
    pthread_mutex_destroy(&tiles->table);
    pthread_rwlock_destroy(&tiles->use);
    ql_scratch_destroy(tiles->scratch);
    ql_arena_destroy(tiles->arena);
    free(tiles->memory);
    free(tiles);
}

void ql_tiles_forget(ql_tiles *tiles)
{
    pthread_rwlock_wrlock(&tiles->use);
    ql_arena_reset(tiles->arena);
    tiles->names = (ql_interner){0};
    memset(&tiles->addresses, 0, sizeof tiles->addresses);
    tiles->used = 0;
    pthread_rwlock_unlock(&tiles->use);
}

static ql_status unpack(const reading *r, void *out, ql_error *err)
{
    if (r->array->serial)
        pthread_mutex_lock(r->lock);
    ql_status status = r->array->ops->read(r->array, &r->tile, out, err);
    if (r->array->serial)
        pthread_mutex_unlock(r->lock);
    return status;
}

static ql_status unpack_to_buffer(reading *r, ql_error *err)
{
    if (!r->buffer && !(r->buffer = malloc(r->buffer_bytes)))
        return ql_fail(err, QL_ERR_MEMORY, "no memory for a chunk of %s", r->array->name);
    return unpack(r, r->buffer, err);
}

/* Copies what the box has of the tile, which is in memory, or else at `offset` of the scratch file. */
static ql_status copy_out(const reading *r, const char *memory, int64_t offset, ql_error *err)
{
    ql_transfer transfer = ql_transfer_of(&(ql_array){.rank = r->array->rank, .element = r->array->element},
                                          r->box->count, r->tile.count, r->box->count);
    char *out = r->out;
    for (int axis = 0; axis < transfer.rank; axis++) {
        int64_t in_box = r->box->start[axis], in_tile = r->tile.start[axis], start = QL_MAX(in_box, in_tile);
        transfer.axes[axis].count = QL_MIN(in_box + r->box->count[axis], in_tile + r->tile.count[axis]) - start;
        offset += (start - in_tile) * transfer.axes[axis].from;
        out += (start - in_box) * transfer.axes[axis].to;
    }
    if (memory) {
        ql_memory_transfer(memory + offset, transfer, out);
        return QL_OK;
    }
    ql_input input = {.path = "the scratch file", .descriptor = ql_scratch_descriptor(r->tiles->scratch)};
    return ql_input_transfer(&input, offset, transfer, out, err);
}

static ql_status enter_name(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    reading *r = context;
    QL_RESERVE(arena, &r->tiles->addresses, r->tiles->addresses.count + 1);
    r->number = ql_intern(arena, &r->tiles->names, &r->name, r->name_size);
    if (r->number == r->tiles->addresses.count)
        QL_PUSH(arena, &r->tiles->addresses, -1);
    return QL_OK;
}

/* A new address, or -1. Call it with the table's lock. */
static int64_t allot(ql_tiles *tiles, int64_t bytes)
{
    if (!tiles->memory && !(tiles->memory = malloc(MEMORY_BYTES)))
        return -1;
    int64_t address = tiles->used + bytes <= MEMORY_BYTES ? tiles->used : QL_MAX(tiles->used, MEMORY_BYTES);
    if (address >= MEMORY_BYTES && !tiles->room) {
        int64_t room = ql_cache_folder_room();
        bool has_file = room && ql_scratch_create(ql_cache_folder(), 0, &tiles->scratch, &(ql_error){0}) == QL_OK;
        tiles->room = MEMORY_BYTES + (has_file ? room : 0);
    }
    if (address + bytes > QL_MAX(tiles->room, MEMORY_BYTES) || tiles->addresses.count > MOST_TILES)
        return -1;
    tiles->used = address + bytes;
    return address;
}

/* Unpacks the tile unless it is kept. Leaves *address negative if it is then only in the buffer. */
static ql_status keep(reading *r, int64_t *address, ql_error *err)
{
    ql_tiles *tiles = r->tiles;
    int64_t bytes = ql_box_cells(&r->tile, r->array->rank) * (int64_t)r->array->element.bytes;
    pthread_mutex_lock(&tiles->table);
    ql_status status = ql_arena_run(tiles->arena, enter_name, r, err);
    bool is_new = status == QL_OK && (*address = tiles->addresses.items[r->number]) < 0;
    if (is_new)
        *address = allot(tiles, bytes);
    pthread_mutex_unlock(&tiles->table);
    if (!is_new)
        return status;
    QL_TRY(*address >= 0 && *address < MEMORY_BYTES ? unpack(r, tiles->memory + *address, err)
                                                    : unpack_to_buffer(r, err));
    if (*address >= MEMORY_BYTES &&
        ql_scratch_write(tiles->scratch, *address - MEMORY_BYTES, r->buffer, bytes, &(ql_error){0}) != QL_OK)
        *address = -1; /* A full disk only costs time. */
    pthread_mutex_lock(&tiles->table);
    tiles->addresses.items[r->number] = *address;
    pthread_mutex_unlock(&tiles->table);
    return QL_OK;
}

static ql_status read_shared_tile(reading *r, ql_error *err)
{
    ql_tiles *tiles = r->tiles;
    size_t half = (size_t)r->array->rank * sizeof(int64_t);
    memcpy(r->name.bounds, r->tile.start, half);
    memcpy(r->name.bounds + r->array->rank, r->tile.count, half);
    r->name_size = offsetof(tile_name, bounds) + 2 * half;
    pthread_mutex_t *lock = &tiles->locks[ql_hash_bytes(&r->name, r->name_size) % TILE_LOCKS];
    int64_t address = 0;
    pthread_rwlock_rdlock(&tiles->use);
    pthread_mutex_lock(lock);
    ql_status status = keep(r, &address, err);
    pthread_mutex_unlock(lock);
    if (status == QL_OK && address >= MEMORY_BYTES)
        status = copy_out(r, NULL, address - MEMORY_BYTES, err);
    else if (status == QL_OK)
        status = copy_out(r, address < 0 ? r->buffer : tiles->memory + address, 0, err);
    pthread_rwlock_unlock(&tiles->use);
    if (address < 0)
        ql_tiles_forget(tiles);
    return status;
}

static ql_status read_own_tile(reading *r, ql_error *err)
{
    size_t size = (size_t)r->array->rank * sizeof(int64_t);
    if (memcmp(r->tile.start, r->box->start, size) == 0 && memcmp(r->tile.count, r->box->count, size) == 0)
        return unpack(r, r->out, err);
    QL_TRY(unpack_to_buffer(r, err));
    return copy_out(r, r->buffer, 0, err);
}

/* The whole chunks that the box touches. */
static ql_box cover_of(const ql_array *array, const ql_box *box)
{
    ql_box cover = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t chunk = array->chunk[axis], last = box->start[axis] + box->count[axis] - 1;
        cover.start[axis] = box->start[axis] / chunk * chunk;
        cover.count[axis] = QL_MIN((last / chunk + 1) * chunk, array->length[axis]) - cover.start[axis];
    }
    return cover;
}

/* A tile is a chunk that has grown along the last axes first, so that what a tensor has of it lies in long runs.
 * Returns its bytes. */
static int64_t choose_tile(const ql_array *array, const ql_box *cover, int64_t *tile)
{
    int64_t bytes = (int64_t)array->element.bytes;
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= tile[axis] = QL_MIN(array->chunk[axis], cover->count[axis]);
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        int64_t grown = QL_MIN(tile[axis] * QL_MAX(TILE_BYTES / bytes, 1), cover->count[axis]);
        bytes = bytes / tile[axis] * grown;
        tile[axis] = grown;
    }
    return bytes;
}

ql_status ql_tiles_read(ql_tiles *tiles, ql_array *array, pthread_mutex_t *lock, const ql_box *box, int key_axes,
                        void *out, ql_error *err)
{
    const ql_box cover = cover_of(array, box);
    int64_t tile[QL_MAX_ARRAY_AXES] = {0}, counts[QL_MAX_ARRAY_AXES], index[QL_MAX_ARRAY_AXES] = {0};
    reading r = {tiles, array, lock, box, out, .buffer_bytes = (size_t)choose_tile(array, &cover, tile)};
    r.name.array = ql_hash_step(ql_hash_bytes(array->name, strlen(array->name)), array->stamp);
    for (int axis = 0; axis < array->rank; axis++)
        counts[axis] = (cover.count[axis] - 1) / tile[axis] + 1;
    bool is_shared = ql_box_cells(&cover, key_axes) > 1;
    ql_status status;
    do {
        for (int axis = 0; axis < array->rank; axis++) {
            r.tile.start[axis] = cover.start[axis] + index[axis] * tile[axis];
            r.tile.count[axis] = QL_MIN(tile[axis], cover.count[axis] - index[axis] * tile[axis]);
        }
        status = is_shared ? read_shared_tile(&r, err) : read_own_tile(&r, err);
    } while (status == QL_OK && ql_next_index(index, counts, array->rank));
    free(r.buffer);
    return status;
}

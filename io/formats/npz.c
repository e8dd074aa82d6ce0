/* NumPy's .npz: a zip archive of .npy files.
 *
 * A member has one checksum, and if it is deflated it can only be read from its start. So a small one is a single
 * chunk. A large one is gone through once, at its first read: verified where it lies, or unpacked to a scratch file. */
#include "base/text.h"
#include "host/scratch.h"
#include "io/formats/formats.h"
#include "io/formats/npy.h"
#include "io/formats/strided.h"
#include "io/formats/zip.h"

#include <pthread.h>
#include <string.h>

enum { SMALL_BYTES = 4 << 20, PIECE_BYTES = 256 << 10, NAMES_SHOWN = 8 };

/* The arrays of one file share it. It lives in its own arena. */
typedef struct archive {
    ql_arena *arena;
    ql_input input;
    ql_zip_directory directory;
    int users;
} archive;

typedef struct npz_array {
    ql_array base;
    archive *archive;
    const ql_zip_member *member;
    int64_t header_bytes;

    pthread_mutex_t lock; /* For a large member's first read, which sets the rest. */
    ql_scratch *scratch;
    ql_input unpacked; /* Borrowed from the archive or the scratch file. */
    int64_t offset;
} npz_array;

static ql_status read_small(const npz_array *self, void *out, ql_error *err)
{
    const ql_array *array = &self->base;
    char *bytes = malloc((size_t)self->member->bytes);
    if (!bytes)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", array->name);
    ql_zip_stream stream;
    ql_status status = ql_zip_open(&self->archive->input, self->member, &stream, err);
    if (status == QL_OK)
        status = ql_zip_take(&stream, self->member->bytes, bytes, err);
    if (status == QL_OK)
        ql_memory_transfer(bytes + self->header_bytes,
                           ql_transfer_of(array, array->length, array->length, array->length), out);
    ql_zip_close(&stream);
    free(bytes);
    return status;
}

static ql_status go_through(npz_array *self, ql_zip_stream *stream, char *piece, ql_error *err)
{
    int64_t bytes = self->member->bytes;
    if (stream->is_deflated && !self->scratch &&
        ql_scratch_create(ql_cache_folder(), bytes, &self->scratch, err) != QL_OK)
        return ql_fail(err, QL_ERR_INPUT, "no room in %s to unpack the %s of %s; set TMPDIR, or save it uncompressed",
                       ql_cache_folder(), ql_bytes_text((double)bytes).text, self->base.name);
    for (int64_t at = 0, size; at < bytes; at += size) {
        size = QL_MIN(bytes - at, PIECE_BYTES);
        QL_TRY(ql_zip_take(stream, size, piece, err));
        if (self->scratch)
            QL_TRY(ql_scratch_write(self->scratch, at, piece, size, err));
    }
    self->unpacked = self->archive->input;
    if (self->scratch)
        self->unpacked.descriptor = ql_scratch_descriptor(self->scratch);
    self->offset = (self->scratch ? 0 : stream->start) + self->header_bytes;
    return QL_OK;
}

static ql_status prepare_large(npz_array *self, ql_error *err)
{
    char *piece = malloc(PIECE_BYTES);
    if (!piece)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", self->base.name);
    ql_zip_stream stream;
    ql_status status = ql_zip_open(&self->archive->input, self->member, &stream, err);
    if (status == QL_OK)
        status = go_through(self, &stream, piece, err);
    ql_zip_close(&stream);
    free(piece);
    return status;
}

static ql_status npz_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    npz_array *self = (npz_array *)array;
    if (self->member->bytes <= SMALL_BYTES)
        return read_small(self, out, err);
    pthread_mutex_lock(&self->lock);
    ql_status status = self->unpacked.path ? QL_OK : prepare_large(self, err);
    pthread_mutex_unlock(&self->lock);
    return status == QL_OK ? ql_array_read_flat(array, &self->unpacked, self->offset, box, out, err) : status;
}

static void release(archive *shared)
{
    if (!shared || --shared->users)
        return;
    ql_input_close(&shared->input);
    ql_arena_destroy(shared->arena);
    free(shared);
}

static void npz_close(ql_array *array)
{
    npz_array *self = (npz_array *)array;
    ql_scratch_destroy(self->scratch);
    pthread_mutex_destroy(&self->lock);
    release(self->archive);
}

static const ql_array_ops npz_ops = {.read = npz_read, .close = npz_close};

static ql_status read_directory(ql_arena *arena, void *context, ql_error *err)
{
    archive *shared = context;
    shared->input.path = ql_arena_printf(arena, "%s", shared->input.path);
    return ql_zip_read_directory(arena, &shared->input, &shared->directory, err);
}

/* The caller releases it, also after a failure. */
static ql_status open_archive(const char *path, archive **out, ql_error *err)
{
    *out = calloc(1, sizeof **out);
    if (*out)
        **out = (archive){.arena = ql_arena_create(), .users = 1};
    if (!*out || !(*out)->arena)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", path);
    QL_TRY(ql_input_open(path, &(*out)->input, err));
    return ql_arena_run((*out)->arena, read_directory, *out, err);
}

/* NumPy adds ".npy" to an array's name. */
static int name_length(const ql_zip_member *member)
{
    size_t length = strlen(member->name);
    return (int)(length > 4 && strcmp(member->name + length - 4, ".npy") == 0 ? length - 4 : length);
}

static ql_status find_member(npz_array *self, const char *dataset, ql_error *err)
{
    const ql_zip_directory *directory = &self->archive->directory;
    ql_phrase name = {0}, names = {0};
    ql_phrase_add(&name, "%s.npy", dataset);
    uint32_t number = ql_intern_find(&directory->names, name.text, name.length);
    if (number == QL_NONE)
        number = ql_intern_find(&directory->names, dataset, strlen(dataset));
    if (number != QL_NONE) {
        self->member = &directory->members.items[number];
        return QL_OK;
    }
    size_t count = directory->members.count;
    for (size_t i = 0; i < QL_MIN(count, NAMES_SHOWN); i++)
        ql_phrase_add(&names, "%s%.*s", i ? ", " : "", name_length(&directory->members.items[i]),
                      directory->members.items[i].name);
    return ql_fail(err, QL_ERR_INPUT, "%s has no dataset %s; it holds %s%s", self->archive->input.path, dataset,
                   count ? names.text : "nothing", count > NAMES_SHOWN ? ", ..." : "");
}

static ql_status read_header(npz_array *self, ql_error *err)
{
    char head[QL_NPY_HEADER_LIMIT];
    ql_zip_stream stream;
    ql_status status = ql_zip_open(&self->archive->input, self->member, &stream, err);
    if (status == QL_OK)
        status = ql_zip_take(&stream, QL_MIN(self->member->bytes, QL_NPY_HEADER_LIMIT), head, err);
    ql_zip_close(&stream);
    return status == QL_OK ? ql_npy_parse(head, self->member->bytes, &self->base, &self->header_bytes, err) : status;
}

static ql_status open_npz(const char *path, const char *dataset, const ql_array *sibling, ql_array **out, ql_error *err)
{
    QL_TRY(ql_array_create(sizeof(npz_array), &npz_ops, out, err, "dataset %s of %s", dataset, path));
    npz_array *self = (npz_array *)*out;
    pthread_mutex_init(&self->lock, NULL);
    if (sibling) {
        self->archive = ((const npz_array *)sibling)->archive;
        self->archive->users++;
    } else {
        QL_TRY(open_archive(path, &self->archive, err));
    }
    self->base.stamp = self->archive->input.stamp;
    QL_TRY(find_member(self, dataset, err));
    QL_TRY(read_header(self, err));
    if (self->member->bytes <= SMALL_BYTES) {
        self->base.is_in_chunks = true;
        memcpy(self->base.chunk, self->base.length, sizeof self->base.chunk);
    }
    return QL_OK;
}

static ql_status list_npz(ql_arena *arena, const char *path, ql_dataset_names *out, ql_error *err)
{
    ql_input input;
    ql_zip_directory directory;
    QL_TRY(ql_input_open(path, &input, err));
    ql_status status = ql_zip_read_directory(arena, &input, &directory, err);
    ql_input_close(&input);
    QL_TRY(status);
    QL_EACH (const ql_zip_member, member, &directory.members)
        QL_PUSH(arena, out, ql_arena_printf(arena, "%.*s", name_length(member), member->name));
    return QL_OK;
}

static bool recognises_npz(const ql_input *input, const char head[QL_HEAD_SIZE])
{
    (void)input;
    return ql_zip_has_signature(head);
}

const ql_format ql_npz_format = {
    .name = ".npz", .has_datasets = true, .recognises = recognises_npz, .open = open_npz, .list = list_npz};

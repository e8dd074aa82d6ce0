#include "io/checkpoint/checkpoint.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { FORMAT = 2 };
static const char magic[8] = {'Q', 'L', 'O', 'O', 'M', 'C', 'K', 'P'};

typedef struct file_header {
    char magic[8];
    uint64_t format;
    ql_run_identity identity;
    uint64_t checksum;
} file_header;

/* The numbers follow, then the roots, then the checksum. */
typedef struct record_header {
    uint64_t pair, plan_hash, number_count, root_count;
} record_header;

_Static_assert(sizeof(file_header) == 72 && sizeof(record_header) == 32, "the format is fixed");

struct ql_checkpoint {
    FILE *file;
    ql_wanted_run run;
    file_header header;
    uint64_t old_size; /* Of the file when it was opened. */
    uint64_t size;     /* Of this run's header and the whole records after it; 0 while the file is another's. */
    bool replaying;
    int fault; /* The errno of a failed write. Nothing may follow a record that may be torn. */
    ql_record record;
    void *buffer;
    char path[];
};

ql_status ql_run_identity_match(const ql_run_identity *found, uint64_t format, const ql_wanted_run *run,
                                const char *path, ql_error *err)
{
    const ql_run_identity *wanted = &run->identity;
    const char *fault = NULL;
    if (found->job != wanted->job)
        fault = "belongs to another job";
    else if (found->variables != (format == 1 ? run->all_variables : wanted->variables))
        fault = "belongs to this job with other variables";
    else if (format == 1 && found->inputs != wanted->inputs)
        fault = "was made from input files that have changed since, in size or modification time";
    else if (found->precision != wanted->precision)
        fault = found->precision == 32 ? "was computed in single precision" : "was computed in double precision";
    else if (found->pairs != wanted->pairs || found->values != wanted->values)
        fault = "holds correlators of other shapes";
    return fault ? ql_fail(err, QL_ERR_INPUT, "cannot resume: %s %s; --force starts afresh", path, fault) : QL_OK;
}

static ql_status cannot(const ql_checkpoint *c, const char *verb, int cause, ql_error *err)
{
    return ql_fail(err, cause == EIO ? QL_ERR_SYSTEM : QL_ERR_INPUT, "cannot %s the checkpoint %s: %s", verb, c->path,
                   strerror(cause));
}

static ql_status written(ql_checkpoint *c, bool succeeded, ql_error *err)
{
    if (!succeeded && !c->fault)
        c->fault = errno ? errno : EIO;
    return c->fault ? cannot(c, "write", c->fault, err) : QL_OK;
}

static bool put(ql_checkpoint *c, const void *bytes, size_t size)
{
    c->size += size;
    return !c->fault && (size == 0 || fwrite(bytes, size, 1, c->file) == 1);
}

static bool cut_at_size(ql_checkpoint *c)
{
    return ftruncate(fileno(c->file), (off_t)c->size) == 0 && fseeko(c->file, (off_t)c->size, SEEK_SET) == 0;
}

/* Makes the file this run's, if it is not yet. */
static ql_status claim(ql_checkpoint *c, ql_error *err)
{
    if (c->size > 0)
        return written(c, true, err);
    return written(c, cut_at_size(c) && put(c, &c->header, sizeof c->header) && fflush(c->file) == 0, err);
}

/* Sets c->file, unless another run has the lock or has just removed the file. */
static ql_status try_to_lock(ql_checkpoint *c, ql_error *err)
{
    int descriptor = open(c->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return cannot(c, "open", errno, err);
    /* Some cluster file systems have no locks. There the checksums keep one run from using another's records. */
    bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    struct stat opened, named;
    if (taken || fstat(descriptor, &opened) != 0 || stat(c->path, &named) != 0 || opened.st_ino != named.st_ino) {
        close(descriptor);
        return QL_OK;
    }
    c->old_size = (uint64_t)opened.st_size;
    c->file = S_ISREG(opened.st_mode) ? fdopen(descriptor, "r+") : NULL;
    if (c->file)
        return QL_OK;
    close(descriptor);
    return cannot(c, "open", S_ISREG(opened.st_mode) ? ENOMEM : EINVAL, err);
}

static ql_status lock(ql_checkpoint *c, double patience, ql_error *err)
{
    for (double start = ql_seconds();; ql_sleep(0.02)) {
        QL_TRY(try_to_lock(c, err));
        if (c->file)
            return QL_OK;
        if (ql_seconds() - start >= patience)
            return ql_fail(err, QL_ERR_INPUT, "another run is writing the same output: %s is locked", c->path);
    }
}

static uint64_t header_checksum(const file_header *header)
{
    return XXH64(header, offsetof(file_header, checksum), 0);
}

ql_status ql_checkpoint_open(const char *path, const ql_wanted_run *run, double patience, ql_checkpoint **out,
                             ql_error *err)
{
    *out = NULL;
    ql_checkpoint *c = calloc(1, sizeof *c + strlen(path) + 1);
    if (!c)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    memcpy(c->path, path, strlen(path) + 1);
    c->run = *run;
    c->header = (file_header){.format = FORMAT, .identity = run->identity};
    memcpy(c->header.magic, magic, sizeof magic);
    c->header.checksum = header_checksum(&c->header);
    ql_status status = lock(c, patience, err);
    if (status == QL_OK && c->old_size < sizeof c->header) /* New, or its run was killed as it began. */
        status = claim(c, err);
    if (status == QL_OK)
        *out = c;
    else
        ql_checkpoint_close(c, QL_CHECKPOINT_KEEP_IF_USEFUL);
    return status;
}

bool ql_checkpoint_is_stale(const ql_checkpoint *checkpoint)
{
    return checkpoint->size == 0 && checkpoint->old_size > sizeof checkpoint->header;
}

ql_status ql_checkpoint_adopt(ql_checkpoint *checkpoint, ql_error *err)
{
    if (checkpoint->size > 0)
        return QL_OK;
    const char *path = checkpoint->path;
    file_header found;
    if (fread(&found, sizeof found, 1, checkpoint->file) != 1)
        return cannot(checkpoint, "read", EIO, err);
    if (memcmp(found.magic, magic, sizeof magic) != 0)
        return ql_fail(err, QL_ERR_INPUT, "cannot resume: %s is not a checkpoint; --force starts afresh", path);
    if (found.format < 1 || found.format > FORMAT)
        return ql_fail(err, QL_ERR_INPUT, "cannot resume: %s has format %" PRIu64 ", and this version reads up to %d",
                       path, found.format, FORMAT);
    if (found.checksum != header_checksum(&found))
        return ql_fail(err, QL_ERR_INPUT, "cannot resume: %s is damaged; --force starts afresh", path);
    QL_TRY(ql_run_identity_match(&found.identity, found.format, &checkpoint->run, path, err));
    checkpoint->header = found; /* Its checksum seeds those of the records. */
    checkpoint->size = sizeof found;
    checkpoint->replaying = true;
    return QL_OK;
}

static record_header header_of(const ql_record *record)
{
    return (record_header){record->pair, record->plan_hash, record->number_count, record->root_count};
}

static uint64_t record_checksum(const ql_checkpoint *c, const ql_record *record)
{
    record_header header = header_of(record);
    uint64_t sum = XXH64(&header, sizeof header, c->header.checksum);
    sum = XXH64(record->numbers, record->number_count * sizeof *record->numbers, sum);
    return XXH64(record->roots, record->root_count * sizeof *record->roots, sum);
}

/* Leaves *whole false at the end of the file, and at a record that is torn or damaged. */
static ql_status read_record(ql_checkpoint *c, bool *whole, ql_error *err)
{
    record_header header;
    uint64_t checksum, room = c->old_size - c->size;
    if (fread(&header, sizeof header, 1, c->file) != 1 || header.number_count > room / sizeof(ql_complex) ||
        header.root_count > room / sizeof(uint32_t))
        return QL_OK;
    size_t number_bytes = header.number_count * sizeof(ql_complex);
    size_t size = number_bytes + header.root_count * sizeof(uint32_t) + sizeof checksum;
    if (sizeof header + size > room)
        return QL_OK;
    free(c->buffer);
    char *bytes = c->buffer = malloc(size);
    if (!bytes)
        return cannot(c, "read", ENOMEM, err);
    if (fread(bytes, size, 1, c->file) != 1)
        return QL_OK;
    c->record = (ql_record){header.pair,       header.plan_hash, (const void *)(bytes + number_bytes),
                            header.root_count, c->buffer,        header.number_count};
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    *whole = checksum == record_checksum(c, &c->record);
    c->size += *whole ? sizeof header + size : 0;
    return QL_OK;
}

static ql_status replay(void *context, const ql_record **record, ql_error *err)
{
    ql_checkpoint *c = context;
    *record = NULL;
    if (!c->replaying)
        return QL_OK;
    bool whole = false;
    QL_TRY(read_record(c, &whole, err));
    if (ferror(c->file))
        return cannot(c, "read", EIO, err);
    c->replaying = whole;
    *record = whole ? &c->record : NULL;
    return whole ? QL_OK : written(c, cut_at_size(c), err);
}

static ql_status append(void *context, const ql_record *record, ql_error *err)
{
    ql_checkpoint *c = context;
    QL_TRY(claim(c, err));
    record_header header = header_of(record);
    uint64_t checksum = record_checksum(c, record);
    return written(
        c,
        put(c, &header, sizeof header) && put(c, record->numbers, record->number_count * sizeof *record->numbers) &&
            put(c, record->roots, record->root_count * sizeof *record->roots) && put(c, &checksum, sizeof checksum),
        err);
}

static ql_status flush(void *context, bool durable, ql_error *err)
{
    ql_checkpoint *c = context;
    if (c->size == 0)
        return QL_OK;
    QL_TRY(written(c, !c->fault && fflush(c->file) == 0, err));
    return written(c, !durable || fdatasync(fileno(c->file)) == 0 || errno == EINVAL, err);
}

const char *ql_checkpoint_name(const ql_checkpoint *checkpoint)
{
    return checkpoint->path;
}

uint64_t ql_checkpoint_format(const ql_checkpoint *checkpoint)
{
    return checkpoint->header.format;
}

ql_journal ql_checkpoint_journal(ql_checkpoint *checkpoint)
{
    return (ql_journal){replay, append, flush, checkpoint};
}

static bool holds_work(const ql_checkpoint *c)
{
    return c->size == 0 || c->replaying ? c->old_size >= sizeof c->header : c->size > sizeof c->header;
}

/* The file goes before its lock does. */
void ql_checkpoint_close(ql_checkpoint *checkpoint, ql_checkpoint_fate fate)
{
    if (!checkpoint)
        return;
    if (checkpoint->file) {
        if (fate == QL_CHECKPOINT_REMOVE || (fate == QL_CHECKPOINT_KEEP_IF_USEFUL && !holds_work(checkpoint)))
            unlink(checkpoint->path);
        fclose(checkpoint->file);
    }
    free(checkpoint->buffer);
    free(checkpoint);
}

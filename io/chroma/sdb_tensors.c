/* Chroma's tensors in an .sdb file. Records are big-endian, and a list is its length followed by its 32-bit items.
 *
 *                    key                                             value
 *     perambulator   sink, source, source spin, sink spin, mass \n   N, N, [source vector][sink vector]
 *     meson          time, path, momentum                            type, N, [left][right]
 *     baryon         time, three paths, momentum                     type, N, [i][j][k] */
#include "io/chroma/database.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { WORD = 4, VALUE_HEADER = 2 * WORD, MOST_KEY_BYTES = WORD * (3 * QL_CHROMA_MOST_STEPS + 8) };
enum { MOST_PLAIN_TYPE = 11, SLAB_BYTES = 256 << 10, LEAST_ROWS = 8 };

static int32_t word_at(const uint8_t *at)
{
    return (int32_t)((uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3]);
}

static uint8_t *put_word(uint8_t *at, int64_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        *at++ = (uint8_t)((uint64_t)value >> shift);
    return at;
}

static int paths_in(ql_chroma_kind kind)
{
    return kind == QL_CHROMA_BARYON ? 3 : 1;
}

static bool list_mass(ql_chroma_database *database, const ql_filedb_record *record)
{
    char mass[QL_CHROMA_MASS_SIZE];
    size_t size = record->key_size - (size_t)4 * WORD;
    if (record->key_size <= 4 * WORD || size > sizeof mass || record->key[record->key_size - 1] != '\n')
        return false;
    memcpy(mass, record->key + record->key_size - size, size);
    mass[size - 1] = '\0';
    ql_chroma_list_add(database->arena, &database->masses, mass, size, 0);
    return strlen(mass) == size - 1;
}

static bool list_path_and_momentum(ql_chroma_database *database, const ql_filedb_record *record)
{
    ql_chroma_path path = {0};
    size_t at = 1, words = record->key_size / WORD;
    for (int quark = 0; quark < paths_in(database->kind); quark++) {
        int32_t count = at < words ? word_at(record->key + WORD * at++) : -1;
        if (count < 0 || count > QL_CHROMA_MOST_STEPS || at + (size_t)count > words)
            return false;
        for (int i = 0; i < count; i++) {
            int32_t step = word_at(record->key + WORD * at++);
            if (!step || step < -3 || step > 3)
                return false;
            path.steps[quark][i] = (int8_t)step;
        }
    }
    if (record->key_size != WORD * (at + 4) || word_at(record->key + WORD * at++) != 3)
        return false;
    int32_t momentum[3];
    for (int i = 0; i < 3; i++)
        momentum[i] = word_at(record->key + WORD * at++);
    ql_chroma_list_add(database->arena, &database->paths, &path, sizeof path, 0);
    ql_chroma_list_add(database->arena, &database->momenta, momentum, sizeof momentum, 0);
    return true;
}

static ql_status open_sdb(ql_chroma_database *database, bool keeps_descriptor, ql_error *err)
{
    QL_TRY(ql_input_open(database->path, &database->input, err));
    QL_TRY(ql_filedb_read(database->arena, &database->input, &database->sdb, err));
    database->stamp = database->input.stamp;
    database->metadata = database->sdb.metadata;
    if (!keeps_descriptor)
        ql_input_close(&database->input);
    QL_TRY(ql_chroma_read_metadata(database, err));
    QL_EACH (const ql_filedb_record, record, &database->sdb.records)
        if (!(database->kind == QL_CHROMA_PERAMBULATOR ? list_mass : list_path_and_momentum)(database, record))
            return ql_fail(err, QL_ERR_INPUT, "%s has a key of %u bytes whose form is not known for its id",
                           database->path, record->key_size);
    return QL_OK;
}

static const ql_filedb_record *find_record(const ql_chroma_database *database, const ql_chroma_key *key, int spins)
{
    const ql_chroma_label *label = &key->label;
    uint8_t bytes[MOST_KEY_BYTES], *at = put_word(bytes, key->time);
    if (database->kind == QL_CHROMA_PERAMBULATOR) {
        at = put_word(put_word(put_word(at, key->source), spins % QL_CHROMA_SPINS), spins / QL_CHROMA_SPINS);
        at = mempcpy(at, label->mass, strlen(label->mass));
        *at++ = '\n';
    } else {
        for (int quark = 0; quark < paths_in(database->kind); quark++) {
            int count = ql_chroma_step_count(label->path.steps[quark]);
            at = put_word(at, count);
            for (int i = 0; i < count; i++)
                at = put_word(at, label->path.steps[quark][i]);
        }
        at = put_word(put_word(put_word(put_word(at, 3), label->momentum[0]), label->momentum[1]), label->momentum[2]);
    }
    return ql_filedb_find(&database->sdb, bytes, (size_t)(at - bytes));
}

static int records_in(const ql_chroma_tensor *tensor)
{
    return tensor->rank == 4 ? QL_CHROMA_SPINS * QL_CHROMA_SPINS : 1;
}

static ql_status wrong_value(const ql_chroma_database *database, const ql_filedb_record *record, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT,
                   "the record at byte %" PRId64 " of %s has a size or type that is not known for its id",
                   record->address, database->path);
}

static ql_status find_in_sdb(const ql_chroma_database *database, const ql_chroma_key *key, ql_chroma_tensor *out,
                             ql_error *err)
{
    for (int i = 0; i < records_in(out); i++)
        if (!(out->records[i] = find_record(database, key, i)))
            return QL_OK;
    out->element_bytes = sizeof(ql_complex);
    double cells = (double)QL_MAX(out->records[0]->bytes / (int64_t)out->element_bytes, 1);
    int64_t n = out->vectors = llround(out->rank == 3 ? cbrt(cells) : sqrt(cells));
    for (int i = 0; i < records_in(out); i++)
        if (out->records[i]->bytes != VALUE_HEADER + n * n * (out->rank == 3 ? n : 1) * (int64_t)out->element_bytes)
            return wrong_value(database, out->records[i], err);
    out->database = database;
    return QL_OK;
}

/* A tensor on its way. Its records are read in slabs along their slowest index. */
typedef struct reading {
    const ql_chroma_tensor *tensor;
    const ql_chroma_part *part;
    ql_filedb_reader reader;
    ql_transfer transfer;      /* From a slab. */
    int64_t first_row, rows;   /* Those that are wanted. */
    int64_t row_bytes, corner; /* `corner` is where the part begins in a row. */
    int64_t step;
    char *slab;
} reading;

static ql_status read_record(reading *r, const ql_filedb_record *record, char *out, ql_error *err)
{
    uint8_t header[VALUE_HEADER];
    QL_TRY(ql_filedb_begin(&r->reader, record, err));
    QL_TRY(ql_filedb_take(&r->reader, sizeof header, header, err));
    QL_TRY(ql_filedb_take(&r->reader, r->first_row * r->row_bytes, NULL, err));
    ql_retouch retouch = r->part->retouch;
    retouch.swaps_bytes = !QL_BIG_ENDIAN;
    for (int64_t row = 0; row < r->rows; row += r->step) {
        r->transfer.axes[0].count = QL_MIN(r->step, r->rows - row);
        QL_TRY(ql_filedb_take(&r->reader, r->transfer.axes[0].count * r->row_bytes, r->slab, err));
        ql_complex_transfer(r->slab + r->corner, r->transfer, retouch, out + row * r->transfer.axes[0].to);
    }
    QL_TRY(ql_filedb_end(&r->reader, err));
    int32_t first = word_at(header);
    bool is_known = r->tensor->rank == 4 ? first == r->tensor->vectors : first >= -1 && first <= MOST_PLAIN_TYPE;
    return is_known && word_at(header + WORD) == r->tensor->vectors ? QL_OK
                                                                    : wrong_value(r->tensor->database, record, err);
}

static void lay_out(reading *r)
{
    bool is_perambulator = r->tensor->rank == 4;
    r->transfer = (ql_transfer){.run = sizeof(ql_complex), .rank = is_perambulator ? 2 : r->tensor->rank};
    r->row_bytes = sizeof(ql_complex);
    for (int axis = r->transfer.rank - 1; axis >= 0; axis--) {
        int index = is_perambulator ? 3 - axis : axis;
        r->transfer.axes[axis] = (struct ql_transfer_axis){r->part->count[index], r->row_bytes, r->part->stride[index]};
        r->first_row = r->part->start[index];
        if (axis) {
            r->corner += r->part->start[index] * r->row_bytes;
            r->row_bytes *= r->tensor->vectors;
        }
    }
    r->rows = r->transfer.axes[0].count;
    bool is_turned = r->transfer.axes[0].to == sizeof(ql_complex);
    r->step = QL_MIN(QL_MAX(SLAB_BYTES / r->row_bytes / LEAST_ROWS * LEAST_ROWS, is_turned ? LEAST_ROWS : 1), r->rows);
}

/* The end of the tensor's records that lie close behind this one, which are then read in one call. */
static int64_t end_of_neighbours(const ql_chroma_tensor *tensor, const ql_filedb_record *record)
{
    const ql_filedb *table = &tensor->database->sdb;
    int64_t end = 0,
            reach = record->address + 2 * records_in(tensor) * (ql_filedb_likely_end(table, record) - record->address);
    for (int i = 0; i < records_in(tensor); i++)
        if (tensor->records[i]->address >= record->address && tensor->records[i]->address < reach)
            end = QL_MAX(end, ql_filedb_likely_end(table, tensor->records[i]));
    return end;
}

static ql_status read_records(reading *r, ql_error *err)
{
    enum { SMALL_BYTES = 4096 };
    const ql_chroma_part *part = r->part;
    if (r->tensor->rank != 4)
        return read_record(r, r->tensor->records[0], part->out, err);
    for (int64_t source = 0; source < part->count[1]; source++) { /* In the order in which Chroma writes them. */
        for (int64_t sink = 0; sink < part->count[0]; sink++) {
            const ql_filedb_record *record =
                r->tensor->records[(part->start[0] + sink) * QL_CHROMA_SPINS + part->start[1] + source];
            r->reader.ahead = record->bytes < SMALL_BYTES ? end_of_neighbours(r->tensor, record) : 0;
            QL_TRY(read_record(r, record, part->out + sink * part->stride[0] + source * part->stride[1], err));
        }
    }
    return QL_OK;
}

static ql_status read_from_sdb(const ql_chroma_tensor *tensor, const ql_chroma_part *part, ql_error *err)
{
    const ql_chroma_database *database = tensor->database;
    ql_input opened = {0};
    reading r = {tensor, part,
                 .reader = {&database->sdb, database->input.path ? &database->input : &opened,
                            .room = ql_filedb_window_bytes(&database->sdb)}};
    lay_out(&r);
    r.slab = malloc((size_t)(r.step * r.row_bytes + r.reader.room));
    if (!r.slab)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", database->path);
    r.reader.window = (uint8_t *)r.slab + r.step * r.row_bytes;
    ql_status status = database->input.path ? QL_OK : ql_input_reopen(database->path, database->stamp, &opened, err);
    if (status == QL_OK)
        status = read_records(&r, err);
    ql_input_close(&opened);
    free(r.slab);
    return status;
}

static int64_t prefetch_from_sdb(const ql_chroma_tensor *tensor)
{
    const ql_chroma_database *database = tensor->database;
    int64_t bytes = 0;
    for (int i = 0; database->input.path && i < records_in(tensor); i++) {
        int64_t start = tensor->records[i]->address;
        bytes += ql_input_prefetch(&database->input, start,
                                   ql_filedb_likely_end(&database->sdb, tensor->records[i]) - start);
    }
    return bytes;
}

const ql_chroma_container ql_sdb_container = {open_sdb, find_in_sdb, read_from_sdb, prefetch_from_sdb};

/* The layout, after usqcd-software/filedb. The file is a run of pages of one size, and all words have 32 bits.
 *
 *     page 0       big-endian: magic, version, the other pages' byte order, their size, counts, and for each doubling
 * of the table the page of its first bucket any other    own number, previous, next, signature, 16-bit count and type,
 * CRC-32 of the rest; 28 bytes in all key page     for each entry the key's offset and length, and the offset of a
 * pointer: page, offset, length and CRC-32 of the value. `next` is the bucket's overflow page data page    from byte 32
 * on, values. Each has a header: length, status, next value, key page and entry. One that does not fit goes on in the
 * page `next`
 *
 * When a bucket is split, a page that it no longer needs may keep its entries. Those are stale. */
#include "io/formats/filedb.h"

#include "io/formats/formats.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/uio.h>

static const char MAGIC[] = "\xce\xce\x34\x34";
static const uint32_t PAGE_SIGNATURE = 0xe0f1a2b9, NO_PAGE = UINT32_MAX;

enum { /* Offsets in page 0. */
       VERSION_AT = 4,
       ORDER_AT = 8,
       PAGE_BYTES_AT = 12,
       LAST_DOUBLING_AT = 20,
       LAST_BUCKET_AT = 24,
       KEY_COUNT_AT = 40,
       METADATA_PAGE_AT = 52,
       DOUBLINGS_AT = 72,
       HEAD_CHECKSUM_AT = 328,
       HEAD_BYTES = 332
};
enum { NEXT_AT = 8, SIGNATURE_AT = 12, COUNT_AT = 16, TYPE_AT = 18, CHECKSUM_AT = 20, PAGE_HEADER = 28 };
enum { DATA_PAGE_HEADER = 32, VALUE_HEADER = 20, ENTRY_BYTES = 12, POINTER_BYTES = 16, DOUBLINGS = 32 };
enum { BUCKET_PAGE = 0x1001, DATA_PAGE = 0x2001, OVERFLOW_PAGE = 0x3001, METADATA_PAGE = 0x4001 };
enum { LOW_BITS = 20, MOST_PAGE_BYTES = 1 << LOW_BITS, WINDOW_BYTES = 128 << 10, LONG_BYTES = 32 << 10 };

static uint32_t big_word(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static uint32_t word(const ql_filedb *table, const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return table->swapped ? __builtin_bswap32(value) : value;
}

static uint32_t half_word(const ql_filedb *table, const uint8_t *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return table->swapped ? __builtin_bswap16(value) : value;
}

/* Version 6 keeps bits 32 to 39 of a length above the low bits of the word beside it. */
static int64_t long_length(const ql_filedb *table, uint32_t length, uint32_t neighbour)
{
    return table->version == 5 ? length : (int64_t)(neighbour >> LOW_BITS & 0xff) << 32 | length;
}

/* 0 for a page that was never written, or is not where it belongs. */
static uint32_t type_of(const ql_filedb *table, const uint8_t *page, int64_t number)
{
    bool is_page = word(table, page) == number && word(table, page + SIGNATURE_AT) == PAGE_SIGNATURE;
    return is_page ? half_word(table, page + TYPE_AT) : 0;
}

static ql_status truncated(const ql_input *input, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s is truncated: its records go on past its %" PRId64 " bytes", input->path,
                   input->size);
}

static ql_status damaged_page(const ql_filedb_reader *r, int64_t number, const char *what, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s is damaged: its page %" PRId64 " %s", r->input->path, number, what);
}

/* Makes the window hold `bytes` from `address` on. If it must read for that, it reads up to `until`. */
static ql_status fetch(ql_filedb_reader *r, int64_t address, int64_t bytes, int64_t until, const uint8_t **out,
                       ql_error *err)
{
    if (address < r->start || address + bytes > r->start + r->held) {
        if (address + bytes > r->input->size)
            return truncated(r->input, err);
        int64_t wanted = QL_MAX(QL_MIN(until, r->input->size) - address, bytes);
        r->held = 0;
        QL_TRY(ql_input_read(r->input, address, (size_t)QL_MIN(wanted, r->room), r->window, err));
        r->start = address;
        r->held = QL_MIN(wanted, r->room);
    }
    *out = r->window + (address - r->start);
    return QL_OK;
}

static ql_status fetch_page(ql_filedb_reader *r, int64_t number, const uint8_t **out, ql_error *err)
{
    return fetch(r, number * r->table->page_bytes, r->table->page_bytes, r->ahead, out, err);
}

static ql_status verify_page(const ql_filedb_reader *r, const uint8_t *page, int64_t number, ql_error *err)
{
    uint32_t checksum = libdeflate_crc32(0, page, CHECKSUM_AT);
    checksum = libdeflate_crc32(checksum, page + CHECKSUM_AT + 4, (size_t)r->table->page_bytes - CHECKSUM_AT - 4);
    return checksum == word(r->table, page + CHECKSUM_AT) ? QL_OK : damaged_page(r, number, "fails its checksum", err);
}

int64_t ql_filedb_window_bytes(const ql_filedb *table)
{
    return QL_MAX(table->page_bytes, WINDOW_BYTES);
}

static int64_t end_from(const ql_filedb *table, int64_t address, int64_t bytes)
{
    return address + bytes + (bytes / (table->page_bytes - DATA_PAGE_HEADER) + 2) * DATA_PAGE_HEADER;
}

int64_t ql_filedb_likely_end(const ql_filedb *table, const ql_filedb_record *record)
{
    return end_from(table, record->address, VALUE_HEADER + record->bytes);
}

/* As `fetch`, for a part of the value. Of a long one it reads little, since most goes past the window. */
static ql_status fetch_value(ql_filedb_reader *r, int64_t address, int64_t bytes, const uint8_t **out, ql_error *err)
{
    int64_t end = r->left > LONG_BYTES && !r->skips ? r->page_end : end_from(r->table, r->at, r->left);
    return fetch(r, address, bytes, QL_MAX(end, r->ahead), out, err);
}

/* The page in which `at` lies. Its header is read only if the value goes beyond it, or starts right after that. */
static ql_status enter_page(ql_filedb_reader *r, int64_t number, ql_error *err)
{
    const uint8_t *page;
    int64_t start = number * r->table->page_bytes;
    r->page_end = start + r->table->page_bytes;
    if (number >= r->table->pages)
        return truncated(r->input, err);
    if (r->page_is_verified && !r->page_is_verified[number]) {
        QL_TRY(fetch_page(r, number, &page, err));
        QL_TRY(verify_page(r, page, number, err));
        r->page_is_verified[number] = true;
    }
    if (r->at + r->left <= r->page_end && r->at > start + DATA_PAGE_HEADER)
        return QL_OK;
    QL_TRY(fetch_value(r, start, DATA_PAGE_HEADER, &page, err));
    r->next_page = word(r->table, page + NEXT_AT);
    return type_of(r->table, page, number) == DATA_PAGE ? QL_OK : damaged_page(r, number, "should hold values", err);
}

static bool is_live(const ql_filedb *table, const uint8_t *header, const ql_filedb_record *record)
{
    uint32_t status = word(table, header + 4);
    return (table->version == 5 ? status == 0xffeeffee : status % (1U << LOW_BITS) == 0xffee) &&
           long_length(table, word(table, header), status) == record->bytes &&
           word(table, header + 12) == record->key_page && word(table, header + 16) == record->key_slot;
}

static ql_status damaged_record(const ql_filedb_reader *r, const char *what, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s is damaged: the record at byte %" PRId64 " %s", r->input->path,
                   r->record->address, what);
}

ql_status ql_filedb_begin(ql_filedb_reader *reader, const ql_filedb_record *record, ql_error *err)
{
    const uint8_t *header;
    reader->record = record;
    reader->at = record->address;
    reader->left = VALUE_HEADER + record->bytes;
    reader->checksum = 0;
    reader->skips = false;
    QL_TRY(enter_page(reader, record->address / reader->table->page_bytes, err));
    QL_TRY(fetch_value(reader, record->address, VALUE_HEADER, &header, err));
    reader->at += VALUE_HEADER;
    reader->left -= VALUE_HEADER;
    return is_live(reader->table, header, record) ? QL_OK : damaged_record(reader, "does not belong to its key", err);
}

/* At the end of a page, reads up to `bytes` straight into `out` in one call, for as long as the value's pages follow
 * each other, which they mostly do. Returns how many; it leaves all faults to the ordinary way. */
static int64_t take_following_pages(ql_filedb_reader *r, int64_t bytes, char *out)
{
    enum { MOST_PAGES = 64 };
    const int64_t size = r->table->page_bytes, room = size - DATA_PAGE_HEADER, first = r->next_page;
    const int64_t count = 1 + QL_MIN(QL_MAX((bytes - 1) / room, 0), MOST_PAGES - 1);
    uint8_t headers[MOST_PAGES][DATA_PAGE_HEADER] = {{0}};
    struct iovec pieces[2 * MOST_PAGES];
    for (int64_t i = 0; i < count; i++) {
        pieces[2 * i] = (struct iovec){headers[i], DATA_PAGE_HEADER};
        pieces[2 * i + 1] = (struct iovec){out + i * room, (size_t)QL_MIN(room, bytes - i * room)};
    }
    if (preadv(r->input->descriptor, pieces, (int)(2 * count), first * size) !=
        QL_MIN(bytes, count * room) + count * DATA_PAGE_HEADER)
        return 0;
    int64_t done = 0;
    for (int64_t i = 0; i < count && r->next_page == first + i && type_of(r->table, headers[i], first + i) == DATA_PAGE;
         i++) {
        int64_t piece = QL_MIN(room, bytes - done);
        r->next_page = word(r->table, headers[i] + NEXT_AT);
        r->page_end = (first + i + 1) * size;
        r->at = r->page_end - room + piece;
        done += piece;
    }
    r->left -= done;
    return done;
}

ql_status ql_filedb_take(ql_filedb_reader *reader, int64_t bytes, void *out, ql_error *err)
{
    reader->skips = !out;
    for (int64_t done = 0, size; done < bytes; done += size) {
        if (reader->at == reader->page_end) {
            if (reader->next_page == NO_PAGE)
                return damaged_record(reader, "breaks off", err);
            if (out && bytes > LONG_BYTES && (size = take_following_pages(reader, bytes - done, (char *)out + done)))
                continue;
            reader->at = reader->next_page * reader->table->page_bytes + DATA_PAGE_HEADER;
            QL_TRY(enter_page(reader, reader->next_page, err));
        }
        const uint8_t *piece;
        size = QL_MIN(bytes - done, reader->page_end - reader->at);
        QL_TRY(fetch_value(reader, reader->at, size, &piece, err));
        if (out)
            memcpy((char *)out + done, piece, (size_t)size);
        else
            reader->checksum = libdeflate_crc32(reader->checksum, piece, (size_t)size);
        reader->at += size;
        reader->left -= size;
    }
    if (out) /* In one go, which is faster than page by page. */
        reader->checksum = libdeflate_crc32(reader->checksum, out, (size_t)bytes);
    return QL_OK;
}

ql_status ql_filedb_end(ql_filedb_reader *reader, ql_error *err)
{
    QL_TRY(ql_filedb_take(reader, reader->left, NULL, err));
    return reader->checksum == reader->record->checksum ? QL_OK : damaged_record(reader, "fails its checksum", err);
}

/* A table while it is being read. */
typedef struct indexer {
    ql_arena *arena, *scratch;
    ql_filedb *table;
    ql_filedb_reader reader;
    uint8_t head[HEAD_BYTES];
    bool has_buckets;    /* The head has a checksum, and so is whole and says where the buckets are. */
    bool leads_past_end; /* Some bucket does. */
    size_t key_count;
    ql_error *err;
} indexer;

static ql_status read_head(indexer *x)
{
    const ql_input *input = x->reader.input;
    ql_filedb *table = x->table;
    QL_TRY(ql_input_read(input, 0, sizeof x->head, x->head, x->err));
    uint32_t version = big_word(x->head + VERSION_AT), order = big_word(x->head + ORDER_AT);
    uint32_t checksum = big_word(x->head + HEAD_CHECKSUM_AT);
    if (version != 5 && version != 6)
        return ql_fail(x->err, QL_ERR_INPUT, "%s has FILEDB version %u, and only 5 and 6 are read", input->path,
                       version);
    table->version = (int)version;
    table->swapped = (order == 4321) != QL_BIG_ENDIAN;
    table->page_bytes = big_word(x->head + PAGE_BYTES_AT);
    x->key_count = big_word(x->head + KEY_COUNT_AT);
    x->has_buckets = checksum != 0;
    if (checksum && checksum != libdeflate_crc32(0, x->head, HEAD_CHECKSUM_AT))
        return damaged_page(&x->reader, 0, "fails its checksum", x->err);
    if ((order != 1234 && order != 4321) || table->page_bytes < 2 * DATA_PAGE_HEADER ||
        table->page_bytes > MOST_PAGE_BYTES)
        return damaged_page(&x->reader, 0, "has a wrong byte order or page size", x->err);
    table->pages = input->size / table->page_bytes;
    return input->size % table->page_bytes ? truncated(input, x->err) : QL_OK;
}

/* Its length is at byte 28 of its first page, and it goes on after the headers of the pages that follow. */
static ql_status read_metadata(indexer *x)
{
    const ql_filedb *table = x->table;
    int64_t first = big_word(x->head + METADATA_PAGE_AT) >> 16, size = 1;
    char *text = NULL;
    for (int64_t number = first, done = 0; done < size; number++) {
        const uint8_t *page;
        QL_TRY(fetch_page(&x->reader, number, &page, x->err));
        if (type_of(table, page, number) != METADATA_PAGE)
            return damaged_page(&x->reader, number, "should hold the metadata", x->err);
        QL_TRY(verify_page(&x->reader, page, number, x->err));
        int64_t skipped = PAGE_HEADER;
        if (number == first) {
            size = word(table, page + PAGE_HEADER);
            if (size > x->reader.input->size)
                return truncated(x->reader.input, x->err);
            text = QL_NEW(x->arena, char, (size_t)size + 1);
            skipped += 4;
        }
        int64_t piece = QL_MIN(size - done, table->page_bytes - skipped);
        memcpy(text + done, page + skipped, (size_t)piece);
        done += piece;
    }
    x->table->metadata = text;
    return QL_OK;
}

static bool holds_keys(const ql_filedb *table, const uint8_t *page, int64_t number)
{
    uint32_t type = type_of(table, page, number);
    return type == BUCKET_PAGE || type == OVERFLOW_PAGE;
}

static ql_status add_entries(indexer *x, const uint8_t *page, int64_t number)
{
    ql_filedb *table = x->table;
    QL_TRY(verify_page(&x->reader, page, number, x->err));
    int64_t count = half_word(table, page + COUNT_AT), size = table->page_bytes, key_bytes = 0;
    int64_t room = size - PAGE_HEADER - count * (ENTRY_BYTES + POINTER_BYTES);
    for (int64_t slot = 0; room >= 0 && slot < count; slot++)
        key_bytes += word(table, page + PAGE_HEADER + slot * ENTRY_BYTES + 4);
    if (key_bytes > room)
        return damaged_page(&x->reader, number, "has more keys than fit", x->err);
    uint8_t *keys = QL_NEW(x->arena, uint8_t, (size_t)key_bytes);
    for (int64_t slot = 0; slot < count; slot++) {
        const uint8_t *entry = page + PAGE_HEADER + slot * ENTRY_BYTES;
        int64_t key_at = word(table, entry), key_size = word(table, entry + 4), pointer_at = word(table, entry + 8);
        if (key_at + key_size > size || pointer_at + POINTER_BYTES > size)
            return damaged_page(&x->reader, number, "has a key outside it", x->err);
        const uint8_t *pointer = page + pointer_at;
        uint32_t place = word(table, pointer + 4), offset = place % (1U << LOW_BITS);
        if (offset < DATA_PAGE_HEADER || offset + VALUE_HEADER > size)
            return damaged_page(&x->reader, number, "points outside another", x->err);
        QL_PUSH(x->arena, &table->records,
                (ql_filedb_record){memcpy(keys, page + key_at, (size_t)key_size), word(table, pointer) * size + offset,
                                   long_length(table, word(table, pointer + 8), place), word(table, pointer + 12),
                                   (uint32_t)key_size, (uint32_t)number, (uint32_t)slot});
        keys += key_size;
    }
    return QL_OK;
}

static int64_t first_page_of(const indexer *x, int64_t doubling)
{
    return doubling < DOUBLINGS ? big_word(x->head + DOUBLINGS_AT + 4 * doubling) : NO_PAGE;
}

/* Reads only the pages of keys, which are few, and meets no stale page. Doubling n has the buckets from 2^(n-1) on. */
static ql_status follow_buckets(indexer *x)
{
    const ql_filedb *table = x->table;
    int64_t buckets = (int64_t)big_word(x->head + LAST_BUCKET_AT) + 1, visits = 0;
    for (int64_t bucket = 0; bucket < buckets && visits < table->pages; bucket++, visits++) {
        int doubling = bucket ? 64 - __builtin_clzll((uint64_t)bucket) : 0;
        int64_t number = first_page_of(x, doubling) + bucket - (INT64_C(1) << doubling) / 2;
        while (number != NO_PAGE && number < table->pages && visits < table->pages) {
            const uint8_t *page;
            QL_TRY(fetch_page(&x->reader, number, &page, x->err));
            if (!holds_keys(table, page, number))
                break; /* A bucket that was never used. */
            QL_TRY(add_entries(x, page, number));
            number = word(table, page + NEXT_AT);
            visits += number != NO_PAGE;
        }
        x->leads_past_end |= number != NO_PAGE && number >= table->pages;
    }
    return QL_OK;
}

static int by_address(const void *a, const void *b)
{
    return QL_COMPARE(((const ql_filedb_record *)a)->address, ((const ql_filedb_record *)b)->address);
}

static ql_status drop_stale_entries(indexer *x)
{
    enum { NEARBY_BYTES = 8192 };
    ql_filedb *table = x->table;
    QL_SORT(&table->records, by_address);
    size_t kept = 0;
    QL_EACH (const ql_filedb_record, record, &table->records) {
        const uint8_t *header;
        QL_TRY(fetch(&x->reader, record->address, VALUE_HEADER, record->address + NEARBY_BYTES, &header, x->err));
        if (is_live(table, header, record))
            table->records.items[kept++] = *record;
    }
    table->records.count = kept;
    return QL_OK;
}

/* For a file whose buckets do not account for its count of keys. This reads all of it. */
static ql_status scan_pages(indexer *x)
{
    ql_filedb *table = x->table;
    table->records.count = 0;
    x->reader.ahead = INT64_MAX;
    for (int64_t number = 1; number < table->pages; number++) {
        const uint8_t *page;
        QL_TRY(fetch_page(&x->reader, number, &page, x->err));
        if (holds_keys(table, page, number))
            QL_TRY(add_entries(x, page, number));
    }
    x->reader.ahead = 0;
    return table->records.count > x->key_count ? drop_stale_entries(x) : QL_OK;
}

static ql_status find_records(indexer *x)
{
    ql_filedb *table = x->table;
    const ql_input *input = x->reader.input;
    QL_RESERVE(x->arena, &table->records, QL_MIN(x->key_count, (size_t)input->size / (ENTRY_BYTES + POINTER_BYTES)));
    if (x->has_buckets)
        QL_TRY(follow_buckets(x));
    if (table->records.count < x->key_count && x->leads_past_end)
        return truncated(input, x->err);
    if (table->records.count != x->key_count)
        QL_TRY(scan_pages(x));
    if (table->records.count == x->key_count)
        return QL_OK;
    return ql_fail(x->err, QL_ERR_INPUT,
                   "%s is truncated or damaged, or its writer did not finish: it should have %zu records, and has %zu",
                   input->path, x->key_count, table->records.count);
}

static const ql_filedb_record *probe_for(const ql_filedb *table, ql_probe *probe, const void *key, size_t size)
{
    for (uint32_t id; (id = ql_index_next(&table->by_key, probe)) != QL_NONE;) {
        const ql_filedb_record *record = &table->records.items[id];
        if (record->key_size == size && memcmp(record->key, key, size) == 0)
            return record;
    }
    return NULL;
}

const ql_filedb_record *ql_filedb_find(const ql_filedb *table, const void *key, size_t size)
{
    uint32_t hash = (uint32_t)ql_hash_bytes(key, size);
    ql_probe probe = {hash & (table->by_key.capacity - 1), hash};
    return table->by_key.capacity ? probe_for(table, &probe, key, size) : NULL;
}

static ql_status index_records(indexer *x)
{
    ql_filedb *table = x->table;
    const ql_input *input = x->reader.input;
    int64_t room = input->size;
    ql_index_reserve(x->arena, &table->by_key, table->records.count + 1);
    QL_EACH (const ql_filedb_record, record, &table->records) {
        room -= VALUE_HEADER + record->bytes;
        if (room < 0 || record->address >= input->size)
            return truncated(input, x->err);
        ql_probe probe = ql_index_probe(x->arena, &table->by_key, ql_hash_bytes(record->key, record->key_size));
        if (probe_for(table, &probe, record->key, record->key_size))
            return damaged_page(&x->reader, record->key_page, "repeats a key", x->err);
        ql_index_insert(&table->by_key, &probe, (uint32_t)(record - table->records.items));
    }
    return QL_OK;
}

static ql_status verify_value(indexer *x, const ql_filedb_record *record)
{
    QL_TRY(ql_filedb_begin(&x->reader, record, x->err));
    return ql_filedb_end(&x->reader, x->err);
}

/* A large file may have been cut inside its last value, unless it has all the pages that were ever allotted. */
static ql_status verify_values(indexer *x)
{
    const ql_filedb *table = x->table;
    const ql_filedb_record *last = NULL;
    QL_EACH (const ql_filedb_record, record, &table->records) {
        if (x->reader.page_is_verified)
            QL_TRY(verify_value(x, record));
        else if (!last || record->address > last->address)
            last = record;
    }
    bool is_whole = x->has_buckets && first_page_of(x, big_word(x->head + LAST_DOUBLING_AT) + 1L) == table->pages;
    return last && !is_whole ? verify_value(x, last) : QL_OK;
}

static ql_status read_table(indexer *x)
{
    ql_filedb_reader *reader = &x->reader;
    int64_t size = reader->input->size;
    QL_TRY(read_head(x));
    reader->room = size <= QL_VERIFY_ALL_BYTES ? size : ql_filedb_window_bytes(x->table);
    reader->window = QL_NEW(x->scratch, uint8_t, (size_t)reader->room);
    if (size <= QL_VERIFY_ALL_BYTES) {
        reader->page_is_verified = QL_NEW(x->scratch, bool, (size_t)x->table->pages);
        QL_TRY(fetch(reader, 0, size, size, &(const uint8_t *){NULL}, x->err));
    }
    QL_TRY(read_metadata(x));
    QL_TRY(find_records(x));
    QL_TRY(index_records(x));
    return verify_values(x);
}

ql_status ql_filedb_read(ql_arena *arena, const ql_input *input, ql_filedb *out, ql_error *err)
{
    *out = (ql_filedb){0};
    indexer x = {arena, ql_arena_child(arena), out, {.table = out, .input = input}, .err = err};
    ql_status status = read_table(&x);
    ql_arena_destroy(x.scratch);
    return status;
}

static bool recognises_filedb(const ql_input *input, const char head[QL_HEAD_SIZE])
{
    (void)input;
    return memcmp(head, MAGIC, strlen(MAGIC)) == 0;
}

static ql_status refuse_as_array(const char *path, const char *dataset, const ql_array *sibling, ql_array **out,
                                 ql_error *err)
{
    (void)dataset, (void)sibling, (void)out;
    return ql_fail(err, QL_ERR_INPUT,
                   "%s is a FILEDB file, which has records and no array, so the entry needs `chroma`; `quarkloom "
                   "inspect` prints one",
                   path);
}

const ql_format ql_filedb_format = {.name = ".sdb", .recognises = recognises_filedb, .open = refuse_as_array};

#include "io/store/store.h"

#include "io/store/advice.h"
#include "io/store/claims.h"
#include "io/store/databases.h"
#include "io/store/problems.h"
#include "io/store/selection.h"
#include "ir/pairs.h"
#include "tensor/numbers.h"

#include <string.h>

/* The first tensor of an entry that was found, whose shape the others must have. */
typedef struct model {
    const char *description; /* NULL until there is one. */
    ql_shape stored;
    ql_found_tensor found;
} model;

struct ql_store {
    ql_arena *arena;
    const ql_entry *entries;
    size_t entry_count;
    model *models;
    int64_t extent;
    ql_open_arrays open_arrays;
    ql_databases databases;
    ql_array *last_from_database; /* As an open array, it lasts until the next is asked for. */
    ql_tiles *tiles;
    ql_claims claims;
    ql_problems problems;
    int64_t tensors, bytes;
    ql_digest_table *digests; /* NULL unless they are kept, */
    ql_precision precision;   /* of the readings in this precision. */
    pthread_mutex_t *lock;    /* For the source. Only the reading of numbers goes on without it. */
    pthread_mutex_t own_lock;
};

typedef struct request {
    ql_store *store;
    uint32_t entry;
    const ql_key_value *keys;
    ql_selection found;
    enum { OPENING, SELECTING, CHECKING_CELLS } stage; /* How far it came. */
} request;

static ql_status fetch(void *context, uint32_t entry, const ql_key_value *keys, ql_host_tensor *out, ql_error *err);

ql_status ql_store_create(const ql_entry *entries, size_t count, int64_t extent, ql_store **out, ql_error *err)
{
    *out = calloc(1, sizeof **out);
    if (*out) {
        **out = (ql_store){ql_arena_create(),
                           entries,
                           count,
                           calloc(count + 1, sizeof(model)),
                           .extent = extent,
                           .tiles = ql_tiles_create(),
                           .claims = {entries, extent, fetch, *out, .lock = PTHREAD_MUTEX_INITIALIZER},
                           .lock = &(*out)->own_lock,
                           .own_lock = PTHREAD_MUTEX_INITIALIZER};
        if ((*out)->arena && (*out)->models && (*out)->tiles)
            return QL_OK;
    }
    ql_store_destroy(*out);
    *out = NULL;
    return ql_fail(err, QL_ERR_MEMORY, "no memory for the store of tensors");
}

void ql_store_destroy(ql_store *store)
{
    if (!store)
        return;
    ql_open_arrays_close(&store->open_arrays);
    ql_array_close(store->last_from_database);
    ql_databases_close(&store->databases);
    ql_tiles_destroy(store->tiles);
    ql_claims_release(&store->claims);
    ql_digest_table_destroy(store->digests);
    ql_arena_destroy(store->arena);
    pthread_mutex_destroy(&store->own_lock);
    free(store->models);
    free(store);
}

void ql_store_supply(ql_store *store, const ql_supplies *supplies)
{
    store->open_arrays.supplies = supplies;
}

void ql_store_work_beside(ql_store *store, const ql_store *other)
{
    store->lock = other ? other->lock : &store->own_lock;
}

static ql_status compare_with_model(ql_arena *arena, const request *r, ql_error *err)
{
    model *first = &r->store->models[r->entry];
    const ql_shape *stored = &r->found.stored;
    if (!first->description) {
        ql_phrase tensor = ql_tensor_phrase(&r->store->entries[r->entry], r->keys);
        *first = (model){ql_arena_printf(arena, "%s in %s", tensor.text, r->found.array->name),
                         *stored,
                         {.is_known = true, .shape = r->found.shape}};
        for (int k = 0; k < r->store->entries[r->entry].key_count; k++)
            first->found.keys[k] = r->keys[k];
    }
    if (stored->rank == first->stored.rank && memcmp(stored->length, first->stored.length, sizeof stored->length) == 0)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "the shape in %s is %s, but that of %s is %s", r->found.array->name,
                   ql_list_phrase(stored->length, stored->rank).text, first->description,
                   ql_list_phrase(first->stored.length, first->stored.rank).text);
}

static ql_status open_array(ql_arena *arena, const request *r, ql_array **out, ql_error *err)
{
    ql_store *store = r->store;
    const ql_entry *entry = &store->entries[r->entry];
    if (!entry->chroma)
        return ql_open_arrays_get(arena, &store->open_arrays, entry, r->keys, out, err);
    QL_TRY(ql_databases_get(arena, &store->databases, &store->open_arrays, entry, r->keys, out, err));
    ql_array_close(store->last_from_database);
    store->last_from_database = *out;
    return QL_OK;
}

static ql_status locate(ql_arena *arena, void *context, ql_error *err)
{
    request *r = context;
    const ql_entry *entry = &r->store->entries[r->entry];
    ql_array *array = NULL;
    r->stage = OPENING;
    if (entry->kind != QL_ENTRY_RANDOM)
        QL_TRY(open_array(arena, r, &array, err));
    r->stage = SELECTING;
    QL_TRY(ql_select(entry, array, r->keys, r->store->extent, &r->found, err));
    QL_TRY(ql_claims_fit(entry, &r->found.shape, array ? array->name : "`shape`", err));
    if (!array)
        return QL_OK;
    QL_TRY(compare_with_model(arena, r, err));
    r->stage = CHECKING_CELLS;
    return ql_array_check(array, &r->found.box, err);
}

static ql_status blame(const request *r, ql_status status, ql_error *err)
{
    const ql_entry *entry = &r->store->entries[r->entry];
    if (status == QL_OK)
        return status;
    ql_error_record(err, status, entry->place, "tensor %s: %s", ql_tensor_phrase(entry, r->keys).text, err->message);
    return status;
}

/* The array stays open for the request, whatever other threads open meanwhile, until end_request. */
static ql_status begin_request(request *r, ql_error *err)
{
    pthread_mutex_lock(r->store->lock);
    ql_status status = ql_arena_run(r->store->arena, locate, r, err);
    if (status == QL_OK)
        ql_array_share(r->found.array);
    pthread_mutex_unlock(r->store->lock);
    r->found.lock = r->store->lock;
    r->found.tiles = r->store->tiles;
    return blame(r, status, err);
}

static void end_request(const request *r)
{
    pthread_mutex_lock(r->store->lock);
    ql_array_close(r->found.array);
    pthread_mutex_unlock(r->store->lock);
}

static ql_status store_shape(void *context, uint32_t entry, const ql_key_value *keys, ql_shape *out, ql_error *err)
{
    request r = {.store = context, .entry = entry, .keys = keys};
    QL_TRY(begin_request(&r, err));
    *out = r.found.shape;
    end_request(&r);
    return QL_OK;
}

static uint64_t seed_of(const request *r)
{
    const ql_entry *declared = &r->store->entries[r->entry];
    uint64_t seed = ql_mix(declared->seed);
    for (int k = 0; k < declared->key_count; k++)
        seed = ql_hash_step(seed, (uint64_t)r->keys[k].value);
    return seed;
}

/* A random tensor's rows have a norm near 1. */
static ql_digest random_digest(const request *r)
{
    const ql_shape *whole = &r->found.stored, *taken = &r->found.shape;
    uint64_t hash = ql_claims_hash(&r->store->entries[r->entry], seed_of(r));
    for (int axis = 0; axis < whole->rank; axis++)
        hash = ql_hash_step(ql_hash_step(hash, (uint64_t)whole->length[axis]), (uint64_t)taken->length[axis]);
    return (ql_digest){hash, 0, whole->rank ? 1 / sqrt((double)whole->length[whole->rank - 1]) : 1};
}

/* For a request that has begun, which this ends. Fills in the rest of `tensor`. `digest` may be NULL. */
static ql_status read_numbers(const request *r, ql_host_tensor *tensor, ql_digest *digest, ql_error *err)
{
    const ql_symmetry *symmetry = &r->store->entries[r->entry].symmetry;
    void *out = tensor->numbers;
    ql_status status = QL_OK;
    tensor->shape = r->found.shape;
    if (!out) {
        status = ql_fail(err, QL_ERR_MEMORY, "no memory to read it");
    } else if (r->found.array) {
        tensor->was_single = ql_selection_is_single(&r->found);
        status = ql_selection_read(&r->found, symmetry, tensor->precision, tensor->exponent, out, digest, err);
    } else {
        ql_tensor_random(seed_of(r), &r->found.stored, &r->found.shape, symmetry, tensor->precision, out);
        if (tensor->exponent)
            ql_tensor_scale(out, tensor->precision, (size_t)ql_shape_elements(&r->found.shape), tensor->exponent, out);
        if (digest)
            *digest = random_digest(r);
    }
    end_request(r);
    return blame(r, status, err);
}

static ql_status fetch(void *context, uint32_t entry, const ql_key_value *keys, ql_host_tensor *out, ql_error *err)
{
    request r = {.store = context, .entry = entry, .keys = keys};
    QL_TRY(begin_request(&r, err));
    *out = (ql_host_tensor){.numbers = malloc((size_t)ql_shape_elements(&r.found.shape) * sizeof(ql_complex))};
    return read_numbers(&r, out, NULL, err);
}

static ql_status store_read(void *context, uint32_t entry, const ql_key_value *keys, ql_precision precision,
                            int exponent, void *out, ql_error *err)
{
    request r = {.store = context, .entry = entry, .keys = keys};
    ql_digest_table *digests = precision == r.store->precision ? r.store->digests : NULL;
    ql_any_digest_row read = ql_digest_row_for(entry, keys, (size_t)r.store->entries[entry].key_count);
    ql_host_tensor tensor = {.numbers = out, .precision = precision, .exponent = exponent};
    QL_TRY(begin_request(&r, err));
    QL_TRY(read_numbers(&r, &tensor, digests ? &read.row.digest : NULL, err));
    QL_TRY(blame(&r, ql_claims_apply(&r.store->claims, entry, keys, &tensor, err), err));
    return digests ? ql_digest_table_add(digests, &read.row, err) : QL_OK;
}

ql_status ql_store_keep_digests(ql_store *store, ql_precision precision, ql_error *err)
{
    store->precision = precision;
    return ql_digest_table_create(store->entries, store->entry_count, &store->digests, err);
}

ql_digest_table *ql_store_digests(const ql_store *store)
{
    return store->digests;
}

ql_status ql_store_digest(ql_store *store, ql_digest_row *row, ql_error *err)
{
    ql_key_value keys[QL_MAX_KEYS] = {{0}};
    for (int k = 0; k < store->entries[row->entry].key_count; k++)
        keys[k].value = row->keys[k];
    request r = {.store = store, .entry = (uint32_t)row->entry, .keys = keys};
    QL_TRY(begin_request(&r, err));
    ql_status status = QL_OK;
    if (r.found.array)
        status = ql_selection_digest(&r.found, store->precision, &row->digest, err);
    else
        row->digest = random_digest(&r);
    end_request(&r);
    return blame(&r, status, err);
}

int64_t ql_store_prefetch(ql_store *store, uint32_t entry, const ql_key_value *keys)
{
    request r = {.store = store, .entry = entry, .keys = keys};
    ql_error ignored;
    if (begin_request(&r, &ignored) != QL_OK)
        return 0;
    ql_array *array = r.found.array;
    int64_t bytes = array && array->ops->prefetch ? array->ops->prefetch(array, &r.found.box) : 0;
    end_request(&r);
    return bytes;
}

bool ql_store_close_if_changed(ql_store *store)
{
    pthread_mutex_lock(store->lock);
    bool has_changed = ql_watch_sees_change(&store->open_arrays.watch);
    if (has_changed) {
        ql_open_arrays_close(&store->open_arrays);
        ql_databases_forget(&store->databases);
    }
    pthread_mutex_unlock(store->lock);
    if (has_changed)
        ql_tiles_forget(store->tiles);
    return has_changed;
}

/* A random tensor that its `adjoint` makes from another is as large as that makes it. */
static ql_status measure_derived(const request *r, double *log_size, ql_error *err)
{
    ql_host_tensor tensor = {0};
    ql_status status = fetch(r->store, r->entry, r->keys, &tensor, err);
    if (status == QL_OK)
        status = blame(r, ql_claims_apply(&r->store->claims, r->entry, r->keys, &tensor, err), err);
    size_t count = (size_t)ql_shape_elements(&tensor.shape);
    if (status == QL_OK)
        *log_size = log2(ql_tensor_norm(tensor.numbers, count)) - log2((double)count) / 2;
    free(tensor.numbers);
    return status;
}

static ql_status store_measure(void *context, uint32_t entry, const ql_key_value *keys, bool whole, double *log_size,
                               ql_error *err)
{
    request r = {.store = context, .entry = entry, .keys = keys};
    if (r.store->entries[entry].kind == QL_ENTRY_RANDOM && !ql_claims_keep_size(r.store->entries, entry))
        return measure_derived(&r, log_size, err);
    QL_TRY(begin_request(&r, err));
    ql_status status = QL_OK;
    if (r.found.array)
        status = ql_selection_measure(&r.found, whole, log_size, err);
    else
        *log_size = log2(random_digest(&r).size);
    end_request(&r);
    return blame(&r, status, err);
}

static ql_status refuse_zeros(const request *r, const ql_key_value *other_time, ql_error *err)
{
    const ql_entry *entry = &r->store->entries[r->entry];
    double log_size = -INFINITY;
    for (int whole = 0; whole < 2 && other_time && !entry->is_in_line && isinf(log_size); whole++)
        QL_TRY(store_measure(r->store, r->entry, other_time, whole, &log_size, err));
    if (!entry->is_in_line && isinf(log_size))
        return QL_OK;
    ql_error_record(
        err, QL_ERR_INPUT, (ql_place){0},
        "it is exactly zero in %s, though %s%s. Was it never written, or its source never solved? If the zeros "
        "are meant, as at an open boundary, add `zeros: allowed` to the entry",
        r->found.array->name, entry->is_in_line ? "it" : ql_tensor_phrase(entry, other_time).text,
        entry->is_in_line ? " is a perambulator" : " is not");
    return blame(r, QL_ERR_INPUT, err);
}

static ql_status store_check_zero(void *context, uint32_t entry, const ql_key_value *keys,
                                  const ql_key_value *other_time, ql_error *err)
{
    request r = {.store = context, .entry = entry, .keys = keys};
    QL_TRY(begin_request(&r, err));
    ql_status status = strchr("fc", r.found.array->element.kind) ? refuse_zeros(&r, other_time, err) : QL_OK;
    end_request(&r);
    return status;
}

ql_source ql_store_source(ql_store *store)
{
    return (ql_source){.shape = store_shape,
                       .read = store_read,
                       .context = store,
                       .entries = store->entries,
                       .measure = store_measure,
                       .check_zero = store_check_zero};
}

typedef struct survey {
    ql_store *store;
    const ql_diagrams *diagrams, *end; /* The first is the one in hand. */
    ql_arena *scratch;
    ql_numbering seen, faulty_entries;
    ql_distinct_pairs pairs;
} survey;

static uint64_t tensor_hash(uint32_t entry, const ql_key_value *keys, int key_count)
{
    uint64_t hash = ql_mix(entry);
    for (int k = 0; k < key_count; k++)
        hash = ql_hash_step(ql_hash_step(hash, (uint64_t)keys[k].value), keys[k].is_time);
    return hash;
}

static void note_problem(ql_arena *arena, survey *s, const request *r, const char *message)
{
    const ql_entry *entry = &s->store->entries[r->entry];
    size_t known = s->faulty_entries.keys.count;
    bool is_first = ql_number(s->scratch, &s->faulty_entries, r->entry) == known;
    bool wants_advice = is_first && r->stage == OPENING && entry->kind == QL_ENTRY_FILE;
    for (const char *pattern = NULL; wants_advice && (pattern = ql_next_file(entry, pattern));) {
        ql_phrase file, dataset;
        if (ql_fill_pattern(pattern, r->keys, &file, &(ql_error){0}) != QL_OK ||
            ql_fill_pattern(entry->dataset, r->keys, &dataset, &(ql_error){0}) != QL_OK)
            break;
        const char *advice = ql_advise_on_names(s->scratch, file.text, dataset.text);
        message = advice ? ql_arena_printf(s->scratch, "%s; %s", message, advice) : message;
        wants_advice = !advice;
    }
    ql_problems_add(arena, &s->store->problems, entry, r->keys, message, r->stage == CHECKING_CELLS);
}

typedef struct surveyed {
    survey *survey;
    request *request;
} surveyed;

static ql_status locate_or_note(ql_arena *arena, void *context, ql_error *err)
{
    const surveyed *one = context;
    ql_status status = locate(arena, one->request, err);
    if (status == QL_ERR_INPUT)
        note_problem(arena, one->survey, one->request, err->message);
    return status;
}

static ql_status survey_one(ql_arena *arena, survey *s, uint32_t entry, const ql_key_value *keys, ql_error *err)
{
    ql_store *store = s->store;
    request r = {.store = store, .entry = entry, .keys = keys};
    size_t known = s->seen.keys.count;
    if (ql_number(s->scratch, &s->seen, tensor_hash(entry, keys, store->entries[entry].key_count)) < known)
        return QL_OK;
    pthread_mutex_lock(store->lock);
    ql_status status = ql_arena_run(arena, locate_or_note, &(surveyed){s, &r}, err);
    pthread_mutex_unlock(store->lock);
    if (status != QL_OK && status != QL_ERR_INPUT)
        return blame(&r, status, err);
    if (status == QL_OK && store->entries[entry].kind == QL_ENTRY_FILE) {
        store->tensors++;
        if (!ql_add(store->bytes, ql_shape_elements(&r.found.shape) * (int64_t)r.found.array->element.bytes,
                    &store->bytes))
            store->bytes = INT64_MAX;
    }
    return QL_OK;
}

/* The check of an `adjoint` reads the tensors that it names. */
static ql_status survey_partners(ql_arena *arena, survey *s, uint32_t entry, const ql_key_value *keys, ql_error *err)
{
    ql_partners partners;
    if (ql_find_partners(&s->store->entries[entry], keys, s->store->extent, &partners, err) != QL_OK) {
        ql_problems_add(arena, &s->store->problems, &s->store->entries[entry], keys, err->message, true);
        return QL_OK;
    }
    for (size_t i = 0; i < partners.count; i++)
        QL_TRY(survey_one(arena, s, partners.items[i].entry, partners.items[i].keys, err));
    return QL_OK;
}

static ql_status survey_tensor(ql_arena *arena, survey *s, const ql_tensor *tensor, ql_error *err)
{
    ql_key_value keys[QL_MAX_KEYS] = {{0}};
    QL_EACH (ql_pair, pair, &s->pairs.of[tensor->dependence]) {
        for (size_t k = 0; k < tensor->key_count; k++)
            keys[k] = ql_key_select(s->diagrams->keys, tensor->keys[k], *pair, s->store->extent);
        QL_TRY(survey_one(arena, s, tensor->entry, keys, err));
        if (s->store->entries[tensor->entry].adjoint_count)
            QL_TRY(survey_partners(arena, s, tensor->entry, keys, err));
    }
    return QL_OK;
}

static ql_status survey_all(ql_arena *arena, void *context, ql_error *err)
{
    survey *s = context;
    s->scratch = ql_arena_child(arena);
    s->store->tensors = s->store->bytes = 0;
    s->store->problems = (ql_problems){0};
    for (; s->diagrams < s->end; s->diagrams++) {
        s->pairs = ql_choose_distinct_pairs(s->scratch, &s->diagrams->times);
        for (size_t i = 0; i < s->diagrams->tensor_count; i++) {
            const ql_tensor *tensor = &s->diagrams->tensors[i];
            if (tensor->kind == QL_TENSOR_STORED)
                QL_TRY(survey_tensor(arena, s, tensor, err));
        }
    }
    return ql_problems_report(arena, &s->store->problems, err);
}

ql_status ql_store_survey(ql_store *store, const ql_diagrams *diagrams, size_t count, ql_error *err)
{
    survey s = {.store = store, .diagrams = diagrams, .end = diagrams + count};
    ql_status status = ql_arena_run(store->arena, survey_all, &s, err);
    ql_arena_destroy(s.scratch);
    return status;
}

ql_found_tensor ql_store_first_found(const ql_store *store, size_t entry)
{
    return store->models[entry].found;
}

const ql_problem *ql_store_problems(const ql_store *store, size_t *count)
{
    *count = store->problems.listed.count;
    return store->problems.listed.items;
}

ql_store_totals ql_store_total(const ql_store *store)
{
    uint64_t fingerprint = store->open_arrays.fingerprint + ql_supplies_fingerprint(store->open_arrays.supplies);
    return (ql_store_totals){store->tensors, store->bytes, store->open_arrays.files, fingerprint};
}

/* Each claim says that a tensor equals its mirror image:
 *
 *     adjoint     A          = sum of conj(factor) op(B)^H
 *     hermitian   P[a,b,i,j] = g5[a,c] conj(P[d,c,j,i]) g5[d,b]
 *
 * A random tensor that is its own partner becomes (X + image of X) / sqrt(2). Of two that are each other's, the one
 * with the lesser keys is drawn, and the other is its image. */
#include "io/store/claims.h"

#include "io/store/problems.h"
#include "tensor/numbers.h"

#include <string.h>

enum { TILE = 16, LONGEST_CHAIN = 4 };

/* A line is g5-Hermitian only as far as its solver has converged. */
static const double LINE_TOLERANCE = 1e-8;

/* A tensor, and the claim in hand. */
typedef struct subject {
    ql_claims *claims;
    uint32_t entry;
    const ql_key_value *keys;
    const ql_host_tensor *tensor;
    int depth; /* How many random tensors wait for this one. */
} subject;

static const ql_entry *entry_of(const subject *s)
{
    return &s->claims->entries[s->entry];
}

static size_t elements_of(const ql_host_tensor *tensor)
{
    return (size_t)ql_shape_elements(&tensor->shape);
}

ql_status ql_claims_fit(const ql_entry *entry, const ql_shape *shape, const char *where, ql_error *err)
{
    const int64_t *n = shape->length;
    if (entry->adjoint_count && shape->rank != 2)
        return ql_fail(err, QL_ERR_INPUT, "`adjoint` is for a matrix, but the shape in %s is %s", where,
                       ql_list_phrase(n, shape->rank).text);
    if (entry->g5 && (shape->rank != 4 || n[0] != n[1] || n[2] != n[3]))
        return ql_fail(err, QL_ERR_INPUT, "`hermitian` is for a line of the shape [S, S, N, N], but that in %s is %s",
                       where, ql_list_phrase(n, shape->rank).text);
    if (entry->g5 && n[0] != entry->spins)
        return ql_fail(err, QL_ERR_INPUT, "`hermitian` needs as many spins as `g5` has, %d, but the shape in %s is %s",
                       entry->spins, where, ql_list_phrase(n, shape->rank).text);
    return QL_OK;
}

/* out[i][j] += factor x the element of `from` at first + i row + j column, or its conjugate. */
static void add_matrix(ql_complex *out, const int64_t length[2], ql_complex factor, const ql_host_tensor *from,
                       int64_t first, const int64_t stride[2], bool conjugated)
{
    double re = creal(factor), im = cimag(factor), sign = conjugated ? -1 : 1;
    for (int64_t tile = 0; tile < length[1]; tile += TILE)
        for (int64_t i = 0; i < length[0]; i++)
            for (int64_t j = tile; j < QL_MIN(tile + TILE, length[1]); j++) {
                size_t at = (size_t)(first + i * stride[0] + j * stride[1]);
                ql_complex x = ql_tensor_get(from->numbers, from->precision, at);
                out[i * length[1] + j] +=
                    ql_complex_of(re * creal(x) - im * sign * cimag(x), re * sign * cimag(x) + im * creal(x));
            }
}

/* An image is scaled as its tensor is. `*was_single` is set if one of its parts was stored so. */
typedef ql_status mirror(const subject *s, ql_complex *image, bool *was_single, ql_error *err);

static ql_status mirror_line(const subject *s, ql_complex *image, bool *was_single, ql_error *err)
{
    const ql_complex *g5 = entry_of(s)->g5;
    const int64_t *length = s->tensor->shape.length, spins = length[0], block = length[2] * length[3];
    (void)err;
    *was_single |= s->tensor->was_single;
    for (int64_t ab = 0; ab < spins * spins; ab++)
        for (int64_t dc = 0; dc < spins * spins; dc++) {
            ql_complex factor = g5[ab / spins * spins + dc % spins] * g5[dc / spins * spins + ab % spins];
            if (factor != 0)
                add_matrix(image + ab * block, length + 2, factor, s->tensor, dc * block,
                           (const int64_t[]){1, length[3]}, true);
        }
    return QL_OK;
}

static ql_status add_partner(const subject *s, const ql_partner *partner, const ql_host_tensor *b, ql_complex *image,
                             ql_error *err)
{
    const int64_t *own = s->tensor->shape.length, *other = b->shape.length;
    bool turns = !partner->transposed;
    if (b->shape.rank != 2 || other[turns] != own[0] || other[!turns] != own[1])
        return ql_fail(err, QL_ERR_INPUT, "its shape is %s, so its `adjoint` cannot be %s, whose shape is %s",
                       ql_list_phrase(own, 2).text,
                       ql_tensor_phrase(&s->claims->entries[partner->entry], partner->keys).text,
                       ql_list_phrase(other, b->shape.rank).text);
    const int64_t stride[] = {turns ? 1 : other[1], turns ? other[1] : 1};
    ql_complex factor = ql_times_power_of_two(conj(partner->factor), b->exponent - s->tensor->exponent);
    add_matrix(image, own, factor, b, 0, stride, !partner->conjugated);
    return QL_OK;
}

static ql_status shape_random_matrix(const subject *s, ql_error *err);

static ql_status fetch_partner(const subject *s, const ql_partner *partner, ql_host_tensor *b, ql_error *err)
{
    const ql_claims *c = s->claims;
    if (c->fetch(c->context, partner->entry, partner->keys, b, err) != QL_OK)
        return ql_wrap(err, "cannot check its `adjoint`");
    if (c->entries[partner->entry].kind != QL_ENTRY_RANDOM || !c->entries[partner->entry].adjoint_count)
        return QL_OK;
    return shape_random_matrix(&(subject){s->claims, partner->entry, partner->keys, b, s->depth + 1}, err);
}

static ql_status mirror_matrix(const subject *s, ql_complex *image, bool *was_single, ql_error *err)
{
    ql_partners partners;
    ql_status status = ql_find_partners(entry_of(s), s->keys, s->claims->extent, &partners, err);
    for (size_t i = 0; status == QL_OK && i < partners.count; i++) {
        const ql_partner *partner = &partners.items[i];
        bool is_self = !ql_compare_with_partner(s->claims->entries, s->entry, s->keys, partner);
        ql_host_tensor fetched = {0};
        status = is_self ? QL_OK : fetch_partner(s, partner, &fetched, err);
        if (status == QL_OK)
            status = add_partner(s, partner, is_self ? s->tensor : &fetched, image, err);
        *was_single |= fetched.was_single;
        free(fetched.numbers);
    }
    return status;
}

/* The caller frees *image, even after a failure. */
static ql_status make_image(const subject *s, mirror *how, ql_complex **image, bool *was_single, ql_error *err)
{
    *image = calloc(elements_of(s->tensor), sizeof **image);
    *was_single = s->tensor->was_single || s->tensor->precision == QL_SINGLE;
    return *image ? how(s, *image, was_single, err) : ql_fail(err, QL_ERR_MEMORY, "no memory to check its symmetry");
}

/* tensor = own x tensor + share x its image */
static ql_status blend(const subject *s, mirror *how, double own, double share, ql_error *err)
{
    const ql_host_tensor *x = s->tensor;
    ql_complex *image;
    ql_status status = make_image(s, how, &image, &(bool){false}, err);
    for (size_t at = 0, count = elements_of(x); status == QL_OK && at < count; at++)
        ql_tensor_put(x->numbers, x->precision, at,
                      (own > 0 ? own * ql_tensor_get(x->numbers, x->precision, at) : 0) + share * image[at]);
    free(image);
    return status;
}

static ql_status shape_random_matrix(const subject *s, ql_error *err)
{
    const ql_entry *entries = s->claims->entries;
    ql_partner partner;
    if (s->depth > LONGEST_CHAIN)
        return ql_fail(err, QL_ERR_INPUT,
                       "a random tensor cannot be given this `adjoint`, since that of its partner does not undo it");
    if (!ql_has_mutual_partner(entries, s->entry, s->keys, s->claims->extent, &partner) ||
        entries[partner.entry].kind != QL_ENTRY_RANDOM)
        return blend(s, mirror_matrix, 0, 1, err);
    int order = ql_compare_with_partner(entries, s->entry, s->keys, &partner);
    if (order == 0)
        return blend(s, mirror_matrix, sqrt(0.5), sqrt(0.5), err);
    return order < 0 ? QL_OK : blend(s, mirror_matrix, 0, 1, err);
}

static ql_phrase describe_adjoint(const subject *s)
{
    ql_phrase text = {0};
    ql_partners partners;
    ql_find_partners(entry_of(s), s->keys, s->claims->extent, &partners, &(ql_error){0});
    ql_phrase_add(&text, "its conjugate transpose is not what `adjoint` makes of ");
    for (const ql_partner *p = partners.items; p < partners.items + partners.count; p++)
        ql_phrase_add(&text, "%s%s", p == partners.items ? "" : " and ",
                      ql_tensor_phrase(&s->claims->entries[p->entry], p->keys).text);
    return text;
}

static ql_status compare(const subject *s, mirror *how, double tolerance, ql_error *err)
{
    const ql_host_tensor *x = s->tensor;
    ql_complex *image;
    bool was_single;
    size_t at = 0;
    ql_status status = make_image(s, how, &image, &was_single, err);
    double off = status == QL_OK ? ql_tensor_deviation(x->numbers, x->precision, image, elements_of(x), &at) : 0;
    free(image);
    tolerance = was_single ? QL_SINGLE_SYMMETRY_TOLERANCE : tolerance;
    if (off <= tolerance)
        return status;
    int64_t index[QL_MAX_RANK] = {0};
    ql_index_of(&x->shape, at, index);
    return ql_fail(err, QL_ERR_INPUT, "%s: the element %s is off by %.1e of the largest, and %.0e is allowed",
                   how == mirror_line ? "it is not g5-Hermitian with the job's `g5`, as `hermitian` says"
                                      : describe_adjoint(s).text,
                   ql_list_phrase(index, x->shape.rank).text, off, tolerance);
}

/* Looks a tensor up among the checked ones, and with `enters` adds it. */
typedef struct look_up {
    ql_claims *claims;
    int64_t words[1 + QL_MAX_KEYS];
    bool enters, is_found;
} look_up;

static ql_status look_up_in_arena(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    look_up *l = context;
    l->is_found = ql_intern_find(&l->claims->checked, l->words, sizeof l->words) != QL_NONE;
    if (l->enters)
        ql_intern(arena, &l->claims->checked, l->words, sizeof l->words);
    return QL_OK;
}

/* Without memory nothing is remembered, and the check is made again. */
static bool is_checked(ql_claims *claims, uint32_t entry, const ql_key_value *keys, bool enters)
{
    look_up l = {claims, {entry}, .enters = enters};
    for (int k = 0; k < claims->entries[entry].key_count; k++)
        l.words[1 + k] = keys[k].value;
    pthread_mutex_lock(&claims->lock);
    claims->arena = claims->arena ? claims->arena : ql_arena_create();
    if (claims->arena)
        ql_arena_run(claims->arena, look_up_in_arena, &l, &(ql_error){0});
    pthread_mutex_unlock(&claims->lock);
    return l.is_found;
}

static ql_status apply_adjoint(const subject *s, ql_error *err)
{
    ql_claims *claims = s->claims;
    const ql_host_tensor *x = s->tensor;
    if (entry_of(s)->kind == QL_ENTRY_RANDOM) {
        QL_TRY(shape_random_matrix(s, err));
        if (ql_tensor_asymmetry(x->numbers, x->precision, &x->shape, &entry_of(s)->symmetry).relative >
            QL_SINGLE_SYMMETRY_TOLERANCE)
            return ql_fail(err, QL_ERR_INPUT, "its `adjoint` lacks the symmetry that it declares");
    }
    if (is_checked(claims, s->entry, s->keys, false))
        return QL_OK;
    QL_TRY(compare(s, mirror_matrix, QL_SYMMETRY_TOLERANCE, err));
    ql_partner partner;
    is_checked(claims, s->entry, s->keys, true);
    if (ql_has_mutual_partner(claims->entries, s->entry, s->keys, claims->extent, &partner))
        is_checked(claims, partner.entry, partner.keys, true);
    return QL_OK;
}

ql_status ql_claims_apply(ql_claims *claims, uint32_t entry, const ql_key_value *keys, const ql_host_tensor *tensor,
                          ql_error *err)
{
    const subject s = {claims, entry, keys, tensor, 0};
    const ql_entry *declared = entry_of(&s);
    if (declared->adjoint_count)
        return apply_adjoint(&s, err);
    if (!declared->g5 || (declared->key_count == 2 && keys[0].value != keys[1].value))
        return QL_OK;
    if (declared->kind == QL_ENTRY_RANDOM)
        QL_TRY(blend(&s, mirror_line, sqrt(0.5), sqrt(0.5), err));
    return compare(&s, mirror_line, LINE_TOLERANCE, err);
}

uint64_t ql_claims_hash(const ql_entry *entry, uint64_t hash)
{
    if (entry->g5)
        return ql_hash_step(hash,
                            ql_hash_bytes(entry->g5, (size_t)entry->spins * (size_t)entry->spins * sizeof *entry->g5));
    for (size_t i = 0; i < entry->adjoint_count; i++) {
        const ql_adjoint_term *term = &entry->adjoint[i];
        hash = ql_hash_step(hash, ql_hash_bytes(&term->factor, sizeof term->factor));
        hash = ql_hash_step(hash, 4 * (uint64_t)term->entry + 2 * (uint64_t)term->transposed + term->conjugated);
    }
    for (size_t i = 0; i < entry->adjoint_step_count; i++)
        hash = ql_hash_step(hash, ql_hash_bytes(&entry->adjoint_steps[i], sizeof *entry->adjoint_steps));
    return hash;
}

bool ql_claims_keep_size(const ql_entry *entries, uint32_t entry)
{
    for (size_t i = 0; i < entries[entry].adjoint_count; i++)
        if (entries[entry].adjoint[i].entry != entry || fabs(log2(cabs(entries[entry].adjoint[i].factor))) > 1)
            return false;
    return true;
}

void ql_claims_release(ql_claims *claims)
{
    ql_arena_destroy(claims->arena);
    pthread_mutex_destroy(&claims->lock);
}

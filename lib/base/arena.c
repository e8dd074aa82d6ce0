#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Allocations above LARGE get a block of their own. AddressSanitizer sees only the ends of blocks. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { LARGE = 0 };
#else
enum { LARGE = 8192 };
#endif
enum { CHUNK = 32768, ALIGNMENT = alignof(max_align_t), BYTES_BETWEEN_LOOKS = 4 << 20, HUGE_BLOCK = 4 << 20 };

typedef struct block {
    alignas(max_align_t) struct block *next;
    struct block **link; /* The pointer that points here. */
} block;

struct ql_arena {
    block *blocks, *chunk; /* All of them, and the newest of those that small allocations share. */
    char *free;            /* The unused end of that one. */
    size_t room;
    ql_arena *root, *children, *sibling, **link;
    jmp_buf *escape; /* In the root: the innermost ql_arena_run. */
    int64_t limit;   /* In the root, with the bytes allocated since it was last looked at. */
    size_t unseen;
};

static _Noreturn void abandon(const ql_arena *arena)
{
    if (!arena->root->escape)
        abort(); /* The caller broke the contract, and there is nowhere to return to. */
    longjmp(*arena->root->escape, 1);
}

ql_arena *ql_arena_create(void)
{
    ql_arena *arena = calloc(1, sizeof *arena);
    if (arena)
        arena->root = arena;
    return arena;
}

ql_arena *ql_arena_child(ql_arena *parent)
{
    ql_arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        abandon(parent);
    *arena = (ql_arena){.root = parent->root, .sibling = parent->children, .link = &parent->children};
    if (arena->sibling)
        arena->sibling->link = &arena->sibling;
    parent->children = arena;
    return arena;
}

/* Makes the neighbours of a new or moved block point to it. */
static void *attach(block *b)
{
    *b->link = b;
    if (b->next)
        b->next->link = &b->next;
    return b + 1;
}

static void free_contents(ql_arena *arena, const block *kept)
{
    for (ql_arena *child = arena->children, *next; child; child = next) {
        next = child->sibling;
        free_contents(child, NULL);
        free(child);
    }
    for (block *b = arena->blocks, *next; b; b = next) {
        next = b->next;
        if (!kept || b != kept)
            free(b);
    }
    arena->children = NULL;
    arena->blocks = NULL;
}

/* One chunk stays, since scratch arenas are reset in hot loops. */
void ql_arena_reset(ql_arena *arena)
{
    free_contents(arena, arena->chunk);
    if (!arena->chunk)
        return;
    *arena->chunk = (block){.link = &arena->blocks};
    arena->free = attach(arena->chunk);
    arena->room = CHUNK;
}

void ql_arena_destroy(ql_arena *arena)
{
    if (!arena)
        return;
    free_contents(arena, NULL);
    if (arena->link)
        *arena->link = arena->sibling;
    if (arena->sibling)
        arena->sibling->link = arena->link;
    free(arena);
}

ql_status ql_arena_run(ql_arena *arena, ql_status (*body)(ql_arena *, void *, ql_error *), void *context, ql_error *err)
{
    ql_arena *const root = arena->root;
    jmp_buf escape, *const outer = root->escape;
    if (setjmp(escape)) {
        root->escape = outer;
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    }
    root->escape = &escape;
    ql_status status = body(arena, context, err);
    root->escape = outer;
    return status;
}

static size_t checked_bytes(const ql_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - sizeof(block))
        abandon(arena);
    return bytes;
}

void ql_arena_limit(ql_arena *arena, int64_t resident_bytes)
{
    arena->root->limit = resident_bytes;
}

/* What is resident and backed by no file, or 0 if the system does not say. */
static double private_bytes(void)
{
    char text[128] = "", *at = text;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    bool is_read = fgets(text, sizeof text, file);
    fclose(file);
    double pages[3]; /* Mapped, resident, shared. */
    for (int i = 0; i < 3; i++)
        pages[i] = is_read ? (double)strtoll(at, &at, 10) : 0;
    return (pages[1] - pages[2]) * (double)sysconf(_SC_PAGESIZE);
}

/* Much of a large block may never be touched, so only half of it counts. */
static void check_limit(ql_arena *arena, size_t bytes)
{
    ql_arena *root = arena->root;
    if (!root->limit || (root->unseen += bytes) < BYTES_BETWEEN_LOOKS)
        return;
    root->unseen = 0;
    if (private_bytes() + (double)bytes / 2 > 0.9 * (double)root->limit)
        abandon(arena);
}

/* The planner's large tables are read at random, so with small pages nearly every read misses the TLB. The advice
 * covers whole pages at both ends: a mapping that it split could no longer grow in place. */
static void ask_for_huge_pages(block *b, size_t bytes)
{
    if (bytes < HUGE_BLOCK)
        return;
    size_t before = (uintptr_t)b % (uintptr_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)b - before, before + sizeof *b + bytes, MADV_HUGEPAGE);
}

static void *new_block(ql_arena *arena, size_t bytes, bool zeroed)
{
    check_limit(arena, bytes);
    block *b = zeroed ? calloc(1, sizeof *b + bytes) : malloc(sizeof *b + bytes);
    if (!b)
        abandon(arena);
    ask_for_huge_pages(b, bytes);
    *b = (block){.next = arena->blocks, .link = &arena->blocks};
    return attach(b);
}

static void *take(ql_arena *arena, size_t bytes, bool zeroed)
{
    if (bytes > LARGE)
        return new_block(arena, bytes, zeroed);
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->free || bytes > arena->room) {
        arena->free = new_block(arena, CHUNK, false);
        arena->chunk = (block *)arena->free - 1;
        arena->room = CHUNK;
    }
    char *start = arena->free;
    arena->free += bytes;
    arena->room -= bytes;
    return zeroed ? memset(start, 0, bytes) : start;
}

void *ql_arena_alloc(ql_arena *arena, size_t count, size_t size)
{
    return take(arena, checked_bytes(arena, count, size), true);
}

void *ql_arena_copy(ql_arena *arena, const void *items, size_t count, size_t size)
{
    size_t bytes = checked_bytes(arena, count, size);
    void *copy = take(arena, bytes, false);
    return bytes ? memcpy(copy, items, bytes) : copy;
}

void *ql_arena_grow(ql_arena *arena, void *items, size_t old_count, size_t count, size_t size)
{
    size_t old_bytes = old_count * size, bytes = checked_bytes(arena, count, size);
    if (old_bytes <= LARGE) {
        void *moved = take(arena, bytes, false);
        return old_bytes ? memcpy(moved, items, old_bytes) : moved;
    }
    check_limit(arena, bytes - old_bytes);
    block *b = realloc((block *)items - 1, sizeof *b + bytes);
    if (!b)
        abandon(arena);
    ask_for_huge_pages(b, bytes);
    return attach(b);
}

char *ql_arena_printf(ql_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        abandon(arena);
    char *text = take(arena, (size_t)length + 1, false);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

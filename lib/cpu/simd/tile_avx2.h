/* The micro-kernel of tile.h in AVX2 assembly. A tile needs all 16 registers, and compilers then spill sums or load
 * rows twice. Sum (s, j) is in ymm(4 s + j), the rows are in ymm12-14, and a column's factor is in ymm15. */
#ifndef QL_CPU_SIMD_TILE_AVX2_H
#define QL_CPU_SIMD_TILE_AVX2_H

#include "cpu/simd/tile.h"

_Static_assert(QL_TILE_STRIPS == 3 && TILE_COLUMNS == 4 && QL_TURN_DEPTH == 4 && QL_PACKED_PARTS == 3,
               "the assembly is written for these");

#if QL_LANES == 4
#define REAL "d"
#else
#define REAL "s"
#endif

/* Part p prefetches strips[p] + columns[j]. */
typedef struct next_output {
    const element *strips[QL_TILE_STRIPS];
    int64_t column_bytes[TILE_COLUMNS];
} next_output;

// clang-format off
#define IN_THIRD_STRIP(code) ".if %c[strips] == 3\n" code ".endif\n"
#define EACH_SUM(code) ".irp i,0,1,2,3,4,5,6,7\n" code ".endr\n" IN_THIRD_STRIP(".irp i,8,9,10,11\n" code ".endr\n")

#define COLUMN(at, lane, first, second, third)                                                                         \
    "vbroadcasts" REAL " " #at "+" lane "(%[columns],%[k]), %%ymm15\n"                                                 \
    "vfmadd231p" REAL " %%ymm15, %%ymm12, %%ymm" #first "\n"                                                           \
    "vfmadd231p" REAL " %%ymm15, %%ymm13, %%ymm" #second "\n"                                                          \
    IN_THIRD_STRIP("vfmadd231p" REAL " %%ymm15, %%ymm14, %%ymm" #third "\n")

/* The step of the depth that lies `at` bytes past k. */
#define STEP(at)                                                                                                       \
    "vmovaps " #at "(%[row0],%[k]), %%ymm12\n"                                                                         \
    "vmovaps " #at "(%[row1],%[k]), %%ymm13\n"                                                                         \
    IN_THIRD_STRIP("vmovaps " #at "(%[row2],%[k]), %%ymm14\n")                                                         \
    COLUMN(at, "0", 0, 4, 8)                                                                                           \
    COLUMN(at, "%c[lane1]", 1, 5, 9)                                                                                   \
    COLUMN(at, "%c[lane2]", 2, 6, 10)                                                                                  \
    COLUMN(at, "%c[lane3]", 3, 7, 11)

/* A panel lies in the last cache, and the first tile of each column would wait for it. */
#define FETCH(at) "prefetcht0 1024+" #at "(%[columns],%[k])\n"

/* The pointers move to the end of the part, and k counts bytes up to 0. The shared product is added last, so that no
 * part waits for the one before it. */
#define PART(part)                                                                                                     \
    "mov 8*" #part "(%[next]), %[k]\n"                                                                                 \
    ".irp j,0,1,2,3\n"                                                                                                 \
    "mov 24+8*\\j(%[next]), %[spare]\n"                                                                                \
    "prefetcht0 (%[k],%[spare])\n"                                                                                     \
    ".endr\n"                                                                                                          \
    "mov %[bytes], %[k]\n"                                                                                             \
    "add %[k], %[row0]\n"                                                                                              \
    "add %[k], %[row1]\n"                                                                                              \
    "add %[k], %[row2]\n"                                                                                              \
    "add %[k], %[columns]\n"                                                                                           \
    "neg %[k]\n"                                                                                                       \
    EACH_SUM("vxorps %%xmm\\i, %%xmm\\i, %%xmm\\i\n")                                                                  \
    "jmp 4f\n"                                                                                                         \
    ".p2align 5\n"                                                                                                     \
    "1: mov %[pace], %[left]\n" /* A turn: ql_fetch, and four steps. */                                                \
    "test %[left], %[left]\n"                                                                                          \
    "jz 3f\n"                                                                                                          \
    "2: mov (%[line]), %[spare]\n"                                                                                     \
    "add $8, %[line]\n"                                                                                                \
    "prefetcht1 (%[spare])\n"                                                                                          \
    "dec %[left]\n"                                                                                                    \
    "jnz 2b\n"                                                                                                         \
    "3:\n"                                                                                                             \
    FETCH(0) STEP(0) STEP(32) FETCH(64) STEP(64) STEP(96)                                                              \
    "sub $-128, %[k]\n"                                                                                                \
    "4: cmp $-128, %[k]\n"                                                                                             \
    "jle 1b\n"                                                                                                         \
    "test %[k], %[k]\n"                                                                                                \
    "jz 6f\n"                                                                                                          \
    "5:\n" /* The steps that fill no turn. */                                                                          \
    STEP(0)                                                                                                            \
    "add $32, %[k]\n"                                                                                                  \
    "jnz 5b\n"                                                                                                         \
    "6:\n"                                                                                                             \
    ".if " #part "\n" EACH_SUM("vaddp" REAL " 32*\\i(%[parts]), %%ymm\\i, %%ymm\\i\n") ".endif\n"                      \
    EACH_SUM("vmovaps %%ymm\\i, 32*(12*" #part "+\\i)(%[parts])\n")

#define THREE_PARTS(strip_count)                                                                                       \
    __asm__ volatile(                                                                                                  \
        PART(0) PART(1) PART(2)                                                                                           \
        : [row0] "+&r"(row0), [row1] "+&r"(row1), [row2] "+&r"(row2), [columns] "+&r"(packed),                         \
          [line] "+&r"(fetcher.line), [k] "=&r"(k), [left] "=&r"(left), [spare] "=&r"(spare)                           \
        : [parts] "r"(parts), [next] "r"(&output), [pace] "rm"(fetcher.pace), [bytes] "rm"(bytes),                     \
          [strips] "i"(strip_count), [lane1] "i"(LANE_OF(1) * sizeof(real)), [lane2] "i"(LANE_OF(2) * sizeof(real)),   \
          [lane3] "i"(LANE_OF(3) * sizeof(real))                                                                       \
        : "memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",     \
          "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
// clang-format on

/* Strips that are not one line for each column are prefetched at once. */
INLINE next_output output_to_prefetch(const tile_place *place, const tile_place *next)
{
    const tile_place *which = next->is_regular ? next : place;
    next_output output;
    UNROLLED
    for (int s = 0; s < QL_TILE_STRIPS; s++) {
        const ql_strip *strip = &which->strips[QL_MIN(s, which->strip_count - 1)];
        output.strips[s] = (const element *)strip->out + strip->rows[0];
    }
    UNROLLED
    for (int j = 0; j < TILE_COLUMNS; j++)
        output.column_bytes[j] = which->columns[QL_MIN(j, which->column_count - 1)] * (int64_t)sizeof(element);
    for (int s = 0; !next->is_regular && s < next->strip_count; s++)
        prefetch_output(&next->strips[s], next->columns, next->column_count);
    return output;
}

INLINE void find_parts_in_assembly(tile *parts, const ql_multiply_task *task, tile_size size, const real *packed,
                                   const tile_place *place, const tile_place *next)
{
    if (size.columns < TILE_COLUMNS || size.strips < 2) {
        find_parts_in_c(parts, task, size, packed, place, next);
        return;
    }
    const next_output output = output_to_prefetch(place, next);
    const void *row0 = place->strips[0].packed, *row1 = place->strips[1].packed;
    const void *row2 = place->strips[size.strips - 1].packed;
    const int64_t bytes = task->depth * (int64_t)sizeof(vector);
    ql_fetcher fetcher = ql_ahead_take(task->ahead, task->depth / QL_TURN_DEPTH * QL_PACKED_PARTS);
    int64_t k, left, spare;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings" /* Clang counts assembly as a string. */
    if (size.strips == 3)
        THREE_PARTS(3);
    else
        THREE_PARTS(2);
#pragma GCC diagnostic pop
}

#endif

/* One of Chroma's files, .sdb or .sbt, whose checksums are right if they are 1. */
#include "io/chroma/database.h"
#include "tests/fuzz/target.h"

#include <string.h>
#include <unistd.h>

enum { MOST_VECTORS = 16 };

/* Not 0, which in the head of an .sdb file stands for no checksum. */
uint32_t constant_crc(uint32_t crc, const void *bytes, size_t size) __asm__("__wrap_libdeflate_crc32");
uint32_t constant_crc(uint32_t crc, const void *bytes, size_t size)
{
    (void)crc;
    REQUIRE(bytes || !size);
    return 1;
}

static void take_last(const ql_chroma_list *list, void *value)
{
    size_t count = list->values.strings.count;
    if (count)
        memcpy(value, list->values.strings.items[count - 1].bytes, list->values.strings.items[count - 1].size);
}

/* NULL if the tensor is refused. `filler` is what a cell keeps if the reader forgets it. */
static char *read_tensor(const ql_chroma_tensor *tensor, int filler, size_t *bytes)
{
    ql_chroma_part part = {0};
    *bytes = tensor->element_bytes;
    for (int index = tensor->rank - 1; index >= 0; *bytes *= (size_t)part.count[index--]) {
        int64_t length = tensor->rank == 4 && index < 2 ? QL_CHROMA_SPINS : tensor->vectors;
        part.count[index] = QL_MIN(length, MOST_VECTORS);
        part.start[index] = length - part.count[index];
        part.stride[index] = (int64_t)*bytes;
    }
    part.out = malloc(*bytes);
    REQUIRE(part.out);
    memset(part.out, filler, *bytes);
    ql_error err;
    if (accepted(tensor->database->container->read(tensor, &part, &err), &err))
        return part.out;
    free(part.out);
    return NULL;
}

static void read_some(const ql_chroma_database *database)
{
    ql_chroma_key key = {0};
    take_last(&database->masses, key.label.mass);
    take_last(&database->momenta, key.label.momentum);
    take_last(&database->paths, &key.label.path);
    take_last(&database->phasings[0], key.label.phasing[0]);
    take_last(&database->phasings[1], key.label.phasing[1]);
    for (ql_error err; key.time < 2; key.time++) {
        ql_chroma_tensor tensor;
        if (!accepted(ql_chroma_find(database, &key, &tensor, &err), &err) || !tensor.database)
            continue;
        size_t bytes;
        char *first = read_tensor(&tensor, 0, &bytes), *second = read_tensor(&tensor, 0xff, &bytes);
        REQUIRE(first && second ? memcmp(first, second, bytes) == 0 : first == second);
        free(first);
        free(second);
    }
}

int fuzz_one_input(const uint8_t *bytes, size_t size)
{
    memory_file file = memory_file_of(bytes, size);
    ql_chroma_database *database;
    ql_error err;
    if (accepted(ql_chroma_open(file.path, true, &database, &err), &err))
        read_some(database);
    ql_chroma_close(database);
    close(file.descriptor);
    return 0;
}

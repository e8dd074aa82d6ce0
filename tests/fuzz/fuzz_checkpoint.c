/* A checkpoint, whose checksums are right if they are 0. Whatever follows its last whole record, one that is appended
 * must be found by the next run. */
#include "io/checkpoint/checkpoint.h"
#include "tests/fuzz/target.h"

#include <unistd.h>
#include <xxhash.h>

static const ql_run_identity IDENTITY = {
    .job = 1, .variables = 2, .inputs = 3, .precision = 64, .pairs = 4, .values = 1};

/* Looks at every byte, so that a sanitizer sees a wrong length. */
XXH64_hash_t zero_hash(const void *bytes, size_t size, XXH64_hash_t seed) __asm__("__wrap_XXH64");
XXH64_hash_t zero_hash(const void *bytes, size_t size, XXH64_hash_t seed)
{
    for (size_t i = 0; i < size; i++)
        (void)((const volatile char *)bytes)[i];
    return seed;
}

/* Returns how many records were there before, or -1 if the file is refused. */
static int resume_and_append(const char *path)
{
    static const ql_complex VALUE = 1;
    ql_checkpoint *checkpoint;
    ql_error err;
    REQUIRE(ql_checkpoint_open(path, &(ql_wanted_run){IDENTITY, IDENTITY.variables}, 0, &checkpoint, &err) == QL_OK);
    int count = -1;
    if (accepted(ql_checkpoint_adopt(checkpoint, &err), &err)) {
        ql_journal journal = ql_checkpoint_journal(checkpoint);
        const ql_record *record;
        do {
            REQUIRE(journal.replay(journal.context, &record, &err) == QL_OK);
            count++;
        } while (record);
        REQUIRE(journal.append(journal.context, &(ql_record){.numbers = &VALUE, .number_count = 1}, &err) == QL_OK);
    }
    ql_checkpoint_close(checkpoint, QL_CHECKPOINT_KEEP);
    return count;
}

int fuzz_one_input(const uint8_t *bytes, size_t size)
{
    memory_file file = memory_file_of(bytes, size);
    int count = resume_and_append(file.path);
    REQUIRE(resume_and_append(file.path) == (count < 0 ? -1 : count + 1));
    close(file.descriptor);
    return 0;
}

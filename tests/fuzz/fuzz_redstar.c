/* Redstar's XML input. A job that comes of it must be one that can be read. */
#include "io/job/job.h"
#include "io/redstar/import.h"
#include "tests/fuzz/target.h"

#include <string.h>

int fuzz_one_input(const uint8_t *bytes, size_t size)
{
    ql_arena *arena = ql_arena_create();
    REQUIRE(arena);
    ql_error err;
    ql_redstar_job made;
    const ql_redstar_options options = {.input = "fuzz.xml"};
    if (accepted(ql_redstar_translate(arena, &options, (const char *)bytes, size, "", &made, &err), &err))
        REQUIRE(ql_job_parse(arena, "fuzz.yaml", made.text, strlen(made.text), NULL, &(ql_job){0}, &err) == QL_OK);
    ql_arena_destroy(arena);
    return 0;
}

/* A .npz file, whose checksums are right if they are 0. */
#include "io/formats/formats.h"
#include "tests/fuzz/target.h"

int fuzz_one_input(const uint8_t *bytes, size_t size)
{
    try_array(bytes, size, &ql_npz_format, "x");
    return 0;
}

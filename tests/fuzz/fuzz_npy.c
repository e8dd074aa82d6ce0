/* A .npy file. */
#include "io/formats/formats.h"
#include "tests/fuzz/target.h"

int fuzz_one_input(const uint8_t *bytes, size_t size)
{
    try_array(bytes, size, &ql_npy_format, NULL);
    return 0;
}

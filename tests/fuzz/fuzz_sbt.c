/* A .sbt file, whose checksums are right if they are 0. */
#include "io/formats/array.h"
#include "tests/fuzz/target.h"

#include <libdeflate.h>

uint32_t zero_crc(uint32_t crc, const void *bytes, size_t size) __asm__("__wrap_libdeflate_crc32");
uint32_t zero_crc(uint32_t crc, const void *bytes, size_t size)
{
    REQUIRE(bytes || !size);
    return crc;
}

int fuzz_one_input(const uint8_t *bytes, size_t size)
{
    try_array(bytes, size, ql_array_open_sbt);
    return 0;
}

/* Stands in for CRC-32 in the targets for files with checksums. */
#include "tests/fuzz/target.h"

uint32_t zero_crc(uint32_t crc, const void *bytes, size_t size) __asm__("__wrap_libdeflate_crc32");
uint32_t zero_crc(uint32_t crc, const void *bytes, size_t size)
{
    REQUIRE(bytes || !size);
    return crc;
}

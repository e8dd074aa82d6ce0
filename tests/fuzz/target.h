/* What the fuzz targets share. A target aborts when it finds a fault, and uses one thread. */
#ifndef QL_TESTS_FUZZ_TARGET_H
#define QL_TESTS_FUZZ_TARGET_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each target defines this, under the name that libFuzzer calls. Returns 0. */
int fuzz_one_input(const uint8_t *bytes, size_t size) __asm__("LLVMFuzzerTestOneInput");

#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
_Noreturn void broken(const char *file, int line, const char *what);

/* Whether a call succeeded. The only failure allowed is a refusal of the input, with a message. */
bool accepted(ql_status status, const ql_error *err);

/* A file that exists only in memory, and has a path until it is closed. */
typedef struct memory_file {
    int descriptor;
    char path[32];
} memory_file;

memory_file memory_file_of(const uint8_t *bytes, size_t size);

/* Opens the bytes as a stored array, and reads its corner whole and row by row. */
struct ql_format;
void try_array(const uint8_t *bytes, size_t size, const struct ql_format *format, const char *dataset);

/* Reads a job and contracts it, and with `plan` plans it too if it is small. Returns whether it could be read.
 * Random tensors stand in for those in files. */
bool try_job(const char *text, size_t size, const char *const *settings, size_t setting_count, bool plan);

#endif

/* What `ulimit -v` and `ulimit -d` leave this process. Both count memory as it is mapped, touched or not. No state. */
#ifndef QL_HOST_ADDRESS_SPACE_H
#define QL_HOST_ADDRESS_SPACE_H

#include <stdint.h>

/* The bytes that can still be mapped, or INT64_MAX. `root` is put before /proc; give "". */
int64_t ql_address_space_left(const char *root);

/* How many workers fit in a quarter of that, with their stacks and buffers. At least 1. */
int ql_address_space_workers(const char *root);

#endif

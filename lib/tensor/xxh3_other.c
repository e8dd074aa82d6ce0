#include "tensor/xxh3.h"

const ql_xxh3 *ql_xxh3_widest(void)
{
    return &ql_xxh3_portable;
}

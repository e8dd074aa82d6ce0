#include "schedule/order/effort.h"

#include <string.h>

static double score_at(const char *item)
{
    double score;
    memcpy(&score, item, sizeof score);
    return score;
}

void ql_rank(void *items, size_t count, size_t size)
{
    char *first = items;
    for (size_t i = 1; i < count; i++) {
        for (char *item = first + i * size; item > first && score_at(item - size) > score_at(item); item -= size) {
            for (char *byte = item - size; byte < item; byte++) {
                char swapped = byte[0];
                byte[0] = byte[size];
                byte[size] = swapped;
            }
        }
    }
}

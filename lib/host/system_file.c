#include "host/system_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t number_in_column(const char *text, int column)
{
    for (;; column--) {
        char *end;
        int64_t number = strtoll(text, &end, 10);
        if (end == text)
            return -1;
        if (column == 0)
            return number;
        text = end;
    }
}

int64_t ql_system_number(const char *folder, const char *name, const char *label, int column)
{
    char path[PATH_MAX];
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
    if (!file)
        return -1;
    char line[256];
    const char *text = NULL;
    while (!text && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            text = line + strlen(label);
    fclose(file);
    return text ? number_in_column(text, column) : -1;
}

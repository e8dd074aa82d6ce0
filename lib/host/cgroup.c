#include "host/cgroup.h"

#include "host/system_file.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Each function gives the limit that one group's folder sets, or INFINITY. */
typedef struct controller {
    const char *name;
    double (*version_1)(const char *folder), (*version_2)(const char *folder);
} controller;

static double limit_in(const char *folder, const char *name)
{
    int64_t limit = ql_system_number(folder, name, "", 0);
    return limit > 0 ? (double)limit : INFINITY;
}

static double memory_1(const char *folder)
{
    return limit_in(folder, "memory.limit_in_bytes");
}

static double memory_2(const char *folder)
{
    return fmin(limit_in(folder, "memory.max"), limit_in(folder, "memory.high"));
}

static double cores_1(const char *folder)
{
    int64_t period = ql_system_number(folder, "cpu.cfs_period_us", "", 0);
    return period > 0 ? limit_in(folder, "cpu.cfs_quota_us") / (double)period : INFINITY;
}

static double cores_2(const char *folder)
{
    int64_t period = ql_system_number(folder, "cpu.max", "", 1);
    return period > 0 ? limit_in(folder, "cpu.max") / (double)period : INFINITY;
}

/* A container may have only its own part of the hierarchy mounted, so the group's folder is the longest end of its path
 * that exists. */
static double least_of_ancestors(const char *mount, const char *group, double (*limit)(const char *folder))
{
    char folder[PATH_MAX];
    for (;; group = strchrnul(group + 1, '/')) {
        bool fits = snprintf(folder, sizeof folder, "%s%s", mount, group) < (int)sizeof folder;
        if (fits && access(folder, F_OK) == 0)
            break;
        if (!*group)
            return INFINITY;
    }
    double least = limit(folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        least = fmin(least, limit(folder));
    }
    return least;
}

static bool lists(char *controllers, const char *name)
{
    for (const char *listed; (listed = strsep(&controllers, ","));)
        if (strcmp(listed, name) == 0)
            return true;
    return false;
}

/* A line of /proc/self/cgroup reads ID:CONTROLLERS:GROUP, with no controllers under version 2. */
static double limit_of_membership(const char *root, char *line, const controller *c)
{
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group)
        return INFINITY;
    *group++ = '\0';
    bool is_version_1 = *controllers != '\0';
    if (is_version_1 && !lists(controllers, c->name))
        return INFINITY;
    char mount[PATH_MAX];
    snprintf(mount, sizeof mount, "%s/sys/fs/cgroup/%s", root, is_version_1 ? c->name : "");
    return least_of_ancestors(mount, group, is_version_1 ? c->version_1 : c->version_2);
}

static double least_limit(const char *root, const controller *c)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return INFINITY;
    double least = INFINITY;
    while (fgets(line, sizeof line, file))
        least = fmin(least, limit_of_membership(root, line, c));
    fclose(file);
    return least;
}

int64_t ql_cgroup_memory(const char *root)
{
    double bytes = least_limit(root, &(controller){"memory", memory_1, memory_2});
    return bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX;
}

double ql_cgroup_cores(const char *root)
{
    return least_limit(root, &(controller){"cpu", cores_1, cores_2});
}

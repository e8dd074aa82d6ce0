/* The default budget, on made-up /proc and /sys trees, and the scratch file. */
#include "base/number.h"
#include "host/address_space.h"
#include "host/budget.h"
#include "host/cgroup.h"
#include "host/scratch.h"
#include "tests/support/suite.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const int64_t MIB = 1 << 20;
static char folder[PATH_MAX / 2];

static void make_folder(void)
{
    snprintf(folder, sizeof folder, "%s/quarkloom-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    const char *names[] = {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE", "SLURM_CPUS_PER_TASK"};
    for (size_t i = 0; i < QL_COUNT(names); i++)
        unsetenv(names[i]);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
}

static void assert_limit(int ranks, int64_t mebibytes, const char *origin)
{
    write_file("proc/meminfo", "MemFree:  1 kB\nMemTotal:       8388608 kB\n");
    ql_memory_limit limit = ql_host_limit(folder, ranks);
    ck_assert_int_eq(limit.bytes, mebibytes * MIB);
    assert_mentions(limit.origin, origin);
}

START_TEST(ranks_share_the_ram_when_nothing_else_binds)
{
    write_file("proc/self/cgroup", "0::/user\n");
    write_file("sys/fs/cgroup/user/memory.max", "max\n");
    setenv("SLURM_MEM_PER_NODE", "0", 1);
    assert_limit(4, 2048, "RAM");
    ck_assert_int_lt(ql_default_budget(2048 * MIB), 2048 * MIB);
    ck_assert_int_gt(ql_default_budget(2048 * MIB), 1024 * MIB);
}
END_TEST

START_TEST(the_tightest_ancestor_of_a_cgroup_binds)
{
    write_file("proc/self/cgroup", "0::/job/step/task\n");
    write_file("sys/fs/cgroup/job/step/task/memory.max", "max\n");
    write_file("sys/fs/cgroup/job/step/memory.max", "4294967296\n");
    write_file("sys/fs/cgroup/job/memory.max", "1073741824\n");
    assert_limit(2, 512, "cgroup");
    write_file("sys/fs/cgroup/memory.high", "536870912\n");
    assert_limit(2, 256, "cgroup");
}
END_TEST

START_TEST(a_cgroup_of_version_1_binds)
{
    write_file("proc/self/cgroup", "nonsense\n5:cpuset:/other\n4:memory:/slurm/job\n0::/\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    write_file("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1048576\n");
    write_file("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "2147483648\n");
    assert_limit(1, 2048, "cgroup");
}
END_TEST

START_TEST(a_container_sees_only_the_end_of_its_groups_path)
{
    write_file("proc/self/cgroup", "4:memory:/docker/abc/inner\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n");
    assert_limit(1, 2048, "cgroup");
    write_file("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "1073741824\n");
    assert_limit(1, 1024, "cgroup");
}
END_TEST

START_TEST(the_quota_of_cores_comes_from_any_ancestor_and_either_version)
{
    write_file("proc/self/cgroup", "0::/job/step\n");
    write_file("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    ck_assert(isinf(ql_cgroup_cores(folder)));
    write_file("sys/fs/cgroup/job/cpu.max", "350000 100000\n");
    ck_assert_double_eq(ql_cgroup_cores(folder), 3.5);

    write_file("proc/self/cgroup", "5:cpuset:/other\n3:cpuacct,cpu:/job/step\n");
    write_file("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000\n");
    write_file("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000\n");
    write_file("sys/fs/cgroup/cpu/job/step/cpu.cfs_quota_us", "-1\n");
    write_file("sys/fs/cgroup/cpu/job/step/cpu.cfs_period_us", "100000\n");
    write_file("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n");
    write_file("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
    ck_assert_double_eq(ql_cgroup_cores(folder), 2);
}
END_TEST

/* The limit is huge and the made-up process has nearly filled it, so that a sanitizer's own mappings still fit. */
START_TEST(what_ulimit_leaves_binds_each_rank_undivided)
{
    const int64_t limit = (int64_t)1 << 50;
    int resource = _i ? RLIMIT_DATA : RLIMIT_AS;
    struct rlimit former;
    getrlimit(resource, &former);
    ck_assert_int_eq(setrlimit(resource, &(struct rlimit){(rlim_t)limit, former.rlim_max}), 0);
    char status[64];
    snprintf(status, sizeof status, "%s\t%lld kB\n", _i ? "VmData:" : "VmSize:", (long long)(limit - 330 * MIB) / 1024);
    write_file("proc/self/status", status);
    assert_limit(4, 320, "ulimit");
    ck_assert_int_lt(ql_address_space_workers(folder), 320 / 4 / 4);
    setrlimit(resource, &former);
}
END_TEST

START_TEST(slurm_binds_by_node_or_by_cpu)
{
    setenv("SLURM_MEM_PER_CPU", "100", 1);
    assert_limit(2, 100, "Slurm");
    setenv("SLURM_CPUS_PER_TASK", "3", 1);
    assert_limit(2, 300, "Slurm");
    setenv("SLURM_CPUS_ON_NODE", "16", 1);
    assert_limit(2, 800, "Slurm");
    unsetenv("SLURM_MEM_PER_CPU");
    setenv("SLURM_MEM_PER_NODE", "3000", 1);
    assert_limit(2, 1500, "Slurm");
}
END_TEST

START_TEST(the_scratch_file_keeps_its_bytes_and_has_no_name)
{
    ql_scratch *scratch;
    ql_error err;
    char back[6];
    assert_ok(ql_scratch_create(folder, 4096, &scratch, &err), err);
    ck_assert_int_eq(rmdir(folder), 0); /* Only an empty folder goes. */
    assert_ok(ql_scratch_write(scratch, 1000, "quark", sizeof back, &err), err);
    assert_ok(ql_scratch_read(scratch, 1000, back, sizeof back, &err), err);
    ck_assert_str_eq(back, "quark");
    ck_assert_int_eq(ql_scratch_read(scratch, 4094, back, sizeof back, &err), QL_ERR_SYSTEM);
    ql_scratch_destroy(scratch);
}
END_TEST

START_TEST(a_scratch_file_that_cannot_be_made_is_refused_at_once)
{
    ql_scratch *scratch;
    ql_error err;
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, limit.rlim_max});
    ck_assert_int_eq(ql_scratch_create(folder, 2 * MIB, &scratch, &err), QL_ERR_INPUT);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_mentions(err.message, "2.00 MiB");
    remove_folder();
    ck_assert_int_eq(ql_scratch_create(folder, 1, &scratch, &err), QL_ERR_INPUT);
    ck_assert_ptr_null(scratch);
    assert_mentions(err.message, folder);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("host");
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, ranks_share_the_ram_when_nothing_else_binds);
    tcase_add_test(tests, the_tightest_ancestor_of_a_cgroup_binds);
    tcase_add_test(tests, a_cgroup_of_version_1_binds);
    tcase_add_test(tests, a_container_sees_only_the_end_of_its_groups_path);
    tcase_add_test(tests, the_quota_of_cores_comes_from_any_ancestor_and_either_version);
    tcase_add_loop_test(tests, what_ulimit_leaves_binds_each_rank_undivided, 0, 2);
    tcase_add_test(tests, slurm_binds_by_node_or_by_cpu);
    tcase_add_test(tests, the_scratch_file_keeps_its_bytes_and_has_no_name);
    tcase_add_test(tests, a_scratch_file_that_cannot_be_made_is_refused_at_once);
    Suite *suite = suite_create("host");
    suite_add_tcase(suite, tests);
    return suite;
}

/* Cores, memory and GPUs on hwloc's made-up machines; binding on this one; and what launchers say. */
#include "base/hash.h"
#include "host/affinity.h"
#include "host/cards.h"
#include "mpi/launcher.h"
#include "tests/support/suite.h"

#include <hwloc.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux numbers the first threads of all cores before the second ones. Each socket has RAM, then HBM. */
static const char two_sockets[] = "pack:2 [numa] [numa] l3:2(size=32MiB) l2:4(size=1MiB) core:1 pu:2(indexes=2*16:1*2)";

static ql_cpu_mask mask_of(const char *list)
{
    ql_cpu_mask mask;
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(set, list);
    hwloc_bitmap_to_ulongs(set, QL_COUNT(mask.words), mask.words);
    hwloc_bitmap_free(set);
    return mask;
}

static void assert_set(hwloc_const_bitmap_t set, const char *list)
{
    char text[256];
    hwloc_bitmap_list_snprintf(text, sizeof text, set);
    ck_assert_str_eq(text, list);
}

static ql_cores cores_of(const char *variable, const char *machine)
{
    ql_cores cores;
    ql_error err;
    setenv(variable, machine, 1);
    assert_ok(ql_cores_open(&cores, &err), err);
    unsetenv(variable);
    return cores;
}

/* A made-up machine knows no binding, so this does the launcher's. */
static void bind_to(ql_cores *cores, const char *list)
{
    hwloc_bitmap_list_sscanf(cores->share, list);
    cores->workers = (int)hwloc_get_nbobjs_inside_cpuset_by_type(cores->topology, cores->share, HWLOC_OBJ_CORE);
}

#define ALL "0-31"
#define FIRST "0-7,16-23"
#define SECOND "8-15,24-31"

static const struct {
    const char *allowed[5];
    int place, workers;
    const char *share, *nodes; /* NULL if it has no cores of its own. */
} sharings[] = {
    {{ALL}, 0, 16, ALL, "0,2"},
    {{ALL, ALL}, 1, 8, SECOND, "2"},
    {{ALL, ALL, ALL, ALL}, 1, 4, "4-7,20-23", "0"},
    {{ALL, ALL, ALL}, 2, 5, "10-14,26-30", "2"},
    {{FIRST, SECOND}, 0, 8, FIRST, "0"},
    {{FIRST, SECOND, FIRST, SECOND}, 3, 4, "12-15,28-31", "2"},
    {{ALL, FIRST}, 0, 12, NULL, NULL},
    {{"0,16", "0,16"}, 1, 1, NULL, NULL},
};

START_TEST(ranks_divide_physical_cores_and_get_the_ram_beside_them)
{
    ql_cpu_mask masks[QL_COUNT(sharings->allowed)];
    int count = 0;
    for (; sharings[_i].allowed[count]; count++)
        masks[count] = mask_of(sharings[_i].allowed[count]);
    ql_cores cores = cores_of("HWLOC_SYNTHETIC", two_sockets);
    bind_to(&cores, sharings[_i].allowed[sharings[_i].place]);
    ql_error err;
    assert_ok(ql_cores_share(&cores, masks, count, sharings[_i].place, &err), err);
    ck_assert_int_eq(cores.workers, sharings[_i].workers);
    ck_assert_int_eq(cores.exclusive, sharings[_i].share != NULL);
    if (cores.exclusive) {
        hwloc_nodeset_t nodes = hwloc_bitmap_alloc();
        ck_assert(ql_numa_nodes(&cores, nodes));
        assert_set(cores.share, sharings[_i].share);
        assert_set(nodes, sharings[_i].nodes);
        hwloc_bitmap_free(nodes);
    }
    ql_cores_close(&cores);
}
END_TEST

START_TEST(processes_that_run_apart_divide_only_what_the_launcher_did_not)
{
    const struct {
        const char *allowed;
        int count, place;
        const char *share;
    } cases[] = {{ALL, 4, 3, "12-15,28-31"}, {FIRST, 2, 0, FIRST}, {FIRST, 4, 2, "4-7,20-23"}, {"1,17", 2, 1, "1,17"}};
    for (size_t i = 0; i < QL_COUNT(cases); i++) {
        ql_cores cores = cores_of("HWLOC_SYNTHETIC", two_sockets);
        bind_to(&cores, cases[i].allowed);
        ql_error err;
        assert_ok(ql_cores_share_unasked(&cores, getppid(), cases[i].count, cases[i].place, &err), err);
        assert_set(cores.share, cases[i].share);
        ql_cores_close(&cores);
    }
}
END_TEST

START_TEST(a_core_has_its_part_of_each_cache)
{
    ql_cores cores = cores_of("HWLOC_SYNTHETIC", two_sockets);
    ck_assert(cores.workers == 16 && cores.allowed_count == 32);
    ck_assert(cores.caches.second == 1 << 20 && cores.caches.third == 8 << 20);
    ql_cores_close(&cores);
}
END_TEST

/* ---- GPUs ---- */

START_TEST(a_card_is_as_far_as_the_part_of_the_machine_that_holds_both)
{
    ql_cores cores = cores_of("HWLOC_XMLFILE", TWO_SOCKETS);
    ql_visible_cards cards = {.count = 3, .address = {{.bus = 1}, {.bus = 2}, {.bus = 9}}};
    ql_error err;
    bind_to(&cores, "1");
    setenv("HWLOC_XMLFILE", TWO_SOCKETS, 1);
    assert_ok(ql_measure_distances(&cores, &cards, &err), err);
    unsetenv("HWLOC_XMLFILE");
    ck_assert(cards.distance[0] == 4 && cards.distance[1] == 2 && cards.distance[2] == 4);
    ql_cores_close(&cores);
}
END_TEST

enum { RANKS = 5, CARDS = 4 };

/* The sum of the squares of the cards' users comes first, and then that of the distances. */
static int cost_of(const ql_visible_cards *ranks, const int *chosen)
{
    int users[CARDS] = {0}, cost = 0;
    for (int rank = 0; rank < RANKS; rank++)
        if (ranks[rank].count > 0)
            cost += 1000 * (2 * users[ranks[rank].identity[chosen[rank]]]++ + 1) + ranks[rank].distance[chosen[rank]];
    return cost;
}

static int least_cost(const ql_visible_cards *ranks, int *chosen, int rank)
{
    if (rank == RANKS)
        return cost_of(ranks, chosen);
    int least = INT_MAX;
    for (chosen[rank] = 0; chosen[rank] < QL_MAX(ranks[rank].count, 1); chosen[rank]++) {
        int cost = least_cost(ranks, chosen, rank + 1);
        least = QL_MIN(least, cost);
    }
    return least;
}

START_TEST(no_choice_of_cards_is_more_even_or_nearer)
{
    for (uint64_t seed = 0, trial = 0; trial < 500; trial++) {
        ql_visible_cards ranks[RANKS] = {0};
        for (ql_visible_cards *own = ranks; own < ranks + RANKS; own++)
            for (uint64_t card = 0, first = ql_random(&seed) % CARDS; card < CARDS; card++) {
                own->identity[own->count] = (first + card) % CARDS;
                own->distance[own->count] = (int)(ql_random(&seed) % 9);
                own->count += (int)(ql_random(&seed) % 2);
            }
        int chosen[RANKS], tried[RANKS];
        ql_card_use use;
        ql_error err;
        assert_ok(ql_assign_cards(ranks, RANKS, chosen, &use, &err), err);
        ck_assert_int_eq(cost_of(ranks, chosen), least_cost(ranks, tried, 0));
    }
}
END_TEST

/* ---- Binding, on this machine ---- */

static char claims[PATH_MAX];

static void make_claims_file(void)
{
    snprintf(claims, sizeof claims, "%s/quarkloom-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    ck_assert_int_eq(close(mkstemp(claims)), 0);
}

static void remove_claims_file(void)
{
    unlink(claims);
}

static ql_cores cores_here(void)
{
    ql_cores cores;
    ql_error err;
    assert_ok(ql_cores_open(&cores, &err), err);
    return cores;
}

static void note_affinity(void *sets, unsigned worker, ql_task_domain domain)
{
    (void)domain;
    sched_getaffinity(0, sizeof(cpu_set_t), (cpu_set_t *)sets + worker);
}

START_TEST(cpu_workers_get_a_core_each_and_the_others_all)
{
    ql_cores cores = cores_here();
    ql_affinity affinity;
    ql_affinity_open(&affinity, &cores, cores.workers, claims);
    cpu_set_t all, pinned, *sets = calloc((size_t)cores.workers + 2, sizeof *sets);
    ql_task_options options = {.workers = {[QL_TASK_CPU] = (unsigned)cores.workers, [QL_TASK_IO] = 2},
                               .observer = {.worker_start = note_affinity, .data = sets}};
    ql_affinity_pin(&affinity, &options);
    ql_task_executor *executor;
    ck_assert_int_eq(ql_task_executor_create(&options, &executor, NULL), QL_TASK_OK);
    ql_task_executor_destroy(executor);

    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&pinned);
    int threads = 0;
    for (int worker = 0; worker < cores.workers; worker++) {
        CPU_OR(&pinned, &pinned, &sets[worker]);
        threads += CPU_COUNT(&sets[worker]);
    }
    ck_assert(CPU_EQUAL(&pinned, &all) && threads == CPU_COUNT(&all));
    ck_assert(CPU_EQUAL(&sets[cores.workers], &all) && CPU_EQUAL(&sets[cores.workers + 1], &all));
    free(sets);
    ql_affinity_close(&affinity);
    ql_cores_close(&cores);
}
END_TEST

START_TEST(only_a_run_that_fills_free_cores_binds)
{
    ql_cores cores = cores_here();
    ql_affinity first, second;
    for (int spare = -1; spare <= 1; spare += 2) {
        ql_affinity_open(&first, &cores, cores.workers + spare, claims);
        ck_assert_ptr_null(first.cores);
    }
    ql_affinity_open(&first, &cores, cores.workers, claims);
    ql_affinity_open(&second, &cores, cores.workers, claims);
    ck_assert(first.cores && !second.cores);
    ql_affinity_close(&first);
    ql_affinity_open(&second, &cores, cores.workers, claims);
    ck_assert_ptr_nonnull(second.cores);
    ql_affinity_close(&second);
    ql_cores_close(&cores);
}
END_TEST

START_TEST(the_caller_is_confined_to_its_share_only_for_a_while)
{
    ql_cores cores = cores_here();
    ql_error err;
    cpu_set_t before, now;
    sched_getaffinity(0, sizeof before, &before);
    assert_ok(ql_cores_share_unasked(&cores, getpid(), cores.workers, 0, &err), err);
    ql_affinity affinity;
    ql_affinity_open(&affinity, &cores, 1, claims);
    sched_getaffinity(0, sizeof now, &now);
    ck_assert(cores.workers == 1 && CPU_COUNT(&now) == hwloc_bitmap_weight(cores.share));
    ql_affinity_close(&affinity);
    sched_getaffinity(0, sizeof now, &now);
    ck_assert(CPU_EQUAL(&now, &before));
    ql_cores_close(&cores);
}
END_TEST

static hwloc_membind_policy_t policy_of_a_new_pool(const ql_affinity *affinity)
{
    enum { BYTES = 1 << 20 };
    void *pool = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ql_affinity_place(affinity, pool, BYTES);
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_MIXED;
    hwloc_nodeset_t nodes = hwloc_bitmap_alloc();
    hwloc_get_area_membind(affinity->cores->topology, pool, BYTES, nodes, &policy, HWLOC_MEMBIND_BYNODESET);
    hwloc_bitmap_free(nodes);
    munmap(pool, BYTES);
    return policy;
}

START_TEST(a_pool_is_interleaved_unless_the_user_chose_a_policy)
{
    ql_cores cores = cores_here();
    ql_affinity affinity;
    ql_affinity_open(&affinity, &cores, cores.workers, claims);
    if (hwloc_set_membind(cores.topology, cores.share, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_THREAD) == 0) {
        ck_assert_int_ne(policy_of_a_new_pool(&affinity), HWLOC_MEMBIND_INTERLEAVE);
        hwloc_set_membind(cores.topology, cores.share, HWLOC_MEMBIND_DEFAULT, HWLOC_MEMBIND_THREAD);
        ck_assert_int_eq(policy_of_a_new_pool(&affinity), HWLOC_MEMBIND_INTERLEAVE);
    } else {
        puts("skipped: this system lets no process place its memory");
    }
    ql_affinity_close(&affinity);
    ql_cores_close(&cores);
}
END_TEST

/* ---- Launchers ---- */

#define STEP "SLURM_PROCID=9 SLURM_STEP_NUM_TASKS=11 SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=4(x2),3 "

static const struct {
    const char *variables;
    int rank, size, node_rank, node_size;
} launches[] = {
    {"SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0", 0, 1, 0, 1},
    {STEP "SLURM_PTY_PORT=1", 0, 1, 0, 1},
    {STEP "SLURM_NODEID=1", 9, 11, 1, 4},
    {STEP "SLURM_NODEID=2", 9, 11, 1, 3},
    {STEP "SLURM_NODEID=2 PMI_RANK=9 PMI_SIZE=11", 9, 11, 1, 3},
    {STEP "PMI_RANK=5 PMI_SIZE=22 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2", 5, 22, 0, 2},
    {STEP "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_LOCAL_SIZE=1", 0, 1, 0, 1},
    {"MV2_COMM_WORLD_RANK=3 MV2_COMM_WORLD_SIZE=4 MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2", 3, 4, 1, 2},
    {"PALS_RANKID=6 PALS_LOCAL_RANKID=2 PALS_LOCAL_SIZE=4", 6, 0, 2, 4},
    {"ALPS_APP_PE=2", 2, 0, 0, 1},
    {"PMI_RANK=0", 0, 0, 0, 1},
    {"PMIX_RANK=7", 7, 0, 0, 1},
};

START_TEST(each_launcher_is_understood)
{
    char variables[256], *rest = variables;
    snprintf(variables, sizeof variables, "%s", launches[_i].variables);
    clearenv();
    for (char *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        setenv(name, value, 1);
    }
    ql_launch_facts facts = ql_launcher_facts();
    ck_assert_int_eq(facts.rank, launches[_i].rank);
    ck_assert_int_eq(facts.size, launches[_i].size);
    ck_assert_int_eq(facts.node_rank, launches[_i].node_rank);
    ck_assert_int_eq(facts.node_size, launches[_i].node_size);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("host");
    tcase_add_checked_fixture(tests, make_claims_file, remove_claims_file);
    tcase_add_loop_test(tests, ranks_divide_physical_cores_and_get_the_ram_beside_them, 0, QL_COUNT(sharings));
    tcase_add_test(tests, processes_that_run_apart_divide_only_what_the_launcher_did_not);
    tcase_add_test(tests, a_core_has_its_part_of_each_cache);
    tcase_add_test(tests, a_card_is_as_far_as_the_part_of_the_machine_that_holds_both);
    tcase_add_test(tests, no_choice_of_cards_is_more_even_or_nearer);
    tcase_add_test(tests, cpu_workers_get_a_core_each_and_the_others_all);
    tcase_add_test(tests, only_a_run_that_fills_free_cores_binds);
    tcase_add_test(tests, the_caller_is_confined_to_its_share_only_for_a_while);
    tcase_add_test(tests, a_pool_is_interleaved_unless_the_user_chose_a_policy);
    tcase_add_loop_test(tests, each_launcher_is_understood, 0, QL_COUNT(launches));
    Suite *suite = suite_create("host");
    suite_add_tcase(suite, tests);
    return suite;
}

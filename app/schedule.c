#include "schedule/schedule.h"
#include "app/cli/messages.h"
#include "app/commands.h"
#include "app/print/scheduler_table.h"
#include "app/session/files.h"
#include "base/clock.h"
#include "base/text.h"
#include "dag/files.h"
#include "io/overwrite/overwrite.h"
#include "schedule/partition/partition.h"

#include <errno.h>
#include <string.h>

enum { MAX_RANKS = 1 << 20, MAX_RANKS_PRINTED = 64 };

typedef enum output { ORDER, PARTS, RANK_ORDERS, REPORT, PLOT, OUTPUT_COUNT } output;

typedef struct request {
    const char *dag_path, *given_path, *outputs[OUTPUT_COUNT];
    int scheduler, eviction, ranks;
    int64_t memory;
    double seconds;
    bool compare, force;
} request;

typedef struct share {
    ql_trial trial; /* Its order names the nodes of the whole DAG. */
    double flops;
    size_t trees;
} share;

typedef struct result {
    ql_dag dag;
    ql_comparison comparison; /* The chosen order comes last. */
    const uint32_t *rank_of_root;
    share *ranks, whole; /* That is their sum, or the chosen order without --ranks. */
    size_t rank_count;
} result;

static const ql_trial *chosen(const result *r)
{
    return &r->comparison.trials[r->comparison.count - 1];
}

typedef struct reading {
    FILE *stream;
    const char *name;
    ql_dag *dag;
    ql_nodes *order; /* NULL to read the DAG itself. */
} reading;

static ql_status parse(ql_arena *arena, void *context, ql_error *err)
{
    const reading *r = context;
    if (r->order)
        return ql_dag_read_order(arena, r->stream, r->name, r->dag, r->order, err);
    return ql_dag_read(arena, r->stream, r->name, r->dag, err);
}

static ql_status read_file(ql_arena *arena, const char *path, ql_dag *dag, ql_nodes *order, ql_error *err)
{
    if (strcmp(path, "-") == 0)
        return parse(arena, &(reading){stdin, "standard input", dag, order}, err);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return ql_fail(err, QL_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    ql_status status = ql_arena_run(arena, parse, &(reading){stream, path, dag, order}, err);
    fclose(stream);
    return status;
}

static ql_status find_order(ql_arena *arena, const request *q, const ql_schedule_options *options, result *r,
                            ql_error *err)
{
    if (!q->given_path)
        return ql_compare_schedulers(arena, &r->dag, options, q->compare, &r->comparison, err);
    ql_nodes order;
    QL_TRY(read_file(arena, q->given_path, &r->dag, &order, err));
    QL_TRY(ql_check_capacity(&r->dag, options->capacity, err));
    r->comparison = (ql_comparison){.dag = &r->dag, .options = *options};
    if (q->compare)
        QL_TRY(ql_compare_schedulers(arena, &r->dag, options, true, &r->comparison, err));
    ql_trial *given = &r->comparison.trials[r->comparison.count++];
    *given = ql_measure_order(arena, &r->dag, options, order);
    given->name = "given";
    return QL_OK;
}

/* As in a run, a rank orders its own trees afresh. */
static share order_share(ql_arena *arena, const ql_dag *dag, ql_dag_part part, const ql_schedule_options *options)
{
    ql_arena *scratch = ql_arena_child(arena);
    double start = ql_seconds();
    ql_dag own;
    const uint32_t *node_of = ql_dag_restrict(scratch, dag, part.roots, &own);
    ql_trial trial = ql_measure_order(scratch, &own, options, ql_schedule(scratch, &own, options));
    uint32_t *order = QL_NEW(arena, uint32_t, trial.order.count);
    for (size_t step = 0; step < trial.order.count; step++)
        order[step] = node_of[trial.order.items[step]];
    trial.order.items = order;
    trial.seconds = ql_seconds() - start;
    ql_arena_destroy(scratch);
    return (share){trial, part.flops, part.roots.count};
}

static void add_share(share *whole, const share *more)
{
    ql_order_traffic *sum = &whole->trial.traffic;
    const ql_order_traffic *traffic = &more->trial.traffic;
    whole->flops += more->flops;
    whole->trial.order.count += more->trial.order.count;
    sum->peak_bytes = QL_MAX(sum->peak_bytes, traffic->peak_bytes);
    sum->evictions += traffic->evictions;
    sum->transfers += traffic->transfers;
    if (!ql_add(sum->bytes_moved, traffic->bytes_moved, &sum->bytes_moved))
        sum->bytes_moved = INT64_MAX;
}

static void split_over_ranks(ql_arena *arena, ql_schedule_options options, int64_t effort, result *r)
{
    ql_partition partition =
        ql_partition_order(arena, &r->dag, chosen(r)->order, (uint32_t)r->rank_count, effort / 3 + 1);
    r->rank_of_root = partition.part_of_root;
    r->ranks = QL_NEW(arena, share, r->rank_count);
    r->whole = (share){.trial.peak = chosen(r)->peak};
    options.effort = effort / 4 / (int64_t)r->rank_count + 1;
    for (size_t rank = 0; rank < r->rank_count; rank++) {
        if (partition.parts[rank].roots.count)
            r->ranks[rank] = order_share(arena, &r->dag, partition.parts[rank], &options);
        add_share(&r->whole, &r->ranks[rank]);
    }
}

static void print_ranks(const result *r)
{
    double most_flops = 0, even_flops = ql_dag_flops(&r->dag) / (double)r->rank_count;
    int64_t highest_peak = 0;
    printf("\n%-10s %11s %13s %11s %11s\n", "rank", "trees", "work", "peak", "moved");
    for (size_t rank = 0; rank < r->rank_count; rank++) {
        const share *s = &r->ranks[rank];
        most_flops = QL_MAX(most_flops, s->flops);
        highest_peak = QL_MAX(highest_peak, s->trial.peak);
        if (rank < MAX_RANKS_PRINTED)
            printf("%-10zu %11s %13s %11s %11s\n", rank, ql_count_text((int64_t)s->trees).text,
                   ql_amount_text(s->flops, "flop").text, ql_bytes_text((double)s->trial.peak).text,
                   ql_bytes_text((double)s->trial.traffic.bytes_moved).text);
    }
    if (r->rank_count > MAX_RANKS_PRINTED)
        printf("... and %zu more, which --report lists\n", r->rank_count - MAX_RANKS_PRINTED);
    printf("The busiest rank has %.3f times an even share of the flops. The highest peak is %s.\n",
           even_flops > 0 ? most_flops / even_flops : 1, ql_bytes_text((double)highest_peak).text);
}

static void print_result(const result *r)
{
    const ql_dag *dag = &r->dag;
    printf("%s contractions in %s trees over %s leaves, %s\n", ql_count_text(dag->contraction_count).text,
           ql_count_text((int64_t)dag->roots.count).text, ql_count_text(dag->node_count - dag->contraction_count).text,
           ql_amount_text(ql_dag_flops(dag), "flop").text);
    ql_print_comparison(stdout, &r->comparison);
    if (r->rank_count > 1)
        print_ranks(r);
}

/* Adds a member, and takes over both references. Gives NULL if either is NULL or memory runs out. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *share_json(const share *s)
{
    json_t *figures = with(ql_trial_json(&s->trial), "flops", ql_json_count(s->flops));
    return with(figures, "contractions", json_integer((json_int_t)s->trial.order.count));
}

static json_t *report_json(const result *r)
{
    json_t *ranks = json_array();
    for (size_t rank = 0; ranks && rank < r->rank_count; rank++) {
        if (json_array_append_new(ranks, share_json(&r->ranks[rank])) != 0) {
            json_decref(ranks);
            ranks = NULL;
        }
    }
    json_t *report = with(share_json(&r->whole), "schedulers", ql_comparison_json(&r->comparison));
    return with(report, "ranks", ranks);
}

static ql_status write_list(const char *path, output which, const result *r, ql_error *err)
{
    FILE *file;
    QL_TRY(ql_open_for_writing(path, &file, err));
    if (which == ORDER)
        ql_dag_write_order(file, &r->dag, chosen(r)->order);
    if (which == PARTS)
        ql_dag_write_parts(file, &r->dag, r->rank_of_root);
    for (size_t rank = 0; which == RANK_ORDERS && rank < r->rank_count; rank++)
        QL_FOR_NODES (node, r->ranks[rank].trial.order)
            fprintf(file, "%s %zu\n", r->dag.names[node], rank);
    return ql_close_written(file, path, QL_OK, err);
}

static ql_status write_outputs(ql_arena *arena, const char *const *paths, const result *r, ql_error *err)
{
    for (output which = ORDER; which <= RANK_ORDERS; which++)
        if (paths[which])
            QL_TRY(write_list(paths[which], which, r, err));
    if (paths[REPORT])
        QL_TRY(ql_write_json(paths[REPORT], report_json(r), err));
    return paths[PLOT] ? ql_plot_comparison(arena, paths[PLOT], &r->comparison, err) : QL_OK;
}

/* Then the table would spoil it. */
static bool writes_to_standard_output(const request *q)
{
    for (int which = 0; which < OUTPUT_COUNT; which++)
        if (ql_is_standard_output(q->outputs[which]))
            return true;
    return false;
}

static ql_status schedule(ql_arena *arena, void *context, ql_error *err)
{
    const request *q = context;
    double start = ql_seconds();
    result r = {.rank_count = (size_t)QL_MAX(q->ranks, 1)};
    QL_TRY(read_file(arena, q->dag_path, &r.dag, NULL, err));
    if (!r.dag.node_count)
        return ql_fail_at(err, (ql_place){.file = q->dag_path}, "no nodes; a line is ID SIZE COST [CHILD ...]");

    /* With several ranks the effort is shared by the whole order, the partition and the ranks' orders. */
    int64_t effort = q->seconds > 0 ? (int64_t)(q->seconds * QL_STEPS_PER_SECOND) + 1 : 0;
    int64_t shared = effort ? effort : QL_MAX_EFFORT;
    ql_schedule_options options = {q->scheduler, q->memory, q->eviction, r.rank_count > 1 ? shared / 3 + 1 : effort};
    QL_TRY(find_order(arena, q, &options, &r, err));
    share single = {*chosen(&r), ql_dag_flops(&r.dag), r.dag.roots.count};
    if (r.rank_count > 1) {
        split_over_ranks(arena, options, shared, &r);
    } else {
        r.ranks = &single;
        r.whole = single;
        r.rank_of_root = QL_NEW(arena, uint32_t, r.dag.roots.count);
    }
    r.whole.trial.seconds = ql_seconds() - start;
    QL_TRY(write_outputs(arena, q->outputs, &r, err));
    if (!writes_to_standard_output(q))
        print_result(&r);
    return QL_OK;
}

static ql_status check_request(const request *q, ql_error *err)
{
    if (q->ranks > MAX_RANKS)
        return ql_fail(err, QL_ERR_INPUT, "--ranks may be at most %d, not %d", MAX_RANKS, q->ranks);
    if (!q->ranks && (q->outputs[PARTS] || q->outputs[RANK_ORDERS]))
        return ql_fail(err, QL_ERR_INPUT, "%s needs --ranks N", q->outputs[PARTS] ? "--parts" : "--rank-orders");
    if (q->seconds < 0 || q->seconds > 1e6)
        return ql_fail(err, QL_ERR_INPUT, "--effort must be between 0 and 1e6 seconds, not %g", q->seconds);
    static const ql_file_kind kinds[OUTPUT_COUNT] = {QL_FILE_ORDER, QL_FILE_RANKS, QL_FILE_RANKS, QL_FILE_REPORT,
                                                     QL_FILE_PICTURE};
    ql_file_to_write files[OUTPUT_COUNT];
    for (int which = 0; which < OUTPUT_COUNT; which++)
        files[which] = (ql_file_to_write){q->outputs[which], kinds[which], q->force};
    const char *inputs[] = {q->dag_path, q->given_path};
    for (size_t i = 0; i < QL_COUNT(inputs); i++)
        if (inputs[i] && strcmp(inputs[i], "-") == 0)
            inputs[i] = "/dev/stdin";
    return ql_overwrite_check(files, OUTPUT_COUNT, (ql_files_read){inputs, QL_COUNT(inputs), NULL}, err);
}

ql_status ql_command_schedule(ql_command_line *line, ql_error *err)
{
    request q = {0};
    const ql_option options[] = {
        {"order", 0, "FILE", ql_option_text, &q.outputs[ORDER], "write the order, one contraction a line"},
        {"scheduler", 0, "auto|rs-gs|sibling|tree", ql_option_choice, &q.scheduler, "which makes it; auto by default"},
        {"memory", 0, "SIZE", ql_option_size, &q.memory,
         "count the traffic under this budget, which auto then lowers in place of the peak"},
        {"eviction", 0, "planned|lru", ql_option_choice, &q.eviction,
         "furthest next use, by default, or least recently used"},
        {"effort", 0, "SECONDS", ql_option_real, &q.seconds,
         "search for about this long; by default for as long as pays, up to some 10 s"},
        {"given", 0, "FILE", ql_option_text, &q.given_path, "check and measure this order in place of making one"},
        {"compare", 0, NULL, ql_option_flag, &q.compare, "show all four schedulers"},
        {"plot", 0, "FILE.svg", ql_option_text, &q.outputs[PLOT], "draw the memory in use over time"},
        {"ranks", 0, "N", ql_option_count, &q.ranks, "split the trees over this many ranks"},
        {"parts", 0, "FILE", ql_option_text, &q.outputs[PARTS], "write each root and its rank"},
        {"rank-orders", 0, "FILE", ql_option_text, &q.outputs[RANK_ORDERS],
         "write each rank's own order, as lines of a contraction and the rank"},
        {"report", 0, "FILE", ql_option_text, &q.outputs[REPORT], "write the figures as JSON"},
        ql_force_option(&q.force),
    };
    const ql_command_usage usage = {
        "DAG --order FILE",
        "Orders the contractions of a DAG file for little memory or traffic. The file has a line "
        "ID SIZE COST [CHILD ...] for each node, children first; - is standard input.",
        options,
        QL_COUNT(options),
        1,
        1};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    q.dag_path = line->words[0];
    QL_TRY(check_request(&q, err));
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = ql_arena_run(arena, schedule, &q, err);
    ql_arena_destroy(arena);
    return status;
}

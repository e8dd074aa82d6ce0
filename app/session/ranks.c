#include "app/session/ranks.h"

#include "io/store/recheck.h"
#include "mpi/node.h"

/* A node without a GPU is worth a note; a GPU that fails, a warning. */
static void explain_cpu(const ql_session *session, ql_error *no_gpu)
{
    if (ql_wrap(no_gpu, "using the CPU") != QL_ERR_INPUT)
        ql_warn(&session->warnings, (ql_place){0}, "%s", no_gpu->message);
    else if (session->hooks.note)
        session->hooks.note(session->hooks.context, no_gpu->message);
}

static ql_status start_runner(ql_session_ranks *ranks, const ql_session *session, const ql_cluster *cluster,
                              ql_card_choice *card, ql_error *err)
{
    ql_runner *runner = &ranks->runner;
    QL_TRY(ql_runner_open(runner, cluster, &ranks->options, err));
    if (session->refusal) {
        *err = *session->refusal;
        return err->status;
    }
    ql_device_request request = {ranks->options.compile.precision, runner->capacity.threads, ranks->cores.caches,
                                 &runner->affinity};
    ql_device *device;
    int64_t memory;
    QL_TRY(ql_open_device(&session->choices->device, card, &request, &device, &memory, err));
    if (card->reason.status != QL_OK && cluster->rank == 0)
        explain_cpu(session, &card->reason);
    return ql_runner_start(runner, cluster, device, memory, err);
}

ql_status ql_session_ranks_open(ql_session_ranks *ranks, const ql_session *session, ql_cluster *cluster, ql_error *err)
{
    const ql_run_choices *choices = session->choices;
    *ranks = (ql_session_ranks){.options = {.compile = ql_chosen_compile_options(&choices->job),
                                            .cores = &ranks->cores,
                                            .threads = choices->threads,
                                            .scratch = choices->scratch,
                                            .events = choices->events,
                                            .trace = choices->trace != NULL,
                                            .repeats = choices->job.each.count > 0,
                                            .purpose = session->purpose,
                                            .stop = session->stop,
                                            .warnings = session->warnings}};
    ql_card_choice card;
    QL_TRY(ql_node_share_cores(cluster, &ranks->cores, err));
    QL_TRY(ql_choose_card(&choices->device, &ranks->options, cluster, &card, err));
    ql_error own;
    own.status = start_runner(ranks, session, cluster, &card, &own);
    return ql_run_open(&ranks->run, cluster, &ranks->runner, &own, err);
}

static ql_status compute(ql_session_ranks *ranks, const ql_session *session, const ql_run_input *data, ql_store **store,
                         ql_error *err)
{
    QL_TRY(ql_store_create(data->entries, data->entry_count, data->plans->times.extent, store, err));
    ql_store_supply(*store, session->supplies);
    QL_TRY(ql_store_keep_digests(*store, ranks->options.compile.precision, err));
    bool is_all_done;
    QL_TRY(ql_run_follow(&ranks->run, ql_store_source(*store), ql_store_digests(*store), &is_all_done, err));
    return is_all_done ? ql_confirm_inputs(*store, ranks->runner.capacity.threads, err) : QL_OK;
}

void ql_session_ranks_serve(ql_session_ranks *ranks, const ql_session *session)
{
    for (const ql_run_input *data; ranks->run.cluster && ql_run_await(&ranks->run, &data);) {
        ql_error err;
        ql_store *store = NULL;
        ql_run_report(&ranks->run, data ? compute(ranks, session, data, &store, &err) : QL_OK, &err);
        ql_store_destroy(store);
    }
}

ql_status ql_session_ranks_close(ql_session_ranks *ranks, ql_status status, ql_error *err)
{
    if (ranks->run.cluster)
        status = ql_run_close(&ranks->run, status, err);
    ql_runner_close(&ranks->runner);
    ql_cores_close(&ranks->cores);
    return status;
}

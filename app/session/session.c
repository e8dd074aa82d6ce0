#include "app/session/session.h"

#include "app/session/pipeline.h"
#include "app/session/ranks.h"

static ql_status lead(const ql_session *session, ql_run *run, ql_error *err)
{
    ql_pipeline pipeline = ql_pipeline_for(session, run);
    ql_job_run job = ql_job_run_of(&pipeline);
    ql_status status = ql_job_run_close(&job, ql_pipeline_run(&job, QL_GOAL_RUN, err), err);
    ql_pipeline_close(&pipeline);
    return status;
}

ql_status ql_session_run(const ql_session *session, ql_cluster *cluster, ql_error *err)
{
    ql_session_ranks ranks;
    ql_status status = ql_session_ranks_open(&ranks, session, cluster, err);
    if (cluster->rank != 0)
        ql_session_ranks_serve(&ranks, session);
    else if (status == QL_OK)
        status = lead(session, &ranks.run, err);
    return ql_session_ranks_close(&ranks, status, err);
}

/* What a public job holds. Its arena owns all of it. Threading is as quarkloom.h says. */
#ifndef QL_APP_LIBRARY_JOB_H
#define QL_APP_LIBRARY_JOB_H

#include "app/library/call.h"
#include "formula/job.h"
#include "io/store/supplies.h"

struct quarkloom_job {
    ql_arena *arena;
    ql_job job;
    ql_entry *entries; /* The job's own, which supplies change. */
    ql_supplies supplies;
    QL_VEC(const char *) warnings; /* From reading it, with their places. */
};

#endif

/* The field `separations` of a correlator. */
#include "io/job/reader.h"

#include <inttypes.h>

ql_status ql_read_separations(ql_job_reader *r, const ql_yaml *node, const ql_scope *scope, ql_key_ranges *ranges)
{
    ql_yaml list = ql_as_list(node);
    if (!list.count)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "`separations` is empty");
    QL_EACH_ITEM (item, &list) {
        ql_text text;
        QL_TRY(ql_read_text(r, item, "`separations`", &text));
        ql_scanner scanner = ql_scan(&r->draft, &text);
        QL_TRY(ql_parse_key_ranges(&scanner, scope, ranges));
        QL_TRY(ql_expect_end(&scanner, "separations such as `1..k-1`"));
    }
    return QL_OK;
}

static ql_status append_values(ql_job_reader *r, ql_key_table *keys, const ql_key_range *range, const uint32_t *scope,
                               ql_integers *values)
{
    const uint32_t programs[] = {range->first, range->last, range->step};
    int64_t numbers[QL_COUNT(programs)];
    for (size_t i = 0; i < QL_COUNT(programs); i++) {
        QL_TRY(ql_key_run_constant(keys, &r->draft.job->vocabulary, programs[i], scope, range->place, &numbers[i],
                                   r->err));
        if (numbers[i] < -QL_MOST_SEPARATION || numbers[i] > QL_MOST_SEPARATION)
            return ql_fail_at(r->err, range->place, "a separation of %" PRId64 " is too large: the limit is 2^48",
                              numbers[i]);
    }
    return ql_append_range(&r->draft, numbers[0], numbers[1], numbers[2], range->place, values);
}

ql_status ql_give_separations(ql_job_reader *r, ql_key_table *keys, const ql_key_ranges *ranges,
                              const int64_t *family_keys, int key_count, ql_request *request)
{
    uint32_t scope[QL_MAX_SCOPE];
    ql_key_scope(keys, family_keys, key_count, scope);
    ql_integers values = {0};
    QL_EACH (const ql_key_range, range, ranges)
        if (append_values(r, keys, range, scope, &values) != QL_OK)
            return ql_wrap(r->err, "in the `separations` of `%s`", request->name);
    ql_tuples set;
    QL_TRY(ql_make_tuples(&r->draft, &values, 1, "`separations`", ranges->items->place, &set));
    size_t sources = r->draft.job->times.source_count;
    if (sources > QL_MOST_PAIRS / set.count)
        return ql_fail_at(r->err, ranges->items->place,
                          "`%s` has %zu sources x %zu separations, and the limit is %d pairs", request->name, sources,
                          set.count, QL_MOST_PAIRS);
    request->separations = set.values;
    request->separation_count = set.count;
    return QL_OK;
}

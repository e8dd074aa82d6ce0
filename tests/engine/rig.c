#include "rig.h"

#include "compile/budget_search.h"
#include "cpu/cpu.h"
#include "poison.h"
#include "tests/support/suite.h"

#include <math.h>

rig *rig_of(ql_arena *arena, const ql_plan *plan)
{
    size_t count = plan->times.source_count * plan->times.separation_count, *pairs = QL_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] = i;
    ql_error err;
    assert_ok(ql_order_pairs(plan, &(ql_compile_options){0}, pairs, count, &err), err);
    rig *r = QL_NEW(arena, rig, 1);
    r->part = (ql_part){.plan = plan, .all_roots = true, .pairs = {pairs, count}};
    r->threads = 1;
    r->store.plan = plan;
    r->store.missing_time = -1;
    return r;
}

static ql_status make_compiled(const rig *r, int64_t memory, ql_compiled **out, ql_error *err)
{
    ql_compile_options options = r->options;
    options.memory = memory;
    options.work_bytes = r->on_cpu ? NULL : poison_work_bytes;
    return ql_compile(&r->part, &options, out, err);
}

void rig_start(rig *r)
{
    ql_error err;
    assert_ok(make_compiled(r, r->options.memory, &r->compiled, &err), err);
    int queues = (int)r->threads + 2;
    if (r->on_cpu)
        assert_ok(ql_cpu_create(&(ql_cpu_options){r->options.precision, queues, .workers = (int)r->threads}, &r->device,
                                &err),
                  err);
    else
        r->device = poison_create((poison_options){r->compiled->candidate.input.plan, r->options.precision, queues,
                                                   r->options.is_gpu, r->failing_launch});
    ql_task_options workers = ql_engine_workers(r->device, r->threads);
    workers.observer = r->observer;
    ck_assert_int_eq(ql_task_executor_create(&workers, &r->executor, NULL), QL_TASK_OK);
    r->source = timed_source(&r->store);
    r->store.reads = 0;
    ql_engine_resources resources = {r->device, r->executor, &r->source, NULL, r->threads};
    assert_ok(ql_engine_create(r->compiled, &resources, &r->engine, &err), err);
}

void rig_end(rig *r)
{
    ql_engine_destroy(r->engine);
    ql_task_executor_destroy(r->executor);
    ql_device_destroy(r->device);
    ql_compiled_destroy(r->compiled);
}

int64_t rig_smallest_budget(const rig *r)
{
    ql_compiled *none;
    ql_error err;
    ck_assert_int_eq(make_compiled(r, 1, &none, &err), QL_ERR_INPUT);
    ck_assert_ptr_null(none);
    const char *words = "the smallest that will do is ", *found = strstr(err.message, words);
    ck_assert_msg(found, "%s", err.message);
    return strtoll(found + strlen(words), NULL, 10);
}

ql_figures rig_predict(const rig *r)
{
    ql_compiled *compiled;
    ql_figures figures;
    ql_error err;
    assert_ok(make_compiled(r, r->options.memory, &compiled, &err), err);
    assert_ok(ql_compiled_predict(compiled, r->part.pairs, &figures, &err), err);
    ql_compiled_destroy(compiled);
    return figures;
}

static void check_figures(const rig *r, ql_pairs pairs)
{
    ql_figures predicted, counted = ql_engine_counters(r->engine).figures;
    ql_error err;
    assert_ok(ql_compiled_predict(r->compiled, pairs, &predicted, &err), err);
    ck_assert_double_eq(counted.flops, predicted.flops);
    ck_assert_double_eq(counted.flops, r->device->ops->flops(r->device));
    ck_assert_int_eq(counted.contractions, predicted.contractions);
    ck_assert_int_eq(counted.evictions, predicted.evictions);
    ck_assert_int_eq(counted.transfers, predicted.transfers);
    ck_assert_int_eq(counted.bytes_moved, predicted.bytes_moved);
    ck_assert_int_eq(counted.peak_bytes, predicted.peak_bytes);
    if (r->options.memory)
        ck_assert_int_le(counted.peak_bytes, r->options.memory);
    if (!r->on_cpu && !r->device->identity) /* A GPU has one, and is no poison device. */
        ck_assert_int_le(poison_pool_bytes(r->device), counted.peak_bytes);
}

const ql_complex *rig_run(ql_arena *arena, rig *r, ql_pairs pairs)
{
    size_t slot_count = (size_t)r->part.plan->slot_count;
    ql_complex *slots = QL_NEW(arena, ql_complex, pairs.count * slot_count);
    ql_error err;
    for (size_t submitted = 0, done = 0; done < pairs.count; done++) {
        /* Now the engine has a unit in hand, and now it runs dry. */
        while (submitted < pairs.count && ql_engine_pending(r->engine) <= done % 3) {
            size_t unit = QL_MIN(1 + submitted % 3, pairs.count - submitted);
            assert_ok(ql_engine_submit(r->engine, (ql_pairs){pairs.items + submitted, unit}, &err), err);
            submitted += unit;
        }
        ql_finished_pair finished;
        assert_ok(ql_engine_poll(r->engine, 100, &finished, &err), err);
        ck_assert(finished.slots && finished.pair == pairs.items[done]);
        memcpy(slots + done * slot_count, finished.slots, slot_count * sizeof *slots);
    }
    check_figures(r, pairs);
    return slots;
}

void rig_verify(ql_arena *arena, const rig *r, ql_pairs pairs, const ql_complex *slots)
{
    const ql_plan *plan = r->part.plan;
    bool *is_ours = QL_NEW(arena, bool, (size_t)plan->slot_count);
    QL_FOR_NODES (root, r->part.roots)
        memset(is_ours + plan->nodes[root].slot, true, (size_t)plan->nodes[root].elements);
    double tolerance = r->options.precision == QL_SINGLE ? 1e-4 : 1e-12;
    for (size_t i = 0; i < pairs.count; i++, slots += plan->slot_count) {
        const ql_complex *expected = slots_by_plain_loops(arena, plan, pairs.items[i]);
        for (int64_t slot = 0; slot < plan->slot_count; slot++) {
            ql_complex wanted = r->part.all_roots || is_ours[slot] ? expected[slot] : 0;
            if (!(cabs(slots[slot] - wanted) <= tolerance * (1 + cabs(wanted))))
                ck_abort_msg("pair %zu, slot %d: %g is not %g", pairs.items[i], (int)slot, creal(slots[slot]),
                             creal(wanted));
        }
    }
}

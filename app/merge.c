#include "io/ensemble/merge.h"
#include "app/cli/messages.h"
#include "app/commands.h"

typedef struct request {
    ql_merge_options merge;
    ql_words varying, staging, only, shared;
} request;

static ql_status perform(ql_command_line *line, request *r, ql_error *err)
{
    ql_ensemble_options *inputs = &r->merge.inputs;
    int format = QL_MERGE_QUARKLOOM, part = QL_EXPORT_DEFAULT;
    int64_t memory = (int64_t)1 << 30;
    const ql_option options[] = {
        {"output", 'o', "FILE", ql_option_text, &r->merge.output,
         "the merged file; for pyerrors, the stem of the files FILE.NUMBER.h5; for redstar, a folder"},
        {"average-sources", 0, NULL, ql_option_flag, &inputs->average_sources, "replace the source axis by its mean"},
        {"format", 0, "quarkloom|gvar|pyerrors|redstar", ql_option_choice, &format,
         "the layout; all but the first average over the sources (quarkloom)"},
        {"part", 0, "real|imaginary", ql_option_choice, &part,
         "for gvar and pyerrors, load this part as it is (the real part, with a Hermitian matrix's phases turned)"},
        {"keep-vacuum", 0, NULL, ql_option_flag, &inputs->leaves_one_points,
         "in an export, do not subtract the vacuum's part"},
        {"only", 0, "NAME", ql_option_list, &r->only, "keep this correlator, group or shell pattern; repeatable"},
        {"vary", 0, "VARIABLE", ql_option_list, &r->varying,
         "a variable that may differ between the runs; repeatable, and the first numbers the configurations (any one)"},
        {"staging", 0, "VARIABLE", ql_option_list, &r->staging,
         "a variable that only says where the data were copied to; repeatable"},
        {"shared", 0, "TENSOR", ql_option_list, &r->shared,
         "a tensor that changes with time, but not with the configuration; repeatable"},
        {"memory", 0, "SIZE", ql_option_size, &memory, "for the values that are held at once (1GiB)"},
        {"force", 0, NULL, ql_option_flag, &r->merge.replace, "replace an existing output"},
    };
    const ql_command_usage usage = {
        "OUT.h5... -o FILE",
        "Joins the outputs of one job on many configurations, in the order given, along a new "
        "leading axis. Runs of one configuration with different sources become one.",
        options,
        QL_COUNT(options),
        1,
        SIZE_MAX};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    if (!r->merge.output)
        return ql_fail(err, QL_ERR_INPUT, "merge needs a file to write: -o FILE");
    if (part != QL_EXPORT_DEFAULT && format != QL_MERGE_GVAR && format != QL_MERGE_PYERRORS)
        return ql_fail(err, QL_ERR_INPUT, "--part is for --format gvar or pyerrors; the others keep both parts");
    if (inputs->leaves_one_points && format == QL_MERGE_QUARKLOOM)
        return ql_fail(err, QL_ERR_INPUT, "--keep-vacuum is for exports; nothing is subtracted in a merged file");
    *inputs = (ql_ensemble_options){.paths = (const char *const *)line->words,
                                    .count = line->count,
                                    .varying = r->varying.items,
                                    .varying_count = r->varying.count,
                                    .staging = r->staging.items,
                                    .staging_count = r->staging.count,
                                    .patterns = r->only.items,
                                    .pattern_count = r->only.count,
                                    .shared = r->shared.items,
                                    .shared_count = r->shared.count,
                                    .average_sources = inputs->average_sources,
                                    .leaves_one_points = inputs->leaves_one_points,
                                    .warnings = &ql_printed_warnings};
    r->merge.format = (ql_merge_format)format;
    r->merge.part = (ql_export_part)part;
    r->merge.memory = (size_t)memory;
    return ql_merge(&r->merge, err);
}

ql_status ql_command_merge(ql_command_line *line, ql_error *err)
{
    request r = {0};
    ql_status status = perform(line, &r, err);
    free((void *)r.varying.items);
    free((void *)r.only.items);
    free((void *)r.staging.items);
    free((void *)r.shared.items);
    return status;
}

#include "app/commands.h"
#include "base/text.h"
#include "io/inspect/suggest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LISTED = 200 }; /* Items, and entries, unless all are asked for. */

typedef struct inspection {
    const char *path;
    bool all;
    ql_inventory inventory;
} inspection;

/* Prints the character at `text`, a control as an escape that YAML reads too. Returns what follows it. */
static const char *print_character(const char *text)
{
    uint32_t code;
    char character[5] = "", shown[16];
    size_t bytes = ql_utf8_character(text, &code);
    memcpy(character, text, QL_MAX(bytes, 1));
    fputs(ql_printable(character, false, shown, sizeof shown), stdout);
    return text + QL_MAX(bytes, 1);
}

/* The output is YAML, so each line of what the file says becomes a comment. */
static void print_comment(const char *prefix, const char *text)
{
    while (*text) {
        fputs(prefix, stdout);
        while (*text && *text != '\n')
            text = print_character(text);
        putchar('\n');
        text += *text == '\n';
    }
}

static void print_field(const char *name, const char *text)
{
    printf("    %s: \"", name);
    while (*text) {
        if (*text == '"' || *text == '\\')
            putchar('\\');
        text = print_character(text);
    }
    printf("\"\n");
}

static size_t shown_of(const inspection *request, size_t count)
{
    return request->all ? count : QL_MIN(count, MOST_LISTED);
}

static void print_rest(const inspection *request, size_t count)
{
    if (shown_of(request, count) < count)
        printf("# ... and %zu more, which --all shows\n", count - MOST_LISTED);
}

static void print_raw_entry(const ql_inventory *inventory)
{
    bool whole = inventory->bytes % 16 == 0;
    printf("#   %" PRId64 " bytes. Only you can know their type and shape.\n\ntensors:\n  data:\n", inventory->bytes);
    print_field("file", inventory->path);
    printf("    dtype: \"%s\"\n    shape: [%" PRId64 "]\n", whole ? "<c16" : "u1", inventory->bytes / (whole ? 16 : 1));
}

static ql_status inspect(ql_arena *arena, void *context, ql_error *err)
{
    inspection *request = context;
    QL_TRY(ql_take_inventory(arena, request->path, &request->inventory, err));
    const ql_inventory inventory = request->inventory;
    print_comment("# ",
                  ql_arena_printf(arena, "%s: %s", request->path, inventory.format ? inventory.format->name : "raw"));
    if (!inventory.format) {
        print_raw_entry(&inventory);
        return QL_OK;
    }
    for (size_t i = 0; i < shown_of(request, inventory.items.count); i++) {
        const ql_item *item = &inventory.items.items[i];
        print_comment("#   ",
                      ql_arena_printf(arena, "%s%s%s", item->dataset, *item->dataset ? "  " : "", item->summary));
        print_comment("#       ", item->metadata);
    }
    print_rest(request, inventory.items.count);

    ql_suggestions entries = ql_suggest_entries(arena, &inventory);
    if (inventory.chroma) {
        print_comment("#   ", ql_describe_chroma(arena, inventory.chroma));
        printf("\n# `file` may be a list. Its paths start at the job's folder.\ntensors:\n");
    } else if (entries.count)
        printf("\n# Each key that you add selects along the next leading axis. Paths start at the job's folder.\n"
               "tensors:\n");
    for (size_t i = 0; i < shown_of(request, entries.count); i++) {
        print_comment("  # ", entries.items[i].remarks);
        printf("  %s:\n", entries.items[i].head);
        print_field("file", request->path);
        if (*entries.items[i].dataset)
            print_field("dataset", entries.items[i].dataset);
        if (entries.items[i].mass && *entries.items[i].mass)
            print_field("mass", entries.items[i].mass);
        if (entries.items[i].fields)
            print_comment("    ", entries.items[i].fields);
    }
    print_rest(request, entries.count);
    if (inventory.chroma)
        fputs(ql_suggest_chroma_elementals(arena, inventory.chroma), stdout);
    return QL_OK;
}

ql_status ql_command_inspect(ql_command_line *line, ql_error *err)
{
    inspection request = {0};
    const ql_option options[] = {{"all", 0, NULL, ql_option_flag, &request.all, "do not cut long lists short"}};
    const ql_command_usage usage = {
        "FILE",
        "Lists the arrays of an HDF5, .npy, .npz, .sbt, .sdb or raw file with their shapes, types and "
        "metadata, and prints entries for a job's `tensors` to start from. The output is YAML.",
        options,
        QL_COUNT(options),
        1,
        1};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    request.path = line->words[0];
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, inspect, &request, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_chroma_close(request.inventory.chroma);
    ql_arena_destroy(arena);
    return status;
}

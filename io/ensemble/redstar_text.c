#include "io/ensemble/redstar_text.h"

#include "io/ensemble/export.h"
#include "io/ensemble/vacuum.h"
#include "io/overwrite/overwrite.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct text_file {
    size_t correlator, element;
    const char *path, *temporary; /* The second is NULL unless it exists. */
} text_file;

typedef struct exporting {
    ql_ensemble *ensemble;
    const char *folder;
    bool replace;
    size_t memory;
    QL_VEC(text_file) files;
} exporting;

static ql_status list_files(ql_arena *arena, exporting *x, ql_error *err)
{
    const ql_contents *contents = &x->ensemble->contents;
    const ql_files_read inputs = {x->ensemble->options->paths, x->ensemble->options->count, NULL};
    QL_TRY(ql_export_check_names(arena, contents, err));
    for (size_t c = 0; c < contents->correlator_count; c++) {
        const ql_correlator *correlator = &contents->correlators[c];
        size_t count = ql_is_one_point(correlator->name) ? 0 : (size_t)ql_correlator_elements(correlator);
        for (size_t element = 0; element < count; element++) {
            const char *path =
                ql_arena_printf(arena, "%s/%s.dat", x->folder, ql_export_name(arena, correlator, element));
            if (access(path, F_OK) == 0)
                QL_TRY(ql_overwrite_check(&(ql_file_to_write){path, QL_FILE_RESULT, x->replace}, 1, inputs, err));
            QL_PUSH(arena, &x->files, (text_file){c, element, path, NULL});
        }
    }
    return QL_OK;
}

static ql_status append(const exporting *x, const text_file *file, const ql_ensemble_batch *batch, ql_error *err)
{
    const ql_contents *contents = &x->ensemble->contents;
    const ql_correlator *correlator = &contents->correlators[file->correlator];
    size_t separations = ql_contents_separations(contents, correlator),
           elements = (size_t)ql_correlator_elements(correlator);
    FILE *out = fopen(file->temporary, "ae");
    if (!out)
        return ql_fail(err, QL_ERR_INPUT, "cannot write %s: %s", file->path, strerror(errno));
    if (!batch->first)
        fprintf(out, "%zu %zu 1 0 1\n", contents->configuration_count, separations);
    for (size_t i = 0; i < batch->count * separations; i++) {
        ql_complex value = batch->values[file->correlator][i * elements + file->element];
        fprintf(out, "%zu %.17g %.17g\n", i % separations, creal(value), cimag(value));
    }
    return ql_close_written(out, file->path, QL_OK, err);
}

static ql_status take_batch(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    const exporting *x = context;
    QL_EACH (const text_file, file, &x->files)
        QL_TRY(append(x, file, batch, err));
    return QL_OK;
}

/* There may be very many, so each keeps only its temporary file's name. */
static ql_status write_files(ql_arena *arena, void *context, ql_error *err)
{
    exporting *x = context;
    ql_atomic_file staged;
    QL_TRY(list_files(arena, x, err));
    QL_TRY(ql_ensemble_subtract_vacuum(x->ensemble, err));
    QL_TRY(ql_make_folders(ql_arena_printf(arena, "%s/", x->folder), err));
    QL_EACH (text_file, file, &x->files) {
        QL_TRY(ql_atomic_file_begin(&staged, file->path, x->replace, err));
        file->temporary = ql_arena_printf(arena, "%s", staged.temporary);
    }
    QL_TRY(ql_ensemble_read(x->ensemble, x->memory, take_batch, x, err));
    QL_EACH (text_file, file, &x->files) {
        staged.path = file->path;
        snprintf(staged.temporary, sizeof staged.temporary, "%s", file->temporary);
        file->temporary = NULL;
        QL_TRY(ql_atomic_file_publish(&staged, err));
    }
    return QL_OK;
}

ql_status ql_export_redstar(ql_ensemble *ensemble, const char *folder, bool replace, size_t memory, ql_error *err)
{
    exporting x = {ensemble, folder, replace, .memory = memory};
    ql_status status = ql_arena_run(ensemble->arena, write_files, &x, err);
    QL_EACH (const text_file, file, &x.files)
        if (file->temporary)
            unlink(file->temporary);
    return status;
}

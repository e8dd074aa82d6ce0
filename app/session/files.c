#include "app/session/files.h"

#include "io/overwrite/overwrite.h"

#include <errno.h>
#include <string.h>

static ql_status dump_json(const char *path, const json_t *value, ql_error *err)
{
    FILE *file;
    QL_TRY(ql_open_for_writing(path, &file, err));
    bool written = json_dumpf(value, file, QL_JSON_STYLE) == 0 && fputc('\n', file) != EOF;
    ql_status status = written ? QL_OK : ql_fail(err, QL_ERR_INPUT, "cannot write %s: %s", path, strerror(errno));
    return ql_close_written(file, path, status, err);
}

ql_status ql_write_json(const char *path, json_t *value, ql_error *err)
{
    if (!value)
        return ql_fail(err, QL_ERR_MEMORY, "no memory for the contents of %s", path);
    ql_status status = dump_json(path, value, err);
    json_decref(value);
    return status;
}

json_t *ql_json_count(double count)
{
    return count >= 0 && count < 0x1p63 ? json_integer((json_int_t)(count + (count < 0x1p52) * 0.5)) : json_real(count);
}

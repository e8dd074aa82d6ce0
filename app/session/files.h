/* Reports as JSON files, which may be pipes. */
#ifndef QL_APP_SESSION_FILES_H
#define QL_APP_SESSION_FILES_H

#include "base/error.h"

#include <jansson.h>

enum { QL_JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

/* Takes over the reference to `value`, which may be the NULL that Jansson gives when it has no memory. */
ql_status ql_write_json(const char *path, json_t *value, ql_error *err);

/* An integer where the count fits one, else a real number. */
json_t *ql_json_count(double count);

#endif

/* Numbers in the files of /proc and /sys. No state. */
#ifndef QL_HOST_SYSTEM_FILE_H
#define QL_HOST_SYSTEM_FILE_H

#include <stdint.h>

/* The number in column `column`, from 0, of the first line of FOLDER/NAME that begins with `label`, which is no column.
 * -1 if there is no such file or line, or a word such as "max" in its place. */
int64_t ql_system_number(const char *folder, const char *name, const char *label, int column);

#endif

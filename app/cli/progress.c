#include "app/cli/progress.h"

#include "base/text.h"

#include <math.h>
#include <unistd.h>

static const double first_line_after = 1, longest_interval = 60; /* Seconds. */

void ql_progress_show(ql_progress_line *line, const ql_progress *progress)
{
    bool terminal = isatty(STDERR_FILENO);
    double interval = fmin(fmax(line->last_printed, first_line_after), longest_interval);
    if (!terminal && progress->seconds < line->last_printed + interval)
        return;
    line->last_printed = progress->seconds;
    line->drawn = terminal;
    char left[96] = "";
    if (progress->fraction > 0) {
        double seconds = progress->seconds * (1 - progress->fraction) / progress->fraction;
        snprintf(left, sizeof left, ", about %s left", ql_duration_text(seconds).text);
    }
    fprintf(stderr, "%squarkloom: %2.0f%%, %zu of %zu %s after %s%s%s", terminal ? "\r" : "",
            floor(100 * progress->fraction), progress->finished, progress->count, progress->unit,
            ql_duration_text(progress->seconds).text, left, terminal ? "\033[K" : "\n");
}

void ql_progress_clear(ql_progress_line *line)
{
    if (line->drawn)
        fputs("\r\033[K", stderr);
    line->drawn = false;
}

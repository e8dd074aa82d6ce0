#include "app/print/show_tables.h"

#include "app/cli/messages.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BAR_WIDTH = 40 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_settings(const char *title, ql_settings settings)
{
    for (size_t i = 0; i < settings.count; i++)
        printf("%s%s=%s%s", i ? ", " : title, ql_shown(settings.items[i].name).text,
               ql_shown(settings.items[i].text).text, i + 1 == settings.count ? "\n" : "");
}

void ql_print_heading(const char *path, const ql_contents *contents)
{
    const ql_times *times = &contents->times;
    printf("%s: ", ql_shown(path).text);
    if (contents->configuration_count)
        printf("%zu configuration%s, ", contents->configuration_count, plural(contents->configuration_count));
    size_t fewest = times->source_count, most = fewest;
    for (size_t c = 0; contents->source_counts && c < contents->configuration_count; c++) {
        fewest = QL_MIN(fewest, (size_t)contents->source_counts[c]);
        most = QL_MAX(most, (size_t)contents->source_counts[c]);
    }
    if (fewest < most)
        printf("%zu to ", fewest);
    printf("%zu source%s, %zu separation%s, T = %" PRId64 "\n", most, plural(most), times->separation_count,
           plural(times->separation_count), times->extent);
    print_settings("Variables: ", contents->run.variables);
}

static ql_short_text figure_text(ql_figure figure)
{
    ql_short_text text = {"not counted"};
    if (isnan(figure.value))
        return text;
    if (strstr(figure.name, "seconds"))
        return ql_duration_text(figure.value);
    if (strstr(figure.name, "bytes"))
        return ql_bytes_text(figure.value);
    if (strstr(figure.name, "flops"))
        return ql_amount_text(figure.value, "flop");
    if (figure.value == floor(figure.value) && fabs(figure.value) < 0x1p63)
        return ql_count_text((int64_t)figure.value);
    snprintf(text.text, sizeof text.text, "%.10g", figure.value);
    return text;
}

static int widest_name(ql_named_figures figures)
{
    size_t width = 0;
    for (size_t i = 0; i < figures.count; i++)
        width = QL_MAX(width, strlen(figures.items[i].name));
    return (int)width;
}

static void print_figures(const char *title, ql_named_figures figures)
{
    int width = widest_name(figures);
    for (size_t i = 0; i < figures.count; i++)
        printf("%s  %-*s %14s\n", i ? "" : title, width, ql_shown(figures.items[i].name).text,
               figure_text(figures.items[i]).text);
}

static void print_profile(ql_named_figures profile)
{
    double total = 0;
    for (size_t i = 0; i < profile.count; i++)
        total += fmax(profile.items[i].value, 0);
    if (total > 0)
        printf("\nWhere the time went, summed over threads and ranks\n");
    for (size_t i = 0; total > 0 && i < profile.count; i++) {
        double seconds = fmax(profile.items[i].value, 0);
        printf("  %-*s %10.3f s %5.1f%% ", widest_name(profile), ql_shown(profile.items[i].name).text, seconds,
               100 * seconds / total);
        for (long mark = lround(BAR_WIDTH * seconds / total); mark > 0; mark--)
            putchar('#');
        putchar('\n');
    }
}

void ql_print_run(const ql_run_record *run)
{
    if (*run->version)
        printf("Made by quarkloom %s\n", ql_shown(run->version).text);
    print_settings("Options: ", run->options);
    print_figures("\nFigures\n", run->figures);
    print_figures("\nCounters\n", run->counters);
    print_profile(run->profile);
}

static void print_number(const char *style, int width, int digits, double value)
{
    if (isnan(value))
        printf(" %*s", width, "-");
    else
        printf(*style == 'e' ? " %*.*e" : " %*.*f", width, digits, value);
}

static ql_shown_text title_of(const ql_curve *curve)
{
    char title[QL_MESSAGE_SIZE];
    snprintf(title, sizeof title, "%s%s", curve->correlator->name, curve->element);
    return ql_shown(title);
}

const char *ql_mass_name(ql_mass_kind kind)
{
    return kind == QL_MASS_LOG ? "log" : "cosh";
}

void ql_print_curve(const ql_curve *curve, const ql_curve *reference, bool with_errors)
{
    const char *mass_name = ql_mass_name(curve->mass);
    printf("\n%s%s%s\n%5s %17s", title_of(curve).text, curve->is_subtracted ? " (the vacuum is subtracted)" : "",
           curve->is_imaginary ? " (the mass is that of the imaginary part)" : "", "dt", "real");
    if (with_errors)
        printf(" %9s %17s %9s %8s mass %9s", "error", "imaginary", "error", mass_name, "error");
    else
        printf(" %17s %8s mass", "imaginary", mass_name);
    printf(reference ? "     reference\n" : "\n");
    for (size_t i = 0; i < curve->count; i++) {
        const ql_curve_point *point = &curve->points[i];
        const ql_estimate columns[] = {point->real, point->imaginary, point->mass};
        printf("%5.0f", point->separation);
        for (size_t c = 0; c < QL_COUNT(columns); c++) {
            print_number(c < 2 ? "e" : "f", c < 2 ? 17 : 13, 9, columns[c].value);
            if (with_errors)
                print_number("e", 9, 2, columns[c].error);
        }
        if (reference)
            print_number("f", 13, 9, reference->points[i].mass.value);
        putchar('\n');
    }
    if (curve->has_noise)
        printf("No mass is given where the values may be only the rounding error of terms that cancel.\n");
}

static size_t point_near(const ql_curve *curve, double separation)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < curve->count; i++) {
        double distance = fabs(curve->points[i].separation - separation);
        if (!isnan(curve->points[i].mass.value) && distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

/* The largest difference of two correlators, relative to the reference's largest value. */
static double deviation(const ql_curve *curve, const ql_curve *reference)
{
    double difference = 0, largest = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const ql_curve_point *ours = &curve->points[i], *theirs = &reference->points[i];
        double here = hypot(ours->real.value - theirs->real.value, ours->imaginary.value - theirs->imaginary.value);
        difference = isnan(here) || here > difference ? here : difference;
        largest = fmax(largest, hypot(theirs->real.value, theirs->imaginary.value));
    }
    return largest > 0 ? difference / largest : difference;
}

static double known_energy(const ql_run_record *run, const char *correlator)
{
    static const char prefix[] = "energy of ";
    for (const ql_figure *f = run->figures.items; f < run->figures.items + run->figures.count; f++)
        if (strncmp(f->name, prefix, strlen(prefix)) == 0 && strcmp(f->name + strlen(prefix), correlator) == 0)
            return f->value;
    return NAN;
}

void ql_print_summary(const ql_curves *curves, const ql_curve *references, const ql_run_record *reference_run,
                      int64_t extent)
{
    size_t width = strlen("Effective masses");
    bool with_errors = false, are_mixed = false;
    QL_EACH (const ql_curve, curve, curves) {
        size_t length = strlen(title_of(curve).text);
        width = QL_MAX(width, length);
        with_errors = with_errors || !isnan(curve->points->real.error);
        are_mixed |= curve->mass != curves->items->mass;
    }
    const char *mass_name = are_mixed || !curves->count ? "" : ql_mass_name(curves->items->mass);
    printf("\n%-*s %4s %8s mass%s%s\n", (int)width, "Effective masses", "dt", mass_name,
           with_errors ? "     error" : "", references ? "     reference  ground state  C differs by" : "");
    for (size_t c = 0; c < curves->count; c++) {
        const ql_curve *curve = &curves->items[c];
        const char *name = curve->correlator->name;
        size_t at = point_near(curve, (double)extent / 4);
        printf("%-*s %4.0f", (int)width, title_of(curve).text, curve->points[at].separation);
        print_number("f", 13, 9, curve->points[at].mass.value);
        if (with_errors)
            print_number("e", 9, 2, curve->points[at].mass.error);
        if (references) {
            bool first = c == 0 || curve[-1].correlator != curve->correlator;
            print_number("f", 13, 9, references[c].points[at].mass.value);
            print_number("f", 13, 9, first ? known_energy(reference_run, name) : NAN);
            printf(" %13.1e", deviation(curve, &references[c]));
        }
        if (are_mixed)
            printf("  %s", ql_mass_name(curve->mass));
        if (curve->has_noise && isnan(curve->points[at].mass.value))
            printf("  may be only rounding error");
        putchar('\n');
    }
}

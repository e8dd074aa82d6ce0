#include "operators/hadrons/hadron.h"

#include <stdio.h>
#include <string.h>

static const char *const LIGHT_NAMES[QL_OTHER_FLAVOURS] = {"u", "d"};

ql_quark_flavour ql_flavour_of_quark(const ql_job *job, uint32_t quark)
{
    for (ql_quark_flavour flavour = 0; flavour < QL_OTHER_FLAVOURS; flavour++)
        if (!strcmp(job->quarks[quark].name, LIGHT_NAMES[flavour]))
            return flavour;
    return QL_OTHER_FLAVOURS + (int)quark;
}

const char *ql_flavour_name(const ql_job *job, ql_quark_flavour flavour)
{
    return flavour < QL_OTHER_FLAVOURS ? LIGHT_NAMES[flavour] : job->quarks[flavour - QL_OTHER_FLAVOURS].name;
}

ql_short_label ql_half_integer_text(int doubled)
{
    ql_short_label label;
    snprintf(label.text, sizeof label.text, doubled % 2 ? "%d/2" : "%d", doubled % 2 ? doubled : doubled / 2);
    return label;
}

/* What the readers of a job's sections share. Private to this folder; one thread works on a reader. */
#ifndef QL_IO_JOB_READER_H
#define QL_IO_JOB_READER_H

#include "formula/key_syntax.h"
#include "formula/key_table.h"
#include "formula/parser.h"
#include "formula/spin.h"
#include "io/job/job.h"
#include "io/job/yaml.h"
#include "ir/quantum_numbers.h"

enum { QL_MOST_PAIRS = 1 << 24 };
#define QL_MOST_SEPARATION (INT64_C(1) << 48)

typedef enum ql_section {
    QL_SECTION_FORMAT,
    QL_SECTION_VARIABLES,
    QL_SECTION_INCLUDE,
    QL_SECTION_TIME,
    QL_SECTION_SPIN,
    QL_SECTION_SETS,
    QL_SECTION_TENSORS,
    QL_SECTION_QUARKS,
    QL_SECTION_CURRENTS,
    QL_SECTION_DEFINE,
    QL_SECTION_CORRELATORS,
    QL_SECTION_ELEMENTALS,
    QL_SECTION_HADRONS,
    QL_SECTION_CHANNELS,
    QL_SECTION_COUNT
} ql_section;

extern const char *const ql_section_names[QL_SECTION_COUNT];

typedef QL_VEC(const ql_yaml *) ql_yaml_nodes;

/* The fields of an entry of `tensors` that wait until all names are known. Either may be NULL. */
typedef struct ql_claim_fields {
    uint32_t entry;
    ql_head head;
    const ql_yaml *adjoint, *hermitian;
} ql_claim_fields;

typedef struct ql_job_reader {
    ql_draft draft;    /* Its arena owns the job. */
    ql_arena *scratch; /* Owns the YAML trees. */
    ql_error *err;
    const ql_job_options *options;
    QL_VEC(ql_named_text) files, variables;
    ql_interner variable_names;
    /* From all files: the keys of each section that lists entries, and the values of the others. */
    ql_yaml_nodes sections[QL_SECTION_COUNT];
    QL_VEC(ql_claim_fields) claims;
    ql_spin_basis basis;
    QL_VEC(ql_quantum_numbers) quantum_numbers; /* Of the last correlators, which the channels have added. */
    size_t growth;                              /* The bytes that variables have added. */
    bool is_placing_data; /* The value in hand only finds data or shifts the sources, and so changes no plan. */
} ql_job_reader;

/* files.c: the job file, or `text` in its place if that is not NULL, with all that it includes. */
ql_status ql_read_job_files(ql_job_reader *r, const char *path, const char *text, size_t size);
const char *ql_folder_of(ql_job_reader *r, const ql_yaml *node); /* Of its file: empty, or ending in a slash. */
ql_status ql_read_format(ql_job_reader *r, const ql_yaml *node);

/* values.c. Everywhere `what` names the value for an error: "`extent`". */
ql_place ql_yaml_place(const ql_job_reader *r, const ql_yaml *node);
void ql_record_wrong_kind(ql_job_reader *r, const ql_yaml *node, const char *what, const char *wanted);
#define ql_wrong_kind(r, node, what, wanted) (ql_record_wrong_kind(r, node, what, wanted), (ql_status)QL_ERR_INPUT)

/* Finds the values of a mapping's keys, or NULL; any other key is an error. A name that ends in `[` may have indices
 * after it. */
ql_status ql_read_fields(ql_job_reader *r, const ql_yaml *map, const char *what, const char *const *names, size_t count,
                         const ql_yaml **values);

/* A scalar or a list of them, as a list. */
ql_yaml ql_as_list(const ql_yaml *node);

ql_text ql_literal_text(const ql_yaml *scalar);
ql_status ql_read_choice(ql_job_reader *r, const ql_yaml *node, const char *what, const char *const names[2],
                         int *choice);
ql_status ql_read_integer(ql_job_reader *r, const ql_yaml *node, const char *what, int64_t least, int64_t *value);
ql_status ql_read_integers(ql_job_reader *r, const ql_yaml *node, const char *what, ql_integers *values); /* Appends. */
ql_status ql_read_values(ql_job_reader *r, const ql_yaml *node, const char *what, ql_tuples *values);
ql_status ql_read_formula(ql_job_reader *r, const ql_yaml *node, const ql_head *head, ql_formula *formula);

/* placeholders.c */
ql_status ql_read_text(ql_job_reader *r, const ql_yaml *node, const char *what, ql_text *text); /* With variables. */
/* As ql_entry has them. `folder` goes in front of a relative path. */
ql_status ql_read_pattern(ql_job_reader *r, const ql_yaml *node, const char *what, const ql_scope *keys,
                          const char *folder, const char **pattern);
/* The name of one member of a family, whose keys are those of `scope` after the times. */
ql_status ql_fill_name(ql_job_reader *r, const ql_text *name, const ql_scope *scope, const int64_t *keys,
                       const char **filled);

/* separations.c: a correlator's own, which are read once for a family and then worked out for each member. */
ql_status ql_read_separations(ql_job_reader *r, const ql_yaml *node, const ql_scope *scope, ql_key_ranges *ranges);
ql_status ql_give_separations(ql_job_reader *r, ql_key_table *keys, const ql_key_ranges *ranges,
                              const int64_t *family_keys, int key_count, ql_request *request);

/* chroma.c: the values of an entry's fields. All but the first two may be NULL. */
typedef struct ql_chroma_fields {
    const ql_yaml *kind, *files, *mass, *reversed, *momentum, *path, *paths, *steps, *phasing;
} ql_chroma_fields;

ql_status ql_read_chroma(ql_job_reader *r, const ql_chroma_fields *fields, const ql_head *head, ql_entry *entry);

/* The sections. */
ql_status ql_read_tensors(ql_job_reader *r);
ql_status ql_read_sets(ql_job_reader *r);
ql_status ql_declare_operators(ql_job_reader *r); /* Quarks, currents and definitions... */
ql_status ql_read_operators(ql_job_reader *r);    /* ...and, once all names are known, what they say. */
ql_status ql_read_claims(ql_job_reader *r);
ql_status ql_read_declarations(ql_job_reader *r); /* All of those, with `time` and `spin`. */
ql_status ql_read_correlators(ql_job_reader *r);

/* expansion.c: before the sections are read, and after the correlators are. */
ql_status ql_expand_channels(ql_job_reader *r);
void ql_label_channel_matrices(ql_job_reader *r, ql_request *requests, size_t count);

/* print.c: once the job is read. The reader is of no further use. */
ql_status ql_print_job(ql_job_reader *r, FILE *to);

#endif

/* What the stages of Wick contraction share. Private to lib/wick; one thread works on an expander.
 *
 *   resolve.c   fills in a formula's keys and checks its shapes, which gives a tree of parts; multiplies nothing out
 *   uses.c      says what each name stands for, once for each value of its keys
 *   currents.c  does so for a current, with its loop
 *   vertices.c  fuses a hadron's sum of bilinears into one bilinear
 *   terms.c     multiplies one operator's tree out, term by term, and sorts the terms by their form
 *   products.c  keeps the terms of rows and columns as tables, and notes which forms meet
 *   tensors.c   lists the tensors that those need
 *   hadrons.c   finds the identical hadrons of a form
 *   pairings.c  pairs the fields of two forms, up to exchanges of identical hadrons
 *   networks.c  writes each pairing as a product of tensors, and lines.c says what joins a pair
 *
 * So everything is counted before it is made. */
#ifndef QL_WICK_EXPANDER_H
#define QL_WICK_EXPANDER_H

#include "formula/job.h"
#include "formula/key_table.h"
#include "ir/diagrams.h"

enum {
    QL_MAX_TERMS = 20000000,    /* Of all operators, each by itself. */
    QL_MAX_NETWORKS = 20000000, /* Pairings that differ in more than their tensors. */
    QL_MAX_SPINS = 64,          /* Of a unit matrix. */
    QL_MAX_FIELDS = 64,         /* In one term. */
    /* An optional definition is multiplied in if that multiplies the terms of a diagram by no more than this. */
    QL_OPENING_GROWTH = 400,
    QL_OPENING_GROWTH_OF_SIDE = 20, /* Its root, for a row or a column. */
    QL_MAX_OPENED_PAIRINGS = 2000000
};

/* Counts of terms come in two: with the optional definitions kept, and with them multiplied in. */
enum { QL_CLOSED, QL_OPENED };

/* A node of a formula whose keys have their values. */
typedef struct ql_wick_node {
    enum __attribute__((packed)) {
        QL_PART_NUMBER,
        QL_PART_SIGN,
        QL_PART_USE,
        QL_PART_SUM,
        QL_PART_PRODUCT,
        QL_PART_CONJ,
        QL_PART_ADJ
    } kind;
    bool is_negated;
    uint32_t count;    /* Of its children or subscripts. */
    uint32_t terms[2]; /* They saturate. */
    union {
        ql_complex number;
        uint32_t key; /* Sign. */
        struct {
            struct ql_wick_use *use;
            const ql_subscript *subscripts;
        };
        struct {
            const struct ql_wick_node *children;
            const uint32_t (*starts)[2]; /* Sum: the number of each child's first term. */
        };
    };
} ql_wick_node;

/* What holds for all terms of a part. */
typedef struct ql_traits {
    double terms[2];
    double weight;                   /* The elements of each term's largest factor that is no constant, added up. */
    double factors, fields, indices; /* The most in one term. */
    int64_t least_spins, most_spins; /* Of its fields; 0 if none is known. */
    uint64_t times;                  /* Of its fields: a bit for each key, and the last for all later ones. */
    uint32_t level;                  /* The highest of its defined tensors. */
    ql_dependence dependence;
    bool has_data; /* It is not made of constants only. */
} ql_traits;

/* A whole formula. */
typedef struct ql_body {
    ql_wick_node root;
    uint32_t open_count, summed_count;
    uint32_t shape; /* Of the open indices. */
    bool is_adjoint;
} ql_body;

typedef enum ql_use_kind {
    QL_USE_STORED,
    QL_USE_CONSTANT,
    QL_USE_KEPT,     /* A definition that becomes a tensor. */
    QL_USE_INLINED,  /* One that is multiplied into its uses. */
    QL_USE_OPTIONAL, /* One that is multiplied in where that makes few terms, and kept elsewhere. */
    QL_USE_FIELD,
    QL_USE_CURRENT,  /* Its connected part. A current with a loop is inlined, as that part minus the loop. */
    QL_USE_OPEN_LOOP /* The loop of a current that gives none. */
} ql_use_kind;

/* A name with values for its keys. */
typedef struct ql_wick_use {
    ql_use_kind kind;
    uint32_t number; /* Among the expander's uses. */
    const ql_symbol *symbol;
    const uint32_t *keys;
    uint32_t shape;   /* QL_NONE if the source has not told it. Lengths that follow from such a shape are 0. */
    uint32_t slot;    /* Tensors with the same number here can share a slot. QL_NONE for one that must be fixed. */
    uint32_t tensor;  /* Among the diagrams', once one of them needs it. */
    ql_traits traits; /* As a factor. */
    const ql_complex *values;
    const ql_body *body;
    struct ql_wick_use *fused; /* Once ql_fuse_bilinears has been asked. */
} ql_wick_use;

/* Identical hadrons, each as the set of its fields. */
typedef struct ql_hadron_group {
    int count;
    const uint64_t *fields;
} ql_hadron_group;

typedef struct ql_hadrons {
    size_t group_count;
    const ql_hadron_group *groups;
    const ql_identical_hadrons *identical; /* The same groups, by their slots. */
} ql_hadrons;

/* A term, but for its coefficient and the tensors in its slots. Its indices are numbered as a network's. */
typedef struct ql_wick_form {
    uint32_t open_count, index_count, slot_count, factor_count, field_count, sign_count;
    const struct ql_field *fields;
    const int64_t *signs;      /* Keys. */
    const int64_t *factors;    /* Packed: see ql_read_factor. */
    const ql_hadrons *hadrons; /* Once ql_hadrons_of has been asked. */
} ql_wick_form;

typedef struct ql_form_factor {
    uint32_t number; /* Of a use, or of a kind of slot. */
    bool is_slot, conjugated;
    int rank;
    const ql_joint *joints;
} ql_form_factor;

/* A current is two of these: its antiquark, and right after it its quark. */
typedef struct ql_field {
    int64_t quark, is_bar;
    int64_t time;    /* A key, unless it is a current's. */
    int64_t current; /* A use, or -1. */
    ql_joint spin, vector;
} ql_field;

typedef struct ql_monomial {
    ql_complex coefficient;
    uint32_t form, slot_count;
    ql_wick_use *const *slots;
} ql_monomial;

typedef QL_VEC(ql_monomial) ql_monomials;
typedef QL_VEC(ql_factor) ql_factors;

/* The product of two forms, of which the second may be the empty one. */
typedef struct ql_open_contraction {
    uint32_t forms[2];
    double pairings; /* For one pair of terms, with no symmetry used. 0 if the fields cannot all pair. */
    size_t expected_networks;
    bool opens_lines;
    const char *name; /* Of the first entry that has it. */
    ql_place place;
    QL_VEC(ql_network) networks;
} ql_open_contraction;

typedef struct ql_flavour {
    bool is_probed;
    uint32_t shape;      /* Of a field: [S, N]. */
    double alternatives; /* The terms of its forward line, when opened. */
} ql_flavour;

/* What outlives an attempt. There is a second attempt if a shape turns up only after it was needed, or if multiplying
 * optional definitions in has made too many diagrams. A stage asks for it by returning QL_STOPPED. */
typedef struct ql_wick_findings {
    struct ql_entry_shape {
        bool is_known, was_missed;
        ql_shape shape;
    } * entries;
    int64_t (*field_lengths)[2]; /* [S, N] of each quark, or 0. */
    bool keeps_optional;
} ql_wick_findings;

typedef struct ql_expander {
    const ql_job *job;
    const ql_source *source;
    ql_error *err;
    ql_wick_findings *findings;
    bool seeks_open_loops; /* See ql_wick_open_loops. */
    ql_arena *result, *scratch;
    const char *name; /* The entry being worked on, for errors. */
    ql_place place;
    bool has_late_shape, has_open_loop;
    double closed_terms, opened_terms, parts, networks, form_products;
    double pairings;                                  /* With every term multiplied out, and no symmetry used. */
    double terms_to_write, terms_written, form_bytes; /* A matrix writes its rows' and columns' terms once. */

    ql_key_table keys;
    uint32_t t, t0, dt;
    ql_interner shapes;

    ql_interner use_keys, constant_values, slot_kinds;
    QL_VEC(ql_wick_use *) uses, uses_by_value;
    ql_flavour *flavours;
    ql_wick_use *g4; /* Once an adjoint needs it. */
    QL_VEC(struct ql_length) lengths;
    ql_ids length_places;

    struct ql_term_builder *builder;
    ql_interner form_words;
    QL_VEC(ql_wick_form) forms;
    uint32_t empty_form;

    ql_interner vertex_keys;
    QL_VEC(struct ql_fused_vertex *) vertices; /* For each key, a list of those with different weights. */

    ql_arena *body_terms, *form_counts; /* Work space of products.c. */
    QL_VEC(ql_operator_table) operators;
    QL_VEC(ql_operator_product) products;
    ql_numbering form_pairs;
    QL_VEC(ql_open_contraction) contractions;

    ql_interner line_keys, sign_keys;
    QL_VEC(ql_monomials) lines;
    ql_ids sign_tensors;
    QL_VEC(ql_tensor) tensors;
    QL_VEC(ql_target) targets;
    QL_VEC(ql_wick_use *) definitions; /* Those that are tensors, in the order of their need. */
} ql_expander;

/* uses.c */
uint32_t ql_shape_number(ql_expander *x, int rank, const int64_t *lengths);
const ql_shape *ql_shape_at(const ql_expander *x, uint32_t shape);
const char *ql_shape_text(ql_expander *x, uint32_t shape);
bool ql_shape_fits(const ql_shape *shape); /* Whether its bytes can be counted. */
ql_status ql_ask_shape(ql_expander *x, uint32_t entry, const uint32_t *keys, ql_pair pair);
/* The one use for `tag` and the keys; a new one is blank. The tags below the job's symbol_count are its symbols',
 * then come the currents', and the highest are those of uses that no formula names. */
ql_wick_use *ql_find_use(ql_expander *x, const ql_symbol *symbol, uint32_t tag, const uint32_t *keys, bool *is_new);
void ql_choose_slot(ql_expander *x, ql_wick_use *use, ql_symmetry symmetry);
/* Decides whether a definition is kept or multiplied in. `traits` are those of its body. */
ql_status ql_define(ql_expander *x, ql_wick_use *use, const ql_body *body, const ql_traits *traits);
ql_wick_use *ql_unit_matrix(ql_expander *x, int64_t length);
/* A use that no formula names, and that is called like `named` in messages. */
ql_wick_use *ql_new_use(ql_expander *x, const ql_wick_use *named);
ql_status ql_use_of(ql_expander *x, uint32_t symbol, const uint32_t *keys, ql_place place, ql_wick_use **out);
ql_status ql_spin_matrix(ql_expander *x, uint32_t symbol, int64_t spins, const char *purpose, ql_place place,
                         ql_wick_use **out);

/* currents.c */
ql_status ql_make_current(ql_expander *x, ql_wick_use *use);

/* vertices.c: replaces a hadron that is a sum of bilinears by one with a bilinear for each pair of flavours. */
ql_status ql_fuse_bilinears(ql_expander *x, ql_wick_use **hadron);

/* resolve.c */
ql_status ql_resolve(ql_expander *x, const ql_formula *formula, const uint32_t *keys, int key_count, ql_body *body,
                     ql_traits *traits);
ql_status ql_resolve_adjoint(ql_expander *x, ql_place place, ql_traits *traits);
ql_status ql_combine_traits(const ql_expander *x, ql_traits *whole, const ql_traits *part, bool is_sum);
ql_wick_node ql_use_part(ql_wick_use *use, const ql_subscript *subscripts, int count);
ql_wick_node ql_number_part(ql_complex number);
ql_wick_node ql_parent_part(ql_expander *x, int kind, const ql_wick_node *children, size_t count);
int ql_boundary_sign(const ql_expander *x, uint32_t key); /* 0 if it changes from pair to pair. */
ql_status ql_too_large(const ql_expander *x, const char *what, int64_t limit);
/* Fails if so many parts, terms and bytes of forms would not fit in the host's memory. */
ql_status ql_check_host_memory(const ql_expander *x, double parts, double terms, double form_bytes);

/* lengths.c: a stack that holds the lengths of each part's indices until its parent merges them. */
ql_status ql_push_lengths(ql_expander *x, const ql_expr *expr, const ql_wick_use *use);
ql_status ql_merge_lengths(ql_expander *x, size_t base, bool is_sum);
ql_status ql_pop_open_shape(ql_expander *x, size_t base, const ql_formula *formula, uint32_t *shape);

/* terms.c */
typedef struct ql_term_walk {
    const ql_body *body;
    double growth; /* What opening may multiply each outermost term by. */
    uint32_t child, term;
} ql_term_walk;

void ql_terms_init(ql_expander *x);
/* Appends the walk's next terms, until there are `most` or it ends. */
ql_status ql_take_terms(ql_expander *x, ql_term_walk *walk, size_t most, ql_arena *arena, ql_monomials *terms);
ql_status ql_list_terms(ql_expander *x, const ql_body *body, double growth, ql_arena *arena, ql_monomials *terms);

/* Reads the packed factor at *word, and moves on to the next. */
ql_form_factor ql_read_factor(const int64_t **word);

/* Where a form's indices and slots go in a network. */
typedef struct ql_placing {
    const ql_joint *open;
    ql_joint first_summed;
    uint32_t first_slot;
    ql_wick_use *const *slots; /* If not NULL, the tensors to fix in its slots. */
} ql_placing;

ql_joint ql_place_joint(const ql_wick_form *form, const ql_placing *placing, ql_joint joint);
void ql_place_factors(ql_expander *x, const ql_wick_form *form, const ql_placing *placing, ql_factors *factors);

/* tensors.c */
uint32_t ql_need_tensor(ql_expander *x, ql_wick_use *use);
uint32_t ql_need_sign(ql_expander *x, const uint32_t *keys, size_t count);
uint32_t ql_add_target(ql_expander *x, uint32_t shape, uint32_t tensor, int64_t offset, uint32_t level);

/* products.c */
typedef struct ql_operator_list {
    const ql_monomials *items;
    size_t count;
} ql_operator_list;

ql_status ql_check_growth(ql_expander *x);
ql_status ql_check_coefficient(const ql_expander *x, ql_complex coefficient);
/* Adds each row times each column to a target, row-major from `first_target` on. For each in which some fields can all
 * pair, it sets has_diagrams[row][column]. */
ql_status ql_multiply_operators(ql_expander *x, ql_operator_list rows, ql_operator_list columns, uint32_t first_target,
                                bool *has_diagrams);
ql_status ql_add_body(ql_expander *x, const ql_body *body, uint32_t target, bool *has_diagrams);
/* Gives the diagrams their forms, operators, products and contractions. The targets must have their last levels. */
void ql_hand_over_products(ql_expander *x, ql_diagrams *diagrams);

/* hadrons.c */
const ql_hadrons *ql_hadrons_of(ql_expander *x, uint32_t form);

/* pairings.c */
typedef struct ql_pairing_walk {
    ql_expander *x;
    ql_field fields[QL_MAX_FIELDS]; /* The left form's, and then the right one's. */
    int field_count;
    int partners[QL_MAX_FIELDS]; /* Each quark's antiquark, in the pairing that is being visited. */
    /* `weight` is the pairing's sign times the number of those that it stands for. */
    ql_status (*visit)(void *context, double weight);
    void *context;
} ql_pairing_walk;

ql_status ql_count_pairings(ql_expander *x, ql_open_contraction *contraction);
ql_status ql_visit_pairings(ql_pairing_walk *walk, const uint32_t forms[2]);

/* lines.c */
ql_status ql_probe_flavour(ql_expander *x, uint32_t quark);
/* The terms of <field antifield> without its boundary signs, through `current` unless that is NULL. Their open
 * indices are the two spins and then the two vectors. */
ql_status ql_line_terms(ql_expander *x, const ql_field *field, const ql_field *antifield, const ql_wick_use *current,
                        bool is_opened, ql_monomials *terms);

/* sample.c: the outputs of ql_wick_sample. */
ql_status ql_add_sample(ql_expander *x, uint32_t symbol, int64_t *value_count);

/* networks.c */
ql_status ql_make_networks(ql_expander *x, size_t first_contraction);

#endif

/* Fills the operators' tensors into templates, and files the diagrams. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_FILL_H
#define QL_PLAN_FAMILIES_FILL_H

#include "plan/families/families.h"

/* Adds the products of one level, but not those of a defined tensor whose values are known. Call it once. */
ql_status ql_families_fill(ql_families *families, const ql_operator_product *products, size_t count, ql_error *err);

#endif

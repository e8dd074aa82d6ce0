/* Works out the small defined tensors that are made of constants only, such as a product of gamma matrices, so that
 * their zeros can remove work. Threading is the catalog's. */
#ifndef QL_PLAN_CONSTANTS_KNOWN_H
#define QL_PLAN_CONSTANTS_KNOWN_H

#include "plan/algebra/catalog.h"

/* Gives values to the atoms of those among the targets of one level, all of whose products these are. */
void ql_fold_known_targets(ql_catalog *catalog, const ql_operator_product *products, size_t count);

#endif

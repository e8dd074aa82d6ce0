/* The ways in which a channel can contradict itself. Call these under ql_arena_run. */
#ifndef QL_OPERATORS_CHANNELS_CHECKS_H
#define QL_OPERATORS_CHANNELS_CHECKS_H

#include "operators/algebra/chain.h"
#include "operators/channels/channel.h"
#include "operators/hadrons/catalog.h"

/* All products have one flavour, which goes to `out`, and G is defined if it is asked for. */
ql_status ql_check_channel_flavour(const ql_hadron_catalog *catalog, const ql_channel *channel,
                                   ql_channel_operators *out, ql_error *err);

/* Some frame has each irrep that is named. `littles` has one group for each frame. */
ql_status ql_check_irrep_names(ql_arena *arena, const ql_channel *channel, const ql_little_group *const *littles,
                               ql_error *err);

/* Some product has the channel's isospin. */
ql_status ql_check_isospin_reached(const ql_hadron_catalog *catalog, const ql_channel *channel, ql_error *err);

/* The isospins of a product's hadrons. */
ql_spin_chain ql_product_isospins(const ql_hadron_catalog *catalog, const ql_hadron_product *product);

#endif

/* From a channel to its operators. Call it under ql_arena_run; the arena owns the result. */
#ifndef QL_OPERATORS_CHANNELS_BUILD_H
#define QL_OPERATORS_CHANNELS_BUILD_H

#include "operators/channels/channel.h"
#include "operators/channels/states.h"

/* Lists each frame and chosen irrep that has an operator. Fails if none has, if the channel contradicts itself, or if
 * it is too large. `*terms` counts those of all operators of the job so far, which have a limit. */
ql_status ql_build_channel(ql_arena *arena, ql_state_space *space, const ql_channel *channel, size_t *terms,
                           ql_channel_operators *out, ql_error *err);

#endif

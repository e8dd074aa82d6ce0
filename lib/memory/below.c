/* Gives spilled tensors their offsets in the host tier and the scratch file. Transfers run in the program's order, so a
 * place is free again right after the last transfer of its tensor. */
#include "memory/passes.h"
#include "memory/space.h"

typedef struct lodging {
    ql_tier tier;
    uint32_t block;
    uint32_t last_transfer;
} lodging;

static void lodge(ql_space *const *spaces, const int64_t *capacities, ql_tier lowest, int64_t bytes, lodging *place)
{
    for (ql_tier tier = QL_TIER_HOST; tier <= lowest; tier++) {
        uint32_t hole = ql_space_find(spaces[tier], bytes);
        if (hole == QL_NONE)
            hole = ql_space_grow(spaces[tier], bytes, capacities[tier]);
        if (hole != QL_NONE) {
            ql_space_take(spaces[tier], hole, bytes, 0);
            place->tier = tier;
            place->block = hole;
            return;
        }
    }
}

static bool needs_place(const ql_action *action)
{
    return action->kind != QL_ACTION_STEP && action->offset == QL_NOWHERE;
}

void ql_place_below(ql_arena *arena, ql_program *program, int64_t host_capacity)
{
    ql_arena *work = ql_arena_child(arena);
    ql_space *spaces[QL_TIER_COUNT] = {
        [QL_TIER_HOST] = ql_space_create(work), [QL_TIER_SCRATCH] = ql_space_create(work)};
    const int64_t capacities[QL_TIER_COUNT] = {[QL_TIER_HOST] = host_capacity, [QL_TIER_SCRATCH] = INT64_MAX};
    lodging *places = QL_NEW(work, lodging, program->tensor_count);
    for (uint32_t i = 0; i < program->action_count; i++)
        if (needs_place(&program->actions[i]))
            places[program->actions[i].tensor].last_transfer = i;

    for (uint32_t i = 0; i < program->action_count; i++) {
        ql_action *action = &program->actions[i];
        if (!needs_place(action))
            continue;
        lodging *place = &places[action->tensor];
        bool is_read = action->kind == QL_ACTION_READ;
        if (place->tier == QL_TIER_NONE && i < place->last_transfer)
            lodge(spaces, capacities, is_read ? QL_TIER_HOST : QL_TIER_SCRATCH,
                  ql_aligned(program->tensors[action->tensor].bytes), place);
        else if (place->tier != QL_TIER_NONE && is_read)
            action->kind = QL_ACTION_LOAD;
        if (place->tier == QL_TIER_NONE)
            continue;
        action->tier = place->tier;
        action->offset = spaces[place->tier]->blocks.items[place->block].address;
        if (i == place->last_transfer)
            ql_space_give_back(spaces[place->tier], place->block);
    }
    program->bytes[QL_TIER_HOST] = spaces[QL_TIER_HOST]->end;
    program->bytes[QL_TIER_SCRATCH] = spaces[QL_TIER_SCRATCH]->end;
    ql_arena_destroy(work);
}

#include "gpu/recipe/group.h"

int64_t ql_gpu_length(const ql_gpu_axes *axes)
{
    int64_t length = 1;
    for (int i = 0; i < axes->count; i++)
        length *= axes->axis[i].length;
    return length;
}

void ql_gpu_append_axis(ql_gpu_axes *axes, ql_gpu_axis axis)
{
    if (axis.length > 1)
        axes->axis[axes->count++] = axis;
}

static int64_t slowness(const ql_gpu_axis *axis, int operand)
{
    return axis->stride[operand] ? axis->stride[operand] : INT64_MAX;
}

void ql_gpu_sort_axes(ql_gpu_axes *axes, int operand)
{
    for (int i = 1; i < axes->count; i++) {
        ql_gpu_axis axis = axes->axis[i];
        int at = i;
        for (; at > 0 && slowness(&axes->axis[at - 1], operand) > slowness(&axis, operand); at--)
            axes->axis[at] = axes->axis[at - 1];
        axes->axis[at] = axis;
    }
}

static bool continues(const ql_gpu_axis *fast, const ql_gpu_axis *slow)
{
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++)
        if (slow->stride[operand] != fast->stride[operand] * fast->length)
            return false;
    return true;
}

static bool merge_two(ql_gpu_axes *axes)
{
    for (int fast = 0; fast < axes->count; fast++)
        for (int slow = 0; slow < axes->count; slow++)
            if (fast != slow && continues(&axes->axis[fast], &axes->axis[slow])) {
                axes->axis[fast].length *= axes->axis[slow].length;
                axes->axis[slow] = axes->axis[--axes->count];
                return true;
            }
    return false;
}

void ql_gpu_merge_axes(ql_gpu_axes *axes)
{
    while (merge_two(axes))
        continue;
}

static int fastest_axis(const ql_gpu_axes *axes, int operand)
{
    for (int i = 0; i < axes->count; i++)
        if (axes->axis[i].stride[operand] == 1)
            return i;
    return -1;
}

void ql_gpu_interleave_axes(ql_gpu_axes *axes)
{
    enum { STEPS = 4 }; /* 64 bytes, which the card's memory reads at once. */
    const int fastest[] = {fastest_axis(axes, QL_GPU_A), fastest_axis(axes, QL_GPU_B)};
    if (fastest[0] < 0 || fastest[1] < 0 || fastest[0] == fastest[1] || axes->count + 2 > QL_MAX_LOOPS ||
        axes->axis[fastest[0]].length % STEPS != 0 || axes->axis[fastest[1]].length % STEPS != 0)
        return;
    ql_gpu_axes mixed = {0};
    for (int side = 0; side < 2; side++) {
        ql_gpu_axis *axis = &axes->axis[fastest[side]];
        mixed.axis[mixed.count] = *axis;
        mixed.axis[mixed.count++].length = STEPS;
        axis->length /= STEPS;
        for (int operand = 0; operand < QL_GPU_OPERANDS; operand++)
            axis->stride[operand] *= STEPS;
    }
    for (int i = 0; i < axes->count; i++)
        ql_gpu_append_axis(&mixed, axes->axis[i]);
    *axes = mixed;
}

int64_t ql_gpu_lay_out(ql_gpu_axes *axes, int operand, int64_t stride)
{
    for (int i = 0; i < axes->count; i++) {
        axes->axis[i].stride[operand] = stride;
        stride *= axes->axis[i].length;
    }
    return stride;
}

int64_t ql_gpu_offset_at(const ql_gpu_axes *axes, int operand, int64_t index)
{
    int64_t offset = 0;
    for (int i = 0; i < axes->count; index /= axes->axis[i++].length)
        offset += index % axes->axis[i].length * axes->axis[i].stride[operand];
    return offset;
}

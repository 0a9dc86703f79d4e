/* The tables of the kernel that shrinks in float. */
#pragma once

#include "cuda/workspace.h"

/* False unless that kernel takes the pass. Fills in all but the images' data and the tables. */
bool describe_shrink(const Queue *queue, const Pass *pass, Shrink *job);
bool stage_shrink_tables(GpuWorkspace *workspace, const Pass *pass, Shrink *job);

/* A pass's weights as the operands of the tensor kernels. */
#pragma once

#include "cuda/workspace.h"

/* Each describes a pass, without images or weights; false if the tensor kernels do not take it. */
bool describe_tensor_separable(const Pass *pass, TensorSeparable *job);
bool describe_tensor_dense(const Queue *queue, const Pass *pass, TensorDense *job);

/* Each lays the weights out among the workspace's tables, and points the job at them. */
bool stage_separable_fragments(GpuWorkspace *workspace, const Pass *pass, TensorSeparable *job);
bool stage_dense_fragments(GpuWorkspace *workspace, const Pass *pass, TensorDense *job);

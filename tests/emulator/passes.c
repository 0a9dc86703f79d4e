/* Only the codecs' kernels are emulated. The reference does the passes. */
#include "cuda/passes.h"

#include "cpu/reference.h"

cudaError_t kernel_architecture(int *architecture)
{
    *architecture = 75;
    return cudaSuccess;
}

size_t pass_scratch_bytes(const GpuWorkspace *workspace, const Pass *pass, bool among_many)
{
    return 0;
}

bool passes_share_launch(const Pass *a, const Pass *b)
{
    return false;
}

bool launch_passes(GpuWorkspace *workspace, const BoundPass *bound, size_t count, bool among_many)
{
    return reference_pass(bound->pass, &bound->in, &bound->out, &workspace->error) ||
           workspace_out_of_memory(workspace);
}

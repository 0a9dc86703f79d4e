#include "cuda/chain.h"

#include <stdlib.h>

#include "cuda/trace.h"

static bool goes_y_first(const Pass *pass)
{
    return pass->kind == PASS_RESAMPLE && pass->resample.y_first;
}

static bool make_identity(Chain *chain, size_t length)
{
    chain->identity = calloc(2 * length, sizeof *chain->identity);
    for (size_t i = 0; chain->identity && i < length; i++) {
        chain->identity[i] = (int32_t)i;
        chain->identity[length + i] = 1 << RESAMPLE_SHIFT;
    }
    return chain->identity;
}

static bool make_links(Chain *chain, const Plan *plan)
{
    size_t longest = 0;
    for (size_t i = 0; i < plan->pass_count; i++) {
        const Pass *pass = &plan->passes[i];
        if (goes_y_first(pass))
            longest = size_max(longest, size_max(pass->in.width, pass->out.height));
    }
    chain->links = calloc(2 * plan->pass_count + 1, sizeof *chain->links);
    if (!chain->links || (longest && !make_identity(chain, longest)))
        return false;
    for (size_t i = 0; i < plan->pass_count; i++) {
        Link *link = &chain->links[chain->link_count++];
        *link = (Link){plan->passes[i], i};
        if (!goes_y_first(&link->pass))
            continue;
        link->pass.resample.y_first = false;
        Link *second = &chain->links[chain->link_count++];
        *second = *link;
        link->pass.out.width = link->pass.in.width;
        second->pass.in = link->pass.out;
        link->pass.resample.x = second->pass.resample.y =
            (ResampleAxis){.taps = 1, .first = chain->identity, .fixed = chain->identity + longest};
    }
    return true;
}

bool chain_open(GpuWorkspace *workspace, Chain *chain, Task *task, Target *target, bool among_many)
{
    *chain = (Chain){.task = task, .target = target};
    if (!make_links(chain, target->plan))
        return workspace_out_of_memory(workspace);
    for (size_t i = 0; i < chain->link_count; i++) {
        const Pass *pass = &chain->links[i].pass;
        if (i + 1 < chain->link_count)
            chain->stop_bytes = size_max(chain->stop_bytes, device_image_bytes(&pass->out));
        chain->scratch_bytes =
            size_max(chain->scratch_bytes, pass_scratch_bytes(workspace, pass, among_many));
    }
    return true;
}

void chain_close(Chain *chain)
{
    free(chain->links);
    free(chain->identity);
    assembly_free(&chain->assembly);
}

static size_t work_bytes(const Chain *chain)
{
    return chain->scratch_bytes + (chain->link_count > 2 ? 2 : 1) * chain->stop_bytes;
}

size_t chain_bytes(const Chain *chain)
{
    return chain->link_count ? work_bytes(chain) + device_image_bytes(&chain->target->plan->out)
                             : 0;
}

void place_chains(GpuWorkspace *workspace, Chain *chains, size_t count)
{
    for (size_t i = 0; i < count; i++)
        chains[i].work = take_device_bytes(workspace, work_bytes(&chains[i]));
    for (size_t i = 0; i < count; i++)
        chains[i].result = chains[i].link_count
                               ? take_device_image(workspace, &chains[i].target->plan->out)
                               : chains[i].source;
}

/* The image that link `index` reads. */
static Image stop_of(const Chain *chain, size_t index)
{
    if (index == 0 || index == chain->link_count)
        return index == 0 ? chain->source : chain->result;
    uint8_t *data = chain->work + chain->scratch_bytes + (index - 1) % 2 * chain->stop_bytes;
    return device_image_at(data, &chain->links[index].pass.in);
}

/* The chains' links of one index, from which each launch takes those that are alike. */
typedef struct Round {
    size_t index;
    Chain **waiting;
    size_t waiting_count;
    Chain **taken;
    BoundPass *bound;
    bool among_many;
} Round;

static size_t take_alike(Round *round)
{
    size_t taken = 0;
    size_t left = 0;
    for (size_t i = 0; i < round->waiting_count; i++) {
        Chain *chain = round->waiting[i];
        const Pass *pass = &chain->links[round->index].pass;
        if (taken > 0 && !(round->among_many && taken < MOST_JOBS &&
                           passes_share_launch(round->bound->pass, pass))) {
            round->waiting[left++] = chain;
            continue;
        }
        round->taken[taken] = chain;
        round->bound[taken++] = (BoundPass){pass, stop_of(chain, round->index),
                                            stop_of(chain, round->index + 1), chain->work};
    }
    round->waiting_count = left;
    return taken;
}

static bool launch_alike(GpuWorkspace *workspace, Round *round)
{
    size_t count = take_alike(round);
    double ms = 0;
    trace_begin(round->bound->pass->name);
    bool launched = launch_passes(workspace, round->bound, count, round->among_many) &&
                    collect_launch_times(workspace, &ms);
    trace_end();
    for (size_t i = 0; i < count; i++) {
        const Chain *chain = round->taken[i];
        chain->target->ms[STAGE_FILTER] += ms / (double)count;
        if (chain->target->pass_ms)
            chain->target->pass_ms[chain->links[round->index].plan_index] += ms / (double)count;
    }
    return launched;
}

bool run_chains(GpuWorkspace *workspace, Chain *chains, size_t count, bool among_many)
{
    Round round = {
        .waiting = calloc(count + 1, sizeof(Chain *)),
        .taken = calloc(count + 1, sizeof(Chain *)),
        .bound = calloc(count + 1, sizeof(BoundPass)),
        .among_many = among_many,
    };
    bool sound = round.waiting && round.taken && round.bound;
    if (!sound)
        workspace_out_of_memory(workspace);
    for (; sound; round.index++) {
        for (size_t i = 0; i < count; i++)
            if (round.index < chains[i].link_count)
                round.waiting[round.waiting_count++] = &chains[i];
        if (round.waiting_count == 0)
            break;
        while (sound && round.waiting_count > 0)
            sound = launch_alike(workspace, &round);
    }
    free(round.waiting);
    free(round.taken);
    free(round.bound);
    return sound;
}

/* A plan's memory. */
#include "plan/builder.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct Table {
    struct Table *next;
    max_align_t data[];
} Table;

typedef struct OwnedPlan {
    Plan plan;
    PlanOrigin origin;
    Table *tables;
} OwnedPlan;

Plan *plan_allocate(const PlanOrigin *origin, const Shape *in, Error *error)
{
    static atomic_uint_fast64_t last_id;
    OwnedPlan *owned = calloc(1, sizeof *owned);
    if (!owned) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    owned->plan = (Plan){.id = atomic_fetch_add(&last_id, 1) + 1, .in = *in, .out = *in};
    owned->plan.framing.scale_x = owned->plan.framing.scale_y = 1;
    owned->origin = *origin;
    return &owned->plan;
}

const PlanOrigin *plan_origin(const Plan *plan)
{
    return &((const OwnedPlan *)plan)->origin;
}

void plan_free(Plan *plan)
{
    OwnedPlan *owned = (OwnedPlan *)plan;
    if (!owned)
        return;
    while (owned->tables) {
        Table *next = owned->tables->next;
        free(owned->tables);
        owned->tables = next;
    }
    free(plan->passes);
    free(owned);
}

void *builder_table(Builder *builder, size_t rows, size_t row_bytes)
{
    size_t bytes = 0;
    Table *table = NULL;
    if (size_multiply(rows, row_bytes, &bytes) && size_add(bytes, sizeof *table, &bytes))
        table = calloc(1, bytes);
    if (!table) {
        (void)FAIL_MEMORY(builder->error);
        return NULL;
    }
    OwnedPlan *owned = (OwnedPlan *)builder->plan;
    table->next = owned->tables;
    owned->tables = table;
    return table->data;
}

Pass *builder_append(Builder *builder, PassKind kind, const char *name, const Shape *out)
{
    Plan *plan = builder->plan;
    Pass *passes = realloc(plan->passes, (plan->pass_count + 1) * sizeof *passes);
    if (!passes) {
        (void)FAIL_MEMORY(builder->error);
        return NULL;
    }
    plan->passes = passes;
    Pass *pass = &passes[plan->pass_count++];
    memset(pass, 0, sizeof *pass);
    pass->kind = kind;
    pass->name = name;
    pass->in = builder->shape;
    pass->out = *out;
    builder->shape = pass->out;
    return pass;
}

AlphaRule builder_smoothing_rule(const Builder *builder)
{
    bool weighted =
        channels_have_alpha(builder->shape.channels) && builder->recipe->compat != COMPAT_OPENCV;
    return weighted ? ALPHA_WEIGHTED : ALPHA_PLAIN;
}

Pass *builder_last(const Builder *builder, PassKind kind)
{
    const Plan *plan = builder->plan;
    Pass *last = plan->pass_count ? &plan->passes[plan->pass_count - 1] : NULL;
    return last && last->kind == kind ? last : NULL;
}

double builder_unit(const Builder *builder)
{
    return (double)builder->white / sample_white(builder->request->stored.type);
}

#include "batch/product.h"

#include <errno.h>
#include <stdlib.h>

#include "core/clock.h"

static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    Product *product = (Product *)sink;
    if (!product->writer && !(product->writer = writer_open(&product->write, error)))
        return false;
    RowSink *encoder = writer_rows(product->writer);
    return encoder->write(encoder, rows, stride, count, error);
}

static bool write_piece(Target *output, const CodedPiece *piece, Error *error)
{
    const Product *product = (const Product *)output->sink;
    return write_coded(&product->write, piece, error);
}

void product_begin(Product *product)
{
    product->sink.write = write_rows;
    product->is_settled = false;
    product->output_at_fault = false;
    path_truncate(&product->name, 0);
}

void product_settle(Product *product, ResultStatus status)
{
    product->is_settled = true;
    product->status = status;
}

void product_fail(Product *product, const Error *error, bool output_at_fault)
{
    product_settle(product, RESULT_FAILED);
    product->error = *error;
    product->output_at_fault = output_at_fault;
}

static bool check_claim(const Product *product, const Claim *claim, Error *error)
{
    if (product->name.too_long)
        return FAIL_ERRNO(error, "cannot name its output", ENAMETOOLONG);
    switch (claim->verdict) {
    case VERDICT_UNNAMED:
        return FAIL(error, "changed during the run");
    case VERDICT_TAKEN:
        return FAIL(error, "%s is already the output of %s", product->name.text, claim->rival);
    case VERDICT_IS_INPUT:
        return FAIL(error, "its output %s is an input of this run (--in-place replaces inputs)",
                    product->name.text);
    default:
        return true;
    }
}

static bool check_place(const Claim *claim, Error *error)
{
    return claim->error == 0 || FAIL_ERRNO(error, "cannot write", claim->error);
}

void product_obey(Product *product, const BatchSettings *settings, const Claim *claim)
{
    Destination destination = settings->destination;
    product->rules = (OutRules){
        .kind = claim->kind,
        .is_link = claim->is_link,
        .makes_folders =
            destination == DESTINATION_DIRECTORY || destination == DESTINATION_TEMPLATE,
        .keeps_existing = settings->no_clobber,
        .syncs = destination == DESTINATION_IN_PLACE,
    };
    Error error;
    if (!check_claim(product, claim, &error))
        product_fail(product, &error, false);
    else if (!check_place(claim, &error))
        product_fail(product, &error, true);
    else if (claim->verdict == VERDICT_SKIP)
        product_settle(product, RESULT_SKIPPED);
    else if (settings->dry_run)
        product_settle(product, RESULT_PLANNED);
}

bool product_attach(Product *product, const BatchSettings *settings, Target *output, Error *error)
{
    const Plan *plan = cached_plan(product->plan);
    if (settings->timed && !(product->pass_ms = calloc(plan->pass_count + 1, sizeof(double))))
        return FAIL_MEMORY(error);
    outfile_begin(&product->file, product->name.text, &product->rules);
    product->write.bytes = &product->file.sink;
    product->output = output;
    *output = (Target){.plan = plan, .sink = &product->sink, .pass_ms = product->pass_ms};
    return true;
}

void product_offer_coding(Product *product)
{
    Target *output = product->output;
    writer_coding(&product->write, CODED_JPEG, &output->coding);
    output->write_coded = write_piece;
}

void product_detach(Product *product)
{
    if (product->writer)
        writer_close(product->writer);
    outfile_close(&product->file);
    free(product->pass_ms);
    product->writer = NULL;
    product->pass_ms = NULL;
    product->output = NULL;
}

void product_commit(Product *product)
{
    double start = clock_ms();
    Error error;
    Commit commit = outfile_commit(&product->file, &error);
    product->output->ms[STAGE_ENCODE] += clock_ms() - start;
    if (commit == COMMIT_FAILED)
        product_fail(product, &error, true);
    else
        product_settle(product, commit == COMMIT_DONE ? RESULT_OK : RESULT_SKIPPED);
}

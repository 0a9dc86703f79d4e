#include "batch/batch.h"

#include "files/contents.h"
#include "files/find.h"

static void inspect(Input *input, const ReadSettings *settings, InputVisitor *visit, void *context)
{
    Contents contents = CONTENTS_CLOSED;
    Reader *reader = NULL;
    Error error;
    input_examine(input);
    if (contents_open(&contents, input, settings, CODED_NONE, 0, &error))
        reader = reader_open(&contents.file, settings, &error);
    visit(context, input->path, reader, reader ? NULL : error.text);
    if (reader)
        reader_close(reader);
    contents_close(&contents);
    buffer_free(&contents.memory);
    input_forget_piped(input);
}

bool batch_inspect(const BatchSettings *settings, InputVisitor *visit, void *context, Error *error)
{
    Inputs inputs;
    bool found = inputs_find(&inputs, &settings->inputs, NULL, error);
    for (size_t i = 0; found && i < inputs.count; i++)
        if (!inputs.all[i].foreign)
            inspect(&inputs.all[i], &settings->read, visit, context);
    inputs_free(&inputs);
    return found;
}

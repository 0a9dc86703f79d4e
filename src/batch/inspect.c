#include "batch/batch.h"

#include "codec/frames/frames.h"
#include "files/inputs/contents.h"
#include "files/inputs/find.h"

typedef struct Inspection {
    const BatchSettings *settings;
    InputVisitor *visit;
    void *context;
    const char *name;
} Inspection;

static bool inspect_image(const Inspection *self, const FileBytes *file, Error *error)
{
    Reader *reader = reader_open(file, &self->settings->read, error);
    if (reader)
        self->visit(self->context, self->name, reader, NULL);
    reader_close(reader);
    return reader != NULL;
}

static bool inspect_pages(const Inspection *self, FileBytes file, Error *error)
{
    const PageChoice *pages = &self->settings->pages;
    FrameReader *frames = frames_open(&file, &self->settings->read, error);
    size_t total = frames ? frames_list(frames)->count : 0;
    bool ok = frames && pages_check(pages, total, error);
    Frame frame;
    file.frame = &frame;
    for (size_t page = 0; ok && (page = pages_next(pages, page, total)) != 0;) {
        frames_find(frames, page, &frame);
        ok = inspect_image(self, &file, error);
    }
    frames_close(frames);
    return ok;
}

static void inspect(Input *input, const BatchSettings *settings, InputVisitor *visit, void *context)
{
    Inspection self = {settings, visit, context, input->path};
    Contents contents = CONTENTS_CLOSED;
    Error error;
    input_examine(input);
    if (!contents_open(&contents, input, &settings->read, CODED_NONE, 0, &error) ||
        !(settings->pages.count > 0 ? inspect_pages(&self, contents.file, &error)
                                    : inspect_image(&self, &contents.file, &error)))
        visit(context, input->path, NULL, error.text);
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
            inspect(&inputs.all[i], settings, visit, context);
    inputs_free(&inputs);
    return found;
}

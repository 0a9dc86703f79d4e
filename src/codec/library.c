#include "codec/library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool bind_symbols(const Library *library)
{
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return false;
    for (const Symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address) {
            dlclose(handle);
            return false;
        }
        memcpy(symbol->pointer, &address, sizeof address);
    }
    if (library->prepare)
        library->prepare();
    return true;
}

bool library_load(Library *library, Error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!library->tried)
        library->loaded = bind_symbols(library);
    library->tried = true;
    bool loaded = library->loaded;
    pthread_mutex_unlock(&lock);
    if (loaded)
        return true;
    /* By Debian's rule, libavif.so.15 comes with libavif15, and liblcms2.so.2 with liblcms2-2. */
    const char *suffix = strstr(library->file, ".so.");
    return FAIL_UNSUPPORTED(error, "cannot load %s; is the package %.*s%s%s installed?",
                            library->file, (int)(suffix - library->file), library->file,
                            isdigit(suffix[-1]) ? "-" : "", suffix + strlen(".so."));
}

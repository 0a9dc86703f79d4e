#include "codec/library.h"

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
    return loaded || FAIL(error, "cannot load %s; is it installed?", library->file);
}

/* Optional libraries are loaded on first use, so that a run pays only for those that it needs. */
#pragma once

#include "core/error.h"

typedef struct Symbol {
    const char *name;
    void *pointer; /* to the function pointer that takes its address */
} Symbol;

typedef struct Library {
    const char *file;
    const Symbol *symbols;
    void (*prepare)(void); /* optional; runs once, after loading */
    bool tried, loaded;
} Library;

/*
 * Defines the struct `api`, with a pointer for each function that the macro LIST names, and the
 * Library `api_library` that fills it. The second form is for a struct that exists.
 */
#define DEFINE_LIBRARY(api, file_name, LIST)                                                       \
    static struct {                                                                                \
        LIST(LIBRARY_POINTER, api)                                                                 \
    }(api);                                                                                        \
    DEFINE_LIBRARY_FOR(api, file_name, LIST, NULL)
#define DEFINE_LIBRARY_FOR(api, file_name, LIST, prepare_function)                                 \
    static const Symbol api##_symbols[] = {LIST(LIBRARY_SYMBOL, api){0}};                          \
    static Library api##_library = {                                                               \
        .file = (file_name), .symbols = api##_symbols, .prepare = (prepare_function)}
#define LIBRARY_POINTER(api, function) __typeof__(function) *(function);
#define LIBRARY_SYMBOL(api, function) {#function, &(api).function},

/* Any thread may call it. A library stays loaded. */
bool library_load(Library *library, Error *error);

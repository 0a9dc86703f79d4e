/*
 * An XMP packet, parsed by expat into spans of its bytes. Edits remove or replace spans, so all
 * else stays as it was written.
 */
#pragma once

#include "codec/bytes.h"

enum { XMP_NAME_SIZE = 96 };

typedef enum XmpKind {
    XMP_SYNTAX,    /* an element or attribute of XML or RDF itself */
    XMP_NAMESPACE, /* a declaration */
    XMP_PROPERTY,  /* or a field within one, as an element or as an attribute */
    XMP_VALUE,     /* the text of the node that is its parent */
} XmpKind;

/* Nodes stand in the order of their bytes. */
typedef struct XmpNode {
    uint32_t start, end;
    uint32_t name, name_size;
    uint32_t parent, after; /* indices; `after` follows its last descendant */
    uint32_t replacement;   /* 1 + the offset of a value's new text, or 0 */
    uint8_t kind;
    uint8_t known_prefix; /* 1 + its place among the namespaces that we know, or 0 */
    bool is_nested;       /* within a property */
    bool is_removed;
} XmpNode;

typedef struct Xmp {
    ByteRange packet;
    Buffer nodes, replacements;
    size_t list_end; /* the offset of </rdf:RDF>, or 0 */
} Xmp;

/* False, naming the library, if XMP cannot be parsed at all. */
bool xmp_is_available(Error *error);
/* False if the packet is not XML, or cannot be parsed. It must outlive `xmp`, which is always
 * freed. */
bool xmp_parse(Xmp *xmp, ByteRange packet);
void xmp_free(Xmp *xmp);

static inline size_t xmp_count(const Xmp *xmp)
{
    return xmp->nodes.size / sizeof(XmpNode);
}

static inline XmpNode *xmp_node(const Xmp *xmp, size_t index)
{
    ASSERT(index < xmp_count(xmp));
    return (XmpNode *)xmp->nodes.bytes + index;
}

/* As "tiff:Orientation", with the usual prefix whichever the packet chose. */
void xmp_name(const Xmp *xmp, size_t index, char name[XMP_NAME_SIZE]);
/* The text of a node that has no element within it, still escaped; else none. */
ByteRange xmp_text(const Xmp *xmp, size_t index);
/* The number or fraction in a property; 0 if there is none. */
double xmp_number(const Xmp *xmp, const char *name);
/* Gives such a node a text that needs no escaping. Any other is removed. */
bool xmp_replace(Xmp *xmp, size_t index, const char *text, Error *error);

/* Appends the packet as edited, with `insertion` at the end of its list of descriptions. */
bool xmp_write(Buffer *out, Xmp *xmp, ByteRange insertion, Error *error);
/* Appends its descriptions in a form that can be such an insertion. */
bool xmp_write_descriptions(Buffer *out, const Xmp *xmp, Error *error);

#include "codec/metadata/xmp.h"

#include <stdio.h>
#include <stdlib.h>

#include "codec/config.h"
#include "codec/library.h"

#define NO_PARENT UINT32_MAX

/* The first three are XMP's syntax. An address matches whatever version follows it. */
enum { SYNTAX_NAMESPACES = 3 };
static const struct {
    const char *prefix, *address;
} namespaces[] = {
    {"x", "adobe:ns:meta/"},
    {"rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"},
    {"xml", "http://www.w3.org/XML/"},
    {"tiff", "http://ns.adobe.com/tiff/"},
    {"exif", "http://ns.adobe.com/exif/1.0/"},
    {"exifEX", "http://cipa.jp/exif/"},
    {"dc", "http://purl.org/dc/elements/"},
    {"photoshop", "http://ns.adobe.com/photoshop/"},
    {"xmpRights", "http://ns.adobe.com/xap/1.0/rights/"},
    {"xmpGImg", "http://ns.adobe.com/xap/1.0/g/img/"},
    {"plus", "http://ns.useplus.org/"},
    {"cc", "http://creativecommons.org/ns"},
    {"hdrgm", "http://ns.adobe.com/hdr-gain-map/"},
    {"HDRGainMap", "http://ns.apple.com/HDRGainMap/"},
    {"apdi", "http://ns.apple.com/pixeldatainfo/"},
    {"Container", "http://ns.google.com/photos/1.0/container/"},
    {"Device", "http://ns.google.com/photos/dd/"},
    {"GImage", "http://ns.google.com/photos/1.0/image/"},
    {"GDepth", "http://ns.google.com/photos/1.0/depthmap/"},
    {"mwg-rs", "http://www.metadataworkinggroup.com/schemas/regions/"},
    {"MPReg", "http://ns.microsoft.com/photo/1.2/t/Region"},
};

static ByteRange name_of(const Xmp *xmp, const XmpNode *node)
{
    return (ByteRange){xmp->packet.bytes + node->name, node->name_size};
}

/* Empty if the name has no colon. */
static ByteRange prefix_of(ByteRange name)
{
    const uint8_t *colon = memchr(name.bytes, ':', name.size);
    return (ByteRange){name.bytes, colon ? (size_t)(colon - name.bytes) : 0};
}

static ByteRange local_part(ByteRange name)
{
    size_t prefix = prefix_of(name).size;
    return range_after(name, prefix ? prefix + 1 : 0);
}

/* Of a declaration. Empty for the default namespace. */
static ByteRange declared_prefix(ByteRange name)
{
    return range_after(name, sizeof "xmlns");
}

#ifdef EXPAT_BUILT

#include <expat.h>

#define EXPAT_FUNCTIONS(X, api)                                                                    \
    X(api, XML_ParserCreate)                                                                       \
    X(api, XML_ParserFree)                                                                         \
    X(api, XML_SetUserData)                                                                        \
    X(api, XML_SetElementHandler)                                                                  \
    X(api, XML_SetCommentHandler)                                                                  \
    X(api, XML_SetStartDoctypeDeclHandler)                                                         \
    X(api, XML_Parse)                                                                              \
    X(api, XML_StopParser)                                                                         \
    X(api, XML_GetCurrentByteIndex)                                                                \
    X(api, XML_GetCurrentByteCount)
DEFINE_LIBRARY(expat, "libexpat.so.1", EXPAT_FUNCTIONS);

enum { MAX_NODES = 1 << 20, MAX_BINDINGS = 256 };

typedef struct XmpParser {
    Xmp *xmp;
    XML_Parser parser;
    uint32_t open;    /* the innermost element that has not ended */
    uint32_t content; /* where its text starts; 0 once it is known to hold elements */
    bool failed, root_ended;
    struct {
        ByteRange prefix;
        uint8_t known_prefix;
    } bindings[MAX_BINDINGS]; /* only of the namespaces that we know; the last one counts */
    size_t binding_count;
} XmpParser;

static void give_up(XmpParser *self)
{
    self->failed = true;
    expat.XML_StopParser(self->parser, XML_FALSE);
}

static uint32_t add_node(XmpParser *self, XmpNode node)
{
    uint32_t index = (uint32_t)xmp_count(self->xmp);
    node.after = index + 1;
    if (index == MAX_NODES || !buffer_append(&self->xmp->nodes, &node, sizeof node))
        give_up(self);
    return index;
}

static void bind(XmpParser *self, ByteRange prefix, const char *address)
{
    for (size_t i = 0; i < COUNT_OF(namespaces) && self->binding_count < MAX_BINDINGS; i++) {
        if (strncmp(address, namespaces[i].address, strlen(namespaces[i].address)) == 0) {
            self->bindings[self->binding_count].prefix = prefix;
            self->bindings[self->binding_count++].known_prefix = (uint8_t)(i + 1);
        }
    }
}

/* Packets that use a prefix without declaring it are common, so expat is not asked to do this. */
static void classify(const XmpParser *self, XmpNode *node)
{
    ByteRange prefix = prefix_of(name_of(self->xmp, node));
    for (size_t i = 0; i < SYNTAX_NAMESPACES; i++)
        if (range_is(prefix, namespaces[i].prefix))
            node->known_prefix = (uint8_t)(i + 1);
    for (size_t i = 0; i < self->binding_count; i++)
        if (range_equal(prefix, self->bindings[i].prefix))
            node->known_prefix = self->bindings[i].known_prefix;
    if (node->kind == XMP_PROPERTY && node->known_prefix && node->known_prefix <= SYNTAX_NAMESPACES)
        node->kind = XMP_SYNTAX;
    const XmpNode *parent = node->parent == NO_PARENT ? NULL : xmp_node(self->xmp, node->parent);
    node->is_nested = parent && (parent->is_nested || parent->kind == XMP_PROPERTY);
}

/* expat gives no offsets for attributes, but it has checked the tag in which they stand. */
static uint32_t add_attribute(XmpParser *self, uint32_t at, const char *name, const char *value)
{
    const char *text = (const char *)self->xmp->packet.bytes;
    XmpNode node = {.start = at, .name_size = (uint32_t)strlen(name), .parent = self->open};
    node.name = at + (uint32_t)strspn(text + at, " \t\r\n");
    uint32_t open = node.name;
    while (text[open] != '"' && text[open] != '\'')
        open++;
    uint32_t close = open + 1;
    while (text[close] != text[open])
        close++;
    node.end = close + 1;
    bool declares = strncmp(name, "xmlns", 5) == 0;
    node.kind = declares ? XMP_NAMESPACE : strchr(name, ':') ? XMP_PROPERTY : XMP_SYNTAX;
    if (declares)
        bind(self, declared_prefix(name_of(self->xmp, &node)), value);
    uint32_t index = add_node(self, node);
    add_node(self, (XmpNode){open + 1, close, .parent = index, .kind = XMP_VALUE});
    if (!self->failed)
        xmp_node(self->xmp, index)->after++;
    return node.end;
}

static XmpNode current_span(const XmpParser *self)
{
    uint32_t start = (uint32_t)expat.XML_GetCurrentByteIndex(self->parser);
    return (XmpNode){start, start + (uint32_t)expat.XML_GetCurrentByteCount(self->parser),
                     .parent = self->open};
}

static void on_start(void *context, const char *name, const char **attributes)
{
    XmpParser *self = context;
    XmpNode node = current_span(self);
    node.name = node.start + 1;
    node.name_size = (uint32_t)strlen(name);
    node.kind = XMP_PROPERTY;
    self->open = add_node(self, node);
    self->content = node.end;
    for (uint32_t at = node.name + node.name_size; *attributes && !self->failed; attributes += 2)
        at = add_attribute(self, at, attributes[0], attributes[1]);
    for (size_t i = self->open; !self->failed && i < xmp_count(self->xmp); i++)
        classify(self, xmp_node(self->xmp, i));
}

static void on_end(void *context, const char *name)
{
    XmpParser *self = context;
    XmpNode tag = current_span(self); /* empty if the element is a single tag */
    if (!self->failed && self->content && tag.end > tag.start)
        add_node(self, (XmpNode){self->content, tag.start, .parent = self->open, .kind = XMP_VALUE,
                                 .is_nested = true});
    if (self->failed)
        return;
    XmpNode *node = xmp_node(self->xmp, self->open);
    if (tag.end > tag.start)
        node->end = tag.end;
    if (tag.end > tag.start && node->kind == XMP_SYNTAX && !node->is_nested &&
        range_is(local_part(name_of(self->xmp, node)), "RDF"))
        self->xmp->list_end = tag.start;
    node->after = (uint32_t)xmp_count(self->xmp);
    self->open = node->parent;
    self->content = 0;
    self->root_ended = self->open == NO_PARENT;
}

/* Comments are no part of XMP's data, and could hold anything. */
static void on_comment(void *context, const char *text)
{
    XmpParser *self = context;
    XmpNode node = current_span(self);
    node.is_removed = true;
    self->content = 0;
    add_node(self, node);
}

/* XMP has no use for entities, and their text would have no offsets. */
static void on_doctype(void *context, const char *name, const char *system, const char *id,
                       int has_subset)
{
    give_up(context);
}

bool xmp_is_available(Error *error)
{
    return library_load(&expat_library, error);
}

bool xmp_parse(Xmp *xmp, ByteRange packet)
{
    Error unused;
    *xmp = (Xmp){.packet = range_until_nul(packet)};
    XmpParser self = {.xmp = xmp, .open = NO_PARENT};
    if (xmp->packet.size == 0 || xmp->packet.size > INT32_MAX || !xmp_is_available(&unused) ||
        !(self.parser = expat.XML_ParserCreate("UTF-8")))
        return false;
    expat.XML_SetUserData(self.parser, &self);
    expat.XML_SetElementHandler(self.parser, on_start, on_end);
    expat.XML_SetCommentHandler(self.parser, on_comment);
    expat.XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
    bool is_clean = expat.XML_Parse(self.parser, (const char *)packet.bytes, (int)xmp->packet.size,
                                    XML_TRUE) == XML_STATUS_OK;
    /* Stray bytes after the document are cut off. */
    if (!is_clean && self.root_ended)
        xmp->packet.size = (size_t)expat.XML_GetCurrentByteIndex(self.parser);
    expat.XML_ParserFree(self.parser);
    return self.root_ended && !self.failed;
}

#else

bool xmp_is_available(Error *error)
{
    return FAIL(error, "XMP needs expat, which this build lacks");
}

bool xmp_parse(Xmp *xmp, ByteRange packet)
{
    *xmp = (Xmp){0};
    return false;
}

#endif

void xmp_free(Xmp *xmp)
{
    buffer_free(&xmp->nodes);
    buffer_free(&xmp->replacements);
}

void xmp_name(const Xmp *xmp, size_t index, char name[XMP_NAME_SIZE])
{
    const XmpNode *node = xmp_node(xmp, index);
    ByteRange rest = node->known_prefix ? local_part(name_of(xmp, node)) : name_of(xmp, node);
    snprintf(name, XMP_NAME_SIZE, "%s%s%.*s",
             node->known_prefix ? namespaces[node->known_prefix - 1].prefix : "",
             node->known_prefix ? ":" : "", (int)rest.size, (const char *)rest.bytes);
}

static XmpNode *value_of(const Xmp *xmp, size_t index)
{
    XmpNode *last = xmp_node(xmp, xmp_node(xmp, index)->after - 1);
    return last->kind == XMP_VALUE && last->parent == index ? last : NULL;
}

ByteRange xmp_text(const Xmp *xmp, size_t index)
{
    const XmpNode *value = value_of(xmp, index);
    return value ? (ByteRange){xmp->packet.bytes + value->start, value->end - value->start}
                 : (ByteRange){0};
}

double xmp_number(const Xmp *xmp, const char *name)
{
    for (size_t i = 0; i < xmp_count(xmp); i++) {
        char found[XMP_NAME_SIZE];
        if (xmp_node(xmp, i)->kind != XMP_PROPERTY || xmp_node(xmp, i)->is_nested)
            continue;
        xmp_name(xmp, i, found);
        if (strcmp(found, name) != 0 || !value_of(xmp, i))
            continue;
        /* The text is followed by a quote or a tag, which ends a number. */
        char *end = NULL;
        double value = strtod((const char *)xmp_text(xmp, i).bytes, &end);
        return *end == '/' ? value / strtod(end + 1, NULL) : value;
    }
    return 0;
}

bool xmp_replace(Xmp *xmp, size_t index, const char *text, Error *error)
{
    XmpNode *value = value_of(xmp, index);
    if (value)
        value->replacement = (uint32_t)xmp->replacements.size + 1;
    else
        xmp_node(xmp, index)->is_removed = true;
    return bytes_append(&xmp->replacements, text, strlen(text) + 1, error);
}

static size_t next_kept(const Xmp *xmp, size_t index)
{
    return xmp_node(xmp, index)->is_removed ? xmp_node(xmp, index)->after : index + 1;
}

/* Some readers take a declaration alone as the sign of a gain map or a video. */
static void remove_unused_namespaces(Xmp *xmp)
{
    enum { MOST_CHECKED = 128 };
    size_t checked = 0;
    for (size_t i = 0; i < xmp_count(xmp) && checked < MOST_CHECKED; i = next_kept(xmp, i)) {
        XmpNode *declaration = xmp_node(xmp, i);
        ByteRange prefix = declared_prefix(name_of(xmp, declaration));
        if (declaration->kind != XMP_NAMESPACE || prefix.size == 0)
            continue;
        const XmpNode *element = xmp_node(xmp, declaration->parent);
        bool is_used = false;
        for (size_t j = declaration->parent; j < element->after && !is_used; j = next_kept(xmp, j))
            is_used = !xmp_node(xmp, j)->is_removed &&
                      range_equal(prefix, prefix_of(name_of(xmp, xmp_node(xmp, j))));
        declaration->is_removed = !is_used;
        checked++;
    }
}

static bool append_span(Buffer *out, const Xmp *xmp, size_t start, size_t end, Error *error)
{
    ASSERT(start <= end && end <= xmp->packet.size);
    return bytes_append(out, xmp->packet.bytes + start, end - start, error);
}

/* Appends the bytes from `start` to `end`, with the edits that lie there. */
static bool append_edited(Buffer *out, const Xmp *xmp, size_t start, size_t end, Error *error)
{
    for (size_t i = 0; i < xmp_count(xmp); i = next_kept(xmp, i)) {
        const XmpNode *node = xmp_node(xmp, i);
        if (node->start < start || node->end > end || !(node->is_removed || node->replacement))
            continue;
        const char *text =
            node->is_removed ? "" : (const char *)xmp->replacements.bytes + node->replacement - 1;
        if (!append_span(out, xmp, start, node->start, error) ||
            !bytes_append(out, text, strlen(text), error))
            return false;
        start = node->end;
    }
    return append_span(out, xmp, start, end, error);
}

bool xmp_write(Buffer *out, Xmp *xmp, ByteRange insertion, Error *error)
{
    bool has_removals = false;
    for (size_t i = 0; i < xmp_count(xmp); i++)
        has_removals |= xmp_node(xmp, i)->is_removed;
    if (has_removals)
        remove_unused_namespaces(xmp);
    size_t cut = insertion.size > 0 ? xmp->list_end : 0;
    return append_edited(out, xmp, 0, cut, error) &&
           (cut == 0 || bytes_append(out, insertion.bytes, insertion.size, error)) &&
           append_edited(out, xmp, cut, xmp->packet.size, error);
}

/* Whether the element, or one between it and the declaration, declares that prefix itself. */
static bool is_redeclared(const Xmp *xmp, size_t element, const XmpNode *declaration)
{
    for (; element != declaration->parent; element = xmp_node(xmp, element)->parent)
        for (size_t i = element + 1; i < xmp_node(xmp, element)->after; i = xmp_node(xmp, i)->after)
            if (xmp_node(xmp, i)->kind == XMP_NAMESPACE &&
                range_equal(name_of(xmp, xmp_node(xmp, i)), name_of(xmp, declaration)))
                return true;
    return false;
}

bool xmp_write_descriptions(Buffer *out, const Xmp *xmp, Error *error)
{
    enum { MOST_INHERITED = 64, MOST_DESCRIPTIONS = 256 };
    const XmpNode *inherited[MOST_INHERITED];
    size_t count = 0;
    for (size_t i = 0, written = 0; i < xmp_count(xmp) && written < MOST_DESCRIPTIONS; i++) {
        const XmpNode *node = xmp_node(xmp, i);
        if (node->kind == XMP_NAMESPACE && count < MOST_INHERITED)
            inherited[count++] = node;
        if (!range_is(local_part(name_of(xmp, node)), "Description") ||
            node->name != node->start + 1 || xmp->packet.bytes[node->start] != '<')
            continue;
        size_t name_end = node->name + node->name_size;
        bool ok = append_span(out, xmp, node->start, name_end, error);
        for (size_t j = 0; ok && j < count; j++)
            if (xmp_node(xmp, inherited[j]->parent)->after > i &&
                !is_redeclared(xmp, i, inherited[j]))
                ok = append_span(out, xmp, inherited[j]->start, inherited[j]->end, error);
        if (!ok || !append_span(out, xmp, name_end, node->end, error))
            return false;
        i = node->after - 1;
        written++;
    }
    return true;
}

/* IPTC's datasets, and the Photoshop resources in which files carry them. Any bytes are safe. */
#pragma once

#include "codec/metadata/metadata.h"

/* With its NUL, what comes before the resources in a JPEG. */
#define PHOTOSHOP_PREFIX "Photoshop 3.0"
#define IPTC_ID(record, dataset) ((record) << 8 | (dataset))

enum {
    RESOURCE_IS_COPYRIGHTED = 0x40a,
    RESOURCE_RIGHTS_URL,
    RESOURCE_FIRST_PATH = 0x7d0,
    RESOURCE_CLIPPING_PATH = 0xbb7
};

/* A dataset or a resource. */
typedef struct IptcItem {
    uint32_t id;
    ByteRange whole, value;
} IptcItem;

/* Each takes one from the start of `rest`. False if there is none. */
bool iptc_next_dataset(ByteRange *rest, IptcItem *item);
bool iptc_next_resource(ByteRange *rest, IptcItem *item);

/* Takes resources, with or without the prefix, or bare datasets. The first datasets count. */
bool iptc_take(Metadata *metadata, ByteRange bytes, Error *error);
/* Appends the resources, with the datasets as one of them. */
bool iptc_append_resources(Buffer *out, const Metadata *metadata, Error *error);

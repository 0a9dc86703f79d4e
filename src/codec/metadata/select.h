/* Applies a RoleSelection to each kind of block: what stays, and with what values. */
#pragma once

#include "codec/format.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/roles.h"
#include "codec/metadata/xmp.h"

/* These two edit in place. */
bool select_exif(RoleSelection *selection, Exif *exif, Error *error);
/* Appends the packet to `out`, unless nothing of it is left. */
bool select_xmp(RoleSelection *selection, Xmp *xmp, Buffer *out, Error *error);

/*
 * These two copy what `format` can hold. Of the rest, an author or a copyright moves to `exif`,
 * unless that is NULL.
 */
bool select_iptc(RoleSelection *selection, const Metadata *from, const Format *format, Metadata *to,
                 Exif *exif, Error *error);
bool select_texts(RoleSelection *selection, const Metadata *from, const Format *format,
                  Metadata *to, Exif *exif, Error *error);

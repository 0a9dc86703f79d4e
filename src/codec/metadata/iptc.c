#include "codec/metadata/iptc.h"

enum { DATASET_MARK = 0x1c, DATASET_HEAD = 5, LONG_DATASET = 0x8000 };
enum { RESOURCE_RESOLUTION = 0x3ed, RESOURCE_IPTC = 0x404 };

static bool take_item(ByteRange *rest, IptcItem *item, size_t head, size_t size, size_t padding)
{
    if (head > rest->size || size > rest->size - head)
        return false;
    item->value = (ByteRange){rest->bytes + head, size};
    item->whole = (ByteRange){rest->bytes, head + size};
    *rest = range_after(*rest, head + size + padding);
    return true;
}

bool iptc_next_dataset(ByteRange *rest, IptcItem *item)
{
    if (rest->size < DATASET_HEAD || rest->bytes[0] != DATASET_MARK)
        return false;
    item->id = load_be16(rest->bytes + 1);
    size_t size = load_be16(rest->bytes + 3);
    size_t head = DATASET_HEAD;
    if (size >= LONG_DATASET) {
        head += size - LONG_DATASET;
        if (head > size_min(rest->size, DATASET_HEAD + 4))
            return false;
        size = 0;
        for (size_t i = DATASET_HEAD; i < head; i++)
            size = size << 8 | rest->bytes[i];
    }
    return take_item(rest, item, head, size, 0);
}

bool iptc_next_resource(ByteRange *rest, IptcItem *item)
{
    /* A signature, the number, a name of even size with its length, and the value's size. */
    if (rest->size < 12 || rest->bytes[0] == 0)
        return false;
    item->id = memcmp(rest->bytes, "8BIM", 4) == 0 ? load_be16(rest->bytes + 4) : 0;
    size_t head = 6 + size_round_up(1 + (size_t)rest->bytes[6], 2) + 4;
    size_t size = head <= rest->size ? load_be32(rest->bytes + head - 4) : 0;
    return take_item(rest, item, head, size, size % 2);
}

static bool take_datasets(Metadata *metadata, ByteRange bytes, Error *error)
{
    ByteRange rest = bytes;
    for (IptcItem item; iptc_next_dataset(&rest, &item);)
        continue;
    if (rest.size > 0 && rest.bytes[0] != 0)
        metadata->unread |= METADATA_IPTC;
    return metadata->iptc.size > 0 ||
           bytes_append(&metadata->iptc, bytes.bytes, bytes.size - rest.size, error);
}

static bool take_resource(Metadata *metadata, const IptcItem *item, Error *error)
{
    const uint8_t *value = item->value.bytes;
    if (item->id == RESOURCE_IPTC)
        return take_datasets(metadata, item->value, error);
    if (item->id == RESOURCE_RESOLUTION && item->value.size == 16 &&
        !density_is_known(metadata->density))
        metadata->density =
            (Density){load_be32(value) / 65536.0, load_be32(value + 8) / 65536.0, DENSITY_INCH};
    /* The others are previews, copies of other metadata, or Photoshop's own settings. */
    bool is_kept = item->id == RESOURCE_IS_COPYRIGHTED || item->id == RESOURCE_RIGHTS_URL ||
                   (item->id >= RESOURCE_FIRST_PATH && item->id <= RESOURCE_CLIPPING_PATH);
    return !is_kept || (range_append(&metadata->photoshop, item->whole, error) &&
                        bytes_append(&metadata->photoshop, "", item->whole.size % 2, error));
}

bool iptc_take(Metadata *metadata, ByteRange bytes, Error *error)
{
    if (bytes.size > 0 && bytes.bytes[0] == DATASET_MARK)
        return take_datasets(metadata, bytes, error);
    if (bytes_start_with(bytes.bytes, bytes.size, PHOTOSHOP_PREFIX, sizeof PHOTOSHOP_PREFIX))
        bytes = range_after(bytes, sizeof PHOTOSHOP_PREFIX);
    for (IptcItem item; iptc_next_resource(&bytes, &item);)
        if (!take_resource(metadata, &item, error))
            return false;
    return true;
}

bool iptc_append_resources(Buffer *out, const Metadata *metadata, Error *error)
{
    const Buffer *datasets = &metadata->iptc;
    uint8_t head[12] = "8BIM";
    store_be16(head + 4, RESOURCE_IPTC);
    store_be32(head + 8, (uint32_t)datasets->size);
    return bytes_append(out, head, datasets->size > 0 ? sizeof head : 0, error) &&
           range_append(out, range_of(datasets), error) &&
           bytes_append(out, "", datasets->size % 2, error) &&
           range_append(out, range_of(&metadata->photoshop), error);
}

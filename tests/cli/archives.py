"""Makes tar archives and reads them back, with Python's tarfile."""

import io
import tarfile


def tar(members, mode="w", **options):
    """`members` maps names to bytes, or to a TarInfo that has no data."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode, **options) as archive:
        for name, data in members.items():
            info = data if isinstance(data, tarfile.TarInfo) else tarfile.TarInfo()
            info.name, info.mtime = name, 1_600_000_000
            info.size = 0 if info is data else len(data)
            archive.addfile(info, None if info is data else io.BytesIO(data))
    return file.getvalue()


def members_of(data):
    """In their order: the bytes of a file, and else what a link leads to, or ""."""
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {
            info.name: archive.extractfile(info).read() if info.isreg() else info.linkname
            for info in archive
        }

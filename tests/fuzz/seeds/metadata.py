"""An XMP packet, IPTC with and without Photoshop's wrapping, and EXIF."""

import struct
from collections.abc import Iterable

from pictures import exif

XMP = f"""<?xpacket begin="" id="a"?><x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:g='urn:g'>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><!-- note -->
<rdf:Description rdf:about="" xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Orientation="6"
 g:GPSLatitude='1,2N' g:Long="{"text " * 120}"><t:XResolution>72/1</t:XResolution><g:Empty/>
<dc:rights><rdf:Alt><rdf:li xml:lang="en">A &amp; B</rdf:li></rdf:Alt></dc:rights>
</rdf:Description></rdf:RDF></x:xmpmeta>  <?xpacket end="w"?>"""


def seeds() -> Iterable[bytes]:
    for padding in range(6):
        yield XMP.encode() + b" " * padding
    datasets = b"\x1c\2\0\0\2\0\4\x1c\2\x74\0\3Ada\x1c\2\x78\x80\2\0\3abc"
    yield datasets
    path = b"8BIM\x07\xd0\1p\0\0\0\1x\0"
    yield path + b"8BIM\4\4\0\0" + struct.pack(">I", len(datasets)) + datasets
    yield exif("<")

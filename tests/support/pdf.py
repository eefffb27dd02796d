"""Write a PDF from its operators, for what fpdf2 cannot draw. Coordinates start at the foot of a 600 x 800 page."""

_FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
_UNMAPPED_FONT = """<< /Type /Font /Subtype /Type0 /BaseFont /Odd /Encoding /Identity-H /DescendantFonts [<< /Type /Font
/Subtype /CIDFontType2 /BaseFont /Odd
/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>] >>"""
_GRADIENT = """<< /ShadingType 2 /ColorSpace /DeviceRGB /Coords [0 0 600 0]
/Function << /FunctionType 2 /Domain [0 1] /N 1 /C0 [0 0 0.5] /C1 [0 0.5 0] >> >>"""
_RESOURCES = f"""<< /Font << /F {_FONT} /Odd {_UNMAPPED_FONT} >> /Shading << /G {_GRADIENT} >>
/Pattern << /P << /PatternType 2 /Shading {_GRADIENT} >> >> /XObject << /X 3 0 R >> >>"""


def shown(text, x=50, y=700, state=""):
    return f"q BT /F 11 Tf {state} {x} {y} Td ({text}) Tj ET Q\n"


def field(name, x, y, entries, width=150):
    return f"/Subtype /Widget /T ({name}) /Rect [{x} {y - 5} {x + width} {y + 13}] /DA (/F 11 Tf 0 g) {entries}"


def write_pdf(path, *contents, page="", annotations=(), form_object=""):
    """Each content is a page, and None is a page whose object is missing. `/X Do` draws `form_object`."""

    def stream(content, entries=""):
        return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"

    objects = [stream(form_object, f"/Subtype /Form /BBox [0 0 600 800] /Resources << /Font << /F {_FONT} >> >>")]
    objects += [f"<< /Type /Annot {entries} >>" for entries in annotations]
    notes = [f"{number} 0 R" for number in range(4, 4 + len(annotations))]
    fields = " ".join(note for note, entries in zip(notes, annotations, strict=True) if "/Widget" in entries)
    shared = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources {_RESOURCES} /Annots [{' '.join(notes)}]"
    kids = []
    for content in contents:
        objects += [stream(content or ""), f"<< {shared} {page} /Contents {len(objects) + 3} 0 R >>"]
        kids.append("999 0 R" if content is None else f"{len(objects) + 2} 0 R")
    form = f"/AcroForm << /Fields [{fields}] >>" if fields else ""
    objects[:0] = [
        f"<< /Type /Catalog /Pages 2 0 R {form} >>",
        f"<< /Type /Pages /Count {len(kids)} /Kids [{' '.join(kids)}] >>",
    ]
    text, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<< /Root 1 0 R /Size {len(objects) + 1} >>\nstartxref\n{len(text)}\n%%EOF\n"
    path.write_bytes((text + table + end).encode("latin-1"))
    return path

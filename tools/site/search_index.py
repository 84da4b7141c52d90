"""Mark where each glossary term is taught and each public name is defined. Sphinx's search lists such entries first."""

import re
from collections import defaultdict
from urllib.parse import unquote

import mnistkit as mk

GLOSSARY_ROW = re.compile(r"(?m)^\| (.+?) \|.*\]\(\.\./notebooks/(\w+)\.ipynb#(.+)\) \|$")


def list_spellings(term: str) -> list[str]:
    """Return the queries for a glossary term, such as "CNN" and "CNNs" for "convolutional neural network (CNN)"."""
    names = [name.strip(" `") for name in re.split(r"[(),]", term) if name.strip()]
    names += [name.replace("iz", "is") for name in names] + [name.replace("-", " ") for name in names]
    return list(dict.fromkeys(name + suffix for name in names for suffix in ("", "s")))


def read_glossary(markdown: str) -> dict[tuple[str, str], list[str]]:
    """Return the spellings of the terms that each section teaches, by the chapter's name and the section's anchor."""
    terms: dict[tuple[str, str], list[str]] = defaultdict(list)
    for term, chapter_name, anchor in GLOSSARY_ROW.findall(markdown):
        terms[chapter_name, unquote(anchor)] += list_spellings(term)
    return terms


def format_directive(entries: list[str]) -> str:
    """Return a directive that makes the next block the main index entry. The search's excerpt is that block's text."""
    return f"\n\n```{{index}} {', '.join(f'!{entry}' for entry in entries)}\n```\n\n" if entries else ""


def mark_terms(markdown: str, chapter_name: str, glossary: dict[tuple[str, str], list[str]]) -> str:
    """Put an index directive after each heading that the glossary links to."""

    def add_directive(heading: re.Match[str]) -> str:
        return heading[0] + format_directive(glossary.get((chapter_name, heading[1].replace(" ", "-")), []))

    return re.sub(r"(?m)^#+ (.+)$", add_directive, markdown)


def mark_public_names(reference: str) -> str:
    """Put an index directive before the table that has a row for each public name, or else its first mention."""
    entries: dict[int, list[str]] = defaultdict(list)
    for name in dir(mk):
        row = re.search(rf"(?m)^\| (`[^|]*`, )?`{name}\b", reference)
        if match := row or re.search(rf"`(mk\.)?{name}\b", reference):
            entries[reference.rfind("\n\n", 0, match.start())] += [name, f"mk.{name}"]
    for block_start in sorted(entries, reverse=True):
        reference = reference[:block_start] + format_directive(entries[block_start]) + reference[block_start:]
    return reference

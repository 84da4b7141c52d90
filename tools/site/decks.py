"""Fill each talk in slides/ with its chapter's stored figures and results, as input for sphinx-revealjs."""

import base64
import itertools
import json
import re
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tools.site.chapters import TEMPLATES, Chapter, get_images

NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*%?")


def find_result(chapter: Chapter, label: str, index: int = 0, token: int = 0) -> str:
    """Return a number that the chapter printed: number `token` on the line `index` of those that start with `label`."""
    text = "".join(output.get("text", "") for cell in chapter.cells for output in cell.get("outputs", []))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    values = [line.removeprefix(label) for line in lines if re.match(rf"{re.escape(label)}(?![\w–])", line)]
    try:
        return NUMBER.findall(values[index])[token]
    except IndexError:
        raise ValueError(f"{chapter.name} prints no result {label!r} with index={index} and token={token}.") from None


def write_deck_source(chapter: Chapter, talk_path: Path, output_directory: Path) -> None:
    """Write the deck's Markdown and its figures. A figure or a result that the chapter lacks raises ValueError."""
    figure_numbers = itertools.count(1)

    def write_figure(title_text: str) -> str:
        images = [image for cell in chapter.cells for image in get_images(cell) if title_text in image["text/plain"]]
        if len(images) != 1:
            raise ValueError(f"{chapter.name} must have one figure titled {title_text!r}; it has {len(images)}.")
        file_name = f"{chapter.name}-{next(figure_numbers)}.png"
        (output_directory / file_name).write_bytes(base64.b64decode(images[0]["image/png"]))
        return f"```{{image}} {file_name}\n:alt: {json.dumps(images[0]['text/plain'], ensure_ascii=False)}\n```"

    talk = Environment(undefined=StrictUndefined).from_string(talk_path.read_text("utf-8"))
    body = talk.render(figure=write_figure, result=lambda *args, **kwargs: find_result(chapter, *args, **kwargs))
    title_slide = TEMPLATES.get_template("title_slide.md").render(chapter=chapter)
    (output_directory / talk_path.name).write_text(f"{title_slide}\n\n{body}\n", "utf-8")

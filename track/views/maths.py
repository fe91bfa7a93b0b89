"""A lesson's LaTeX as plain text, for the terminal."""

import re
import textwrap
from typing import Any

from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

_CODE_OR_MATHS = re.compile(r"(?s:```.*?```)|`[^`]*`|(?s:\$\$(.+?)\$\$)|\$([^$\n]+)\$")
_ONE_THING = re.compile(r"[\w∂'²³.]+(\([^()]*\))?|\([^()]*\)[²³]?")


def plain_maths(markdown: str) -> str:
    """The Markdown with each formula as code, and brackets where fractions need them."""
    context = get_default_latex_context_db()
    names = ("tanh", "log", "exp", "max", "min")
    macros = [MacroTextSpec(name, name) for name in names]
    macros += [MacroTextSpec("frac", _fraction), MacroTextSpec("quad", "  ")]
    context.add_context_category("track", macros=macros, prepend=True)
    converter = LatexNodes2Text(context, strict_latex_spaces=True)

    def convert(match: re.Match[str]) -> str:
        if not (latex := match[1] or match[2]):
            return match[0]
        latex = re.sub(r"([\^_])\{([^{}]{2,})\}", _script, latex)
        latex = re.sub(r"\^([23])(?!\d)", lambda power: "²³"[int(power[1]) - 2], latex)
        latex = re.sub(r"(\\[a-zA-Z]+) ", r"\1{} ", latex)  # LaTeX would swallow this space
        text = converter.latex_to_text(latex).strip()
        return f"```\n{textwrap.dedent(text)}\n```" if match[1] else f"`{text}`"

    return _CODE_OR_MATHS.sub(convert, markdown)


def _script(match: re.Match[str]) -> str:
    return match[1] + _bracketed(match[2])


def _fraction(node: Any, l2tobj: Any) -> str:
    top, bottom = (_bracketed(l2tobj.nodelist_to_text([part])) for part in node.nodeargd.argnlist)
    return f"{top}/{bottom}" if len(top + bottom) < 9 else f"{top} / {bottom}"


def _bracketed(text: str) -> str:
    text = text.strip().replace("∂ ", "∂")
    return text if _ONE_THING.fullmatch(text) else f"({text})"

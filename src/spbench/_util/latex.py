"""Text that stays text in LaTeX, and that pdflatex can set with no further package."""

import unicodedata
import warnings

_COMMANDS = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
    **{"'": r"\textquotesingle{}", '"': r"{\ttfamily\char34}"},
    # After a line break, a bracket or a star would be read as that command's argument.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
    **{
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "µ": r"\textmu{}",
        "\N{GREEK SMALL LETTER MU}": r"\textmu{}",
    },
}
_SET_BY_DEFAULT = "ßæÆœŒøØłŁ°±§£€…\u2013\u2014\u2018\u2019\u201c\u201d\u00d7"
# These are the combining accents that LaTeX's default font has, with their commands.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def _escaped(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if " " <= character <= "~" or character in _SET_BY_DEFAULT:
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    warnings.warn(
        "pdflatex cannot set some of the characters, so the table has their code points. Give "
        "other words with -names and -title.",
        stacklevel=1,
    )
    return f"\\textless{{}}U+{ord(character):04X}\\textgreater{{}}"


def escape(text: str) -> str:
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    # Two hyphens would become one dash.
    return "".join(map(_escaped, composed)).replace("--", "-{}-").replace("--", "-{}-")

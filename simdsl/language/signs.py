"""The table of LaTeX commands and typeset signs: the token that each stands for, or why it is refused."""

import re

from simdsl.language.words import GREEK, UNARY

# Each row is a kind of token, its text, and its spellings.
_ROWS = (
    ("TIMES", "·", r"\cdot \cdotp \centerdot \bullet • ∙"),
    ("TIMES", "*", r"\times \ast \* \odot ⊙"),
    ("OVER", "/", r"\div \slash"),
    ("COMPARE", "<=", r"\le \leq \leqslant ⩽"),
    ("COMPARE", ">=", r"\ge \geq \geqslant ⩾"),
    ("COMPARE", "!=", r"\ne \neq"),
    ("COMPARE", "<", r"\lt"),
    ("COMPARE", ">", r"\gt"),
    ("_EQUALS", "=", r":= ≔ ≜ ≡ \coloneqq \triangleq \equiv"),
    ("_AND", "and", r"\land \wedge ∧"),
    ("_OR", "or", r"\lor \vee ∨"),
    ("NOT", "¬", r"\lnot \neg ¬"),
    ("SET", "∩", r"\cap \bigcap ∩ ⋂"),
    ("SET", "∪", r"\cup \bigcup ∪ ⋃"),
    ("SET", "∖", r"\setminus \smallsetminus \backslash ∖ ⧵"),
    ("SET", "△", r"\triangle \bigtriangleup \vartriangle \ominus \oplus △ ▵ ∆ ⊖ ⊕"),
    ("NAME", "∑", r"\sum ∑"),
    ("NAME", "max", r"\max \sup"),
    ("NAME", "min", r"\min \inf"),
    ("NAME", "inf", r"\infty ∞"),
    ("NAME", "⊤", r"\top \intercal ⊤ ⊺"),
    ("NAME", "c", r"\complement ∁"),
    ("NAME", "l", r"\ell"),
    ("NAME", "#", r"\# #"),
    ("PRIME", "'", r"\prime"),
    ("ROOT", "√", r"\surd"),
    ("FRAC", "", r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac"),
    ("SQRT", "", r"\sqrt"),
    ("OVER_ALL", "", r"\over"),
    ("OVERLINE", "", r"\bar \overline \widebar"),
    ("OPEN_BRACE", "{", "{"),
    ("CLOSE_BRACE", "}", "}"),
    ("OPEN_CURLY", "{", r"\{ \lbrace"),
    ("CLOSE_CURLY", "}", r"\} \rbrace"),
    ("OPEN_SQUARE", "[", r"\lbrack \llbracket ⟦"),
    ("CLOSE_SQUARE", "]", r"\rbrack \rrbracket ⟧"),
    ("OPEN_ANGLE", "⟨", "\\langle ⟨ \u3008"),
    ("CLOSE_ANGLE", "⟩", "\\rangle ⟩ \u3009"),
    ("BAR", "|", r"\vert \mid | ∣ │"),
    ("OPEN_BAR", "|", r"\lvert"),
    ("CLOSE_BAR", "|", r"\rvert"),
    ("NORM", "‖", r"\| \Vert \parallel ‖ ∥"),
    ("OPEN_NORM", "‖", r"\lVert"),
    ("CLOSE_NORM", "‖", r"\rVert"),
    ("_COLUMN", "&", "&"),
    ("_ROW", "", r"\\ \cr"),
    # The passes use up the rest.
    ("STOP", ".", "."),
    ("SEMICOLON", ";", ";"),
    ("MATH", "$", r"$ \( \) \[ \]"),
    ("MACRON", "", "\u0304 \u0305 ¯"),
    ("IN", "∈", r"\in ∈"),
    ("DOTS", "..", r"\dots \ldots \cdots \dotsc … ⋯"),
    ("NEGATE", "", r"\not"),
    ("SIDE", "OPEN", r"\left \bigl \Bigl \biggl \Biggl \mleft"),
    ("SIDE", "CLOSE", r"\right \bigr \Bigr \biggr \Biggr \mright"),
    ("FONT", "words", r"\text \textrm \textit \textsf \texttt \textsc \textup \textnormal \mbox \hbox"),
    ("FONT", "", r"\mathrm \mathit \mathsf \mathtt \mathcal \mathscr \mathnormal \mathop \ensuremath \boxed"),
    ("FONT", "", r"\operatorname \operatorname* \mathbin \mathrel \mathord"),
    ("FONT", "bold", r"\mathbf \textbf \boldsymbol \bm \pmb \vec \overrightarrow"),
    ("FONT", "board", r"\mathbb \mathbbm \mathds"),
    ("SWITCH", "", r"\rm \it \sf \cal"),
    ("SWITCH", "bold", r"\bf"),
    ("FENCE", "BAR", r"\abs"),
    ("FENCE", "NORM", r"\norm"),
    ("STACK", "_", r"\underset"),
    ("STACK", "^", r"\overset \stackrel"),
    ("BLANK", "wide", r"\quad \qquad"),
    ("HIDDEN", "", r"\label \tag \hspace \phantom \vphantom \hphantom \color"),
    ("SPACE", "", r"\, \; \: \! \> ~ \enspace \thinspace \hfill \nonumber \notag \mathstrut"),
    ("SPACE", "", r"\displaystyle \textstyle \scriptstyle \limits \nolimits \mathopen \mathclose"),
    ("SPACE", "", r"\big \Big \bigg \Bigg \bigm \Bigm \middle"),
)
SIGNS = {spelling: (kind, text) for kind, text, spellings in _ROWS for spelling in spellings.split()}
SIGNS |= {f"\\{form}{name}": ("NAME", letter) for letter, name in GREEK.items() for form in ("", "var", "up")}
SIGNS |= {f"\\{name}": ("NAME", name) for name in UNARY if f"\\{name}" not in SIGNS}
COMMANDS = {
    sign: row[2].split()[0]
    for row in _ROWS
    for sign in row[2].split()
    if row[2].startswith("\\") and not sign.isascii()
}
"""For the signs that LaTeX cannot take as they are."""

_ADVICE = {
    r"\prod ∏": "For a product over the entries, write exp(sum(log(...))).",
    r"\pm \mp ±": "Choose one sign.",
    r"\binom \choose": "Write the binomial coefficient out, such as a*(a - 1)/2.",
    r"\hat \widehat \tilde \widetilde \dot": "Give the quantity a name, and define it with 'where'.",
    r"\lg": "Write log2 or log10.",
    r"\in ∈": "It is read only in the limits of a sum.",
    r"\dots \ldots \cdots … ⋯": "Write a sum over the entries, such as sum(x*y).",
    r"\% %": "Write a percentage as a fraction, such as 0.05.",
    "&": "Write 'and'.",
    "~": "Write 'not', or A^c for the complement of a set.",
    "!": "Write 'not', or != for unequal.",
    "?": "Write 'u if condition else v'.",
    ";": "Name the parts of a formula with 'where p = ..., q = ...'.",
    '"': "This quotation mark is never closed.",
    ".": "A name holds only letters, digits and underscores.",
}
ADVICE = {sign: advice for signs, advice in _ADVICE.items() for sign in signs.split()}

_ESCAPED = {"textbackslash": "\\", "textasciicircum": "^", "textasciitilde": "~"}
_ESCAPE = re.compile(rf"\\([_&%#${{}}])|\\({'|'.join(_ESCAPED)})\{{\}}|\\symbol\{{([0-9]{{1,7}})\}}")


def unquoted(written: str) -> str:
    """What stands between the quotation marks of "hair", or of \\texttt{"hair\\_colour"}."""
    if not written.startswith("\\"):
        return written[1:-1]
    inside = written[written.index("{") + 2 : -2]
    return _ESCAPE.sub(lambda m: m[1] or _ESCAPED.get(m[2]) or chr(min(int(m[3]), 0x10FFFF)), inside)

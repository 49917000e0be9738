"""What the commands and characters of a formula mean."""


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _all(meaning: str, spellings: str) -> dict[str, str]:
    return dict.fromkeys(spellings.split(), meaning)


#: Other spellings of a sign, and the one spelling that the reader sees.
SPELLINGS = {
    **_all("<=", r"\le \leq \leqslant \leqq ≤ ⩽ ≦"),
    **_all(">=", r"\ge \geq \geqslant \geqq ≥ ⩾ ≧"),
    **_all("!=", r"\ne \neq ≠"),
    **_all(":=", r"\coloneqq \coloneq \triangleq \defeq \eqdef ≔ ≜"),
    **_all("=:", r"\eqqcolon \eqcolon"),
    **_all(r"\approx", r"≈ \simeq \approxeq \doteq"),
    **_all("*", r"\cdot \times \ast \cdotp \centerdot × · ⋅ ∗"),
    **_all("/", r"\slash \div ÷ ∕ ⁄"),
    **_all("-", "− –"),
    **_all("|", r"\mid \vert ∣"),
    **_all(r"\|", r"\Vert \parallel ‖"),
    **_all("'", r"\prime ′ ’"),
    **_all(r"\frac", r"\dfrac \tfrac \cfrac \nicefrac \sfrac \flatfrac"),
    **_all(r"\binom", r"\dbinom \tbinom"),
    **_all(r"\dots", r"\ldots \cdots \dotsc \dotsb \dotsm \vdots … ⋯"),
    **_all(r"\quad", r"\qquad"),
    **_all(r"\implies", r"\Rightarrow \Longrightarrow ⇒ ⟹ \therefore"),
    **_all(r"\iff", r"\Leftrightarrow \Longleftrightarrow ⇔ ⟺ \impliedby \Leftarrow"),
    **_all(r"\to", r"\rightarrow \longrightarrow →"),
    **_all("\\\\", r"\cr \newline"),
    **{r"\lt": "<", r"\gt": ">", r"\colon": ":", r"\lbrace": r"\{", r"\rbrace": r"\}"},
    **{r"\lbrack": "[", r"\rbrack": "]", r"\lparen": "(", r"\rparen": ")", r"\_": "_"},
    **{"⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", r"\surd": "√"},
    **{"∞": r"\infty", "∑": r"\sum", "∏": r"\prod", "∫": r"\int", "∈": r"\in", "∀": r"\forall"},
}
RELATIONS = {"=": "==", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "!=": "!="}
#: Relations that formula text has no sign for.
OTHER_RELATIONS = {":=", "=:", ":"} | commands(
    "approx in notin sim ll gg lesssim gtrsim asymp propto equiv cong subset subseteq supset "
    "supseteq subsetneq to mapsto gets leftarrow prec preceq succ succeq perp not nleq ngeq ni"
)
GREEK = commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda "
    "mu nu xi pi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega ell "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega varDelta"
)
SPACES = {"~", "\\ ", "\\\n", "\\\t"} | commands(", ; : > thinspace medspace thickspace enspace")
INVISIBLE = commands(
    "! / displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag "
    "negthinspace negmedspace allowbreak nobreak relax mathstrut strut qedhere hfill protect "
    "displaybreak allowdisplaybreaks small footnotesize normalsize xspace pause"
)
#: Commands that vanish with their argument.
SILENT = commands("label tag hspace vspace phantom hphantom vphantom mspace color cite ref eqref")
#: Commands that only decorate their last argument, and how many arguments they take.
WRAPPERS = {
    **dict.fromkeys(commands("boxed ensuremath mathop mathrel mathbin mathord mathopen"), 1),
    **dict.fromkeys(commands("mathclose smash mathclap mathllap mathrlap lefteqn shoveleft"), 1),
    **dict.fromkeys(commands("shoveright mathnormal underbrace overbrace cancel num"), 1),
    **dict.fromkeys(commands("alert structure hl"), 1),
    **dict.fromkeys(commands("textcolor mathcolor"), 2),
}
SIZES = commands("big Big bigg Bigg middle bigm Bigm biggm Biggm")
LEFT_SIZES = commands("left mleft bigl Bigl biggl Biggl")
RIGHT_SIZES = commands("right mright bigr Bigr biggr Biggr")
TEXT_FONTS = commands("text textrm textit textbf textsf texttt textsc textup textnormal mbox hbox")
#: Each font, and what it adds to the name of a single letter.
FONTS = {
    **dict.fromkeys(commands("mathrm mathit mathsf mathtt operatorname") | TEXT_FONTS, ""),
    **_all("_cal", r"\mathcal \mathscr"),
    **_all("_bb", r"\mathbb \mathds \mathbbm"),
    **_all("_bold", r"\mathbf \boldsymbol \bm \pmb"),
    r"\mathfrak": "_frak",
}
FONT_SWITCHES = {
    **{r"\rm": r"\mathrm", r"\it": r"\mathit", r"\sf": r"\mathsf", r"\tt": r"\mathtt"},
    **{r"\cal": r"\mathcal", r"\bf": r"\mathbf"},
}
ACCENTS = {
    **_all("hat", r"\hat \widehat"),
    **_all("tilde", r"\tilde \widetilde"),
    **_all("bar", r"\bar \overline"),
    **_all("check", r"\check \widecheck"),
    **{r"\underline": "under", r"\dot": "dot", r"\vec": "vec", r"\breve": "breve"},
}
#: Words in \text{...} that join formulas rather than name a quantity.
CONNECTIVES = words(
    "for if and or where when whenever since so with by as then otherwise else iff hence thus "
    "because provided given let while but at"
)

#: Functions of one argument, as formula text in `x`.
FUNCTIONS = {
    **{name: f"{name}(x)" for name in ("exp", "sinh", "cosh", "tanh", "erf", "erfc", "log")},
    **{"ln": "log(x)", "lg": "log(x)/log(2)", "coth": "1/tanh(x)", "sech": "1/cosh(x)"},
    **{"abs": "Abs(x)", "floor": "floor(x)", "ceil": "ceiling(x)"},
}
UNKNOWN_FUNCTIONS = words("sin cos tan cot sec csc arcsin arccos arctan det dim deg gcd ker")
#: Operators that reach to the end of the side on which they stand.
WIDE_OPERATORS = words("max min sup inf lim limsup liminf arg argmax argmin int iint")
OPERATORS = WIDE_OPERATORS | {"sum", "prod", "Pr", "sqrt"} | FUNCTIONS.keys() | UNKNOWN_FUNCTIONS
#: Names that people type without a command, though TeX sets them as a product of letters.
BARE_WORDS = words(
    "ln log exp min max sqrt erf erfc sinh cosh tanh abs Pr err var len OPT KL TV GS VC"
)
#: Operators that need no bracket around what they act on, as in `\operatorname{Var} X`.
PREFIXES = words("Var var Cov Ent Tr tr rank diag diam vol supp sign sgn median Re Im")
#: Letters that are functions when a bracket follows.
FUNCTION_LETTERS = words("f g h F G Phi phi Psi psi Gamma")
ASYMPTOTIC = words("O o O_cal Theta Omega omega poly polylog negl")
#: Two readings that people use, by kind, and the one that the reader does not take.
GUESSES = {
    "slash": "a/bc is (a/b)c",
    "log power": "log(x)^k is log(x^k)",
    "log product": "log xy is (log x)y",
    "log quotient": "log x/y is log(x/y)",
    "log base": "log is to base 2",
    "log ten": "log is to base 10",
}

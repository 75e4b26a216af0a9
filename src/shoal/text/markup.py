"""The fixed cleaning rules, which remove markup, time stamps, quoted mail, greetings and signatures."""

import re
from collections.abc import Callable
from functools import cache

import regex

from shoal.text.words import unescape

# A lone <div> is more often a text's subject than its markup.
_HTML = regex.compile(
    r"<(p|div|span|a|b|i|u|em|strong|font|td|li|h[1-6]|pre|code|body|html|blockquote)\b[^<>]{0,999}>(?=.{0,9999}?</\1>)"
    r"|<br\s*/?>(?! (?:tags?|elements?)\b)|^\s*<(?:!doctype|p[\s>]|img\s)",
    regex.IGNORECASE | regex.DOTALL,
)
_HIDDEN_ELEMENTS = "head, style, script, [hidden], [style*='display:none'], [style*='display: none']"
_QUOTED_ELEMENTS = ".gmail_quote, .yahoo_quoted, blockquote[type=cite], .gmail_signature, .moz-signature"
_BREAK_TAG = re.compile(r"(?i)<(?:br|p|div)\b")
_LINE_BREAKS = regex.compile(r"\s*\n\s*")
_BLOCK_ELEMENTS = "p, div, br, tr, td, th, li, h1, h2, h3, h4, h5, h6, pre, blockquote, hr"

_MARKUP = regex.compile(
    r"""
      \{(?:color|code|noformat|quote|panel|anchor|expand|info|note|warning|tip)(?::[^{}\n]{0,200})?\}    # Jira
    | ![^\s!|][^!|\n]{0,200}\.(?i:png|jpe?g|gif|bmp|svg|webp)(?:\|[^!\n]{0,200})?!
    | \[[~^][^\[\]\n]{1,200}\]
    | \[(?P<kept>[^\[\]|\n]{1,200})\|(?:https?|mailto):[^\[\]\s]{1,2000}\]
    | \{\{(?P<kept>[^{}\n]{1,200})\}\}
    | ^[ \t]*(?:h[1-6]\.|bq\.|\#{1,6}|(?:[-*•]+[ ]\[[ xX]\]))[ \t]+                                # Jira or Markdown
    | ^[ \t]*(?:```[\w+-]*|[-=_*|: ]{4,})[ \t]*$
    | (?<![^\s(])(?P<mark>\*{1,3}|~{1,2}|`{1,3}|_)(?P<kept>[^\s*~`_][^*~`_\n]{0,999}?)(?<=\S)(?P=mark)(?![\w*])
    | !\[[^\[\]\n]{0,200}\]\([^()\n]{1,2000}\)                                                     # Markdown
    | \[(?P<kept>[^\[\]\n]{1,999})\]\((?:https?:|mailto:|[/\#])[^()\n]{0,2000}\)
    | <!--\s[^<>]{0,999}-->
    | \x1b\[[\d;]{0,30}[A-Za-z]                                                                   # a terminal's colours
    | \[(?:image|cid):[^\[\]\n]{1,200}\]                                                           # plain-text mail
    | \[(?:quote|url|color|size|img|b|i|u)(?:=[^\[\]\n]{1,999})?\](?=.{0,999}\[/)          # BBCode
    | \[/(?:quote|url|color|size|img|b|i|u)\]
    | <(?:https?|mailto):[^<>|\s]{1,2000}(?:\|(?P<kept>[^<>\n]{1,999}))?>                          # Slack, Discord
    | <(?:[@\#][!&]?[A-Z0-9]{3,}|!(?:here|channel|everyone|subteam\^\w+))(?:\|[^<>\n]{0,99})?>
    """,
    regex.VERBOSE | regex.MULTILINE,
)
# A quick test that spares most texts the slow pattern above. The other _SIGN_OF patterns do the same.
_SIGN_OF_MARKUP = re.compile(r"[{\[<*~`_]|![^\s!]|^[ \t]*(?:#|h\d|bq|[-=|: ]{4})", re.MULTILINE)
_EMOJI = regex.compile(
    r"<a?:\w+:\d+>|(?:(?<![\w:])|(?<!:)(?=:[a-z]+_))(?::(?:[+-]1|100|[a-z][a-z0-9_+-]{0,60}):){1,30}(?![\w:])"
)

_CLOCK = r"""\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[aApP]\.?\s?[mM]\.?)?
    (?:Z|\s?[+-]\d\d:?\d\d|[ ](?:UTC|GMT|[A-Z]{1,3}T)\b)?"""
_DAY = r"""(?:\p{L}{2,9}\.?,?[ ])?
    (?:\d{1,4}[-/.](?:\d{1,2}|\p{L}{3})[-/.]\d{1,4}|\d{1,2}\.?[ ]\p{L}{3,9}\.?(?:[ ]\d{4})?
    |\p{L}{3,9}\.?[ ]\d{1,2}(?:,?[ ]\d{4})?)"""
_TIME = rf"(?:{_DAY}(?:T|,?[ ](?:at[ ]|-[ ])?){_CLOCK}|{_CLOCK}(?:,?[ ]{_DAY})?)"
_AUTHOR = r"[^\s:\[\]()]{1,40}(?:[ ][^\s:\[\]()]{1,20}){0,3}(?:[ ]\([^()\n]{1,30}\))?"
_NAME = r"\p{Lu}[\w.'-]{0,30}(?:[ ]\p{Lu}[\w.'-]{0,30}){0,3}"
_STAMP = regex.compile(
    rf"""^[\p{{Cf}} ]?(?:
      [\[(]{_TIME}[\])][ ]?[-–]?[ ]?(?:{_AUTHOR}:(?=\s)|<[^<>\s]{{1,40}}>)?      # [09:05] Ann:
    | {_TIME}(?:[ ]?[-–|][ ]|[ \t])(?:{_AUTHOR}:(?=\s)|<[^<>\s]{{1,40}}>)        # 01/03/24, 09:05 - Ann:
    | {_TIME}[ ]-[ ]{_NAME}(?:[ ]\([^()\n]{{1,30}}\))?$                          # ServiceNow
    | {_TIME};[^;\s]{{1,99}};                                                    # Jira's comments
    | {_DAY}[T ]{_CLOCK}[ ]?[-–|:](?=\s)
    | {_AUTHOR}[ ][\[(]{_TIME}[\])](?::|$)                                       # Ann (09:05):
    | {_NAME}(?:,[ ]|[ ][-–—][ ]|[ ][ ]){_TIME}(?::(?=\s)|$)
    )\s*""",
    regex.VERBOSE | regex.MULTILINE,
)
_HAS_CLOCK = regex.compile(r"\d:\d\d")

MAX_HEADER_CHARACTERS = 300  # of each line. mailparser_reply's patterns are slow on longer ones.
_SIGN_OF_HEADER = regex.compile(r"\d[\s\S]{0,300}[:：]\s*$|^\W*\w+ ?[:：].*(?:@|\d:\d\d)|^-{5}", regex.MULTILINE)
_IS_HEADER = regex.compile(r"@|\d:\d\d|\d{4}.*:$|^-{5}")
_FORWARD = regex.compile(r"^\W*(?:begin )?forwarded message\W*\Z", regex.IGNORECASE | regex.MULTILINE)
_FIELD = regex.compile(r"\A(?:\W*(?:(?i:subject): *(?P<kept>.*\n)|\w[\w-]* ?[:：].*\n))+")
_QUOTED_LINES = regex.compile(r"^>+(?:[ \t].*)?$\n?", regex.MULTILINE)
_RUN_ON_QUOTE = regex.compile(r"\sOn (?=[^\n]{0,40}\d:\d\d)[^\n]{10,150}? wrote:[ \t]+\S.*", regex.DOTALL)


def strip_html(text: str) -> str:
    """Remove HTML tags and hidden or quoted elements, and decode entities. Escaped HTML is read as HTML too."""
    text = text if "</" in text else unescape(text)
    if "<" not in text or not _HTML.search(text):
        return unescape(text)
    from selectolax.lexbor import LexborHTMLParser

    # As in a browser, a newline is only a space, unless the HTML has no tags that break lines or has a <pre>.
    source = text.replace("\n", " ") if _BREAK_TAG.search(text) and "<pre" not in text else text
    page = LexborHTMLParser(source.encode(errors="replace"))
    for unwanted in (_HIDDEN_ELEMENTS, _QUOTED_ELEMENTS):
        for node in reversed(page.css(unwanted)):
            if unwanted == _HIDDEN_ELEMENTS or node.text().strip() != page.text().strip():
                node.decompose()
    for node in page.css(_BLOCK_ELEMENTS):
        node.insert_before("\n")
        node.insert_after("\n")
    return _LINE_BREAKS.sub("\n", unescape(page.text()).replace("\xa0", " "))


def strip_markup(text: str) -> str:
    """Remove wiki, Markdown and chat markup. A second pass takes nested markup, such as bold type in a colour."""
    for _ in range(2):
        if _SIGN_OF_MARKUP.search(text):
            text = _MARKUP.sub(lambda match: match["kept"] or "", text)
    return text


def strip_emoji_codes(text: str) -> str:
    return _EMOJI.sub("", text) if text.count(":") > 1 else text


def strip_stamps(text: str) -> str:
    """Remove the time and the author from the start of each line, as in "[09:05] Ann:"."""
    return _STAMP.sub("", text) if ":" in text and _HAS_CLOCK.search(text) else text


def strip_quoted_mail(text: str) -> str:
    """Remove the earlier mail that a reply quotes.

    What the writer put between or below quoted lines stays, and so does a mail that they only forward.
    """
    if "wrote:" in text:
        text = _RUN_ON_QUOTE.sub("", text)
    if "\n" not in text:
        return text
    lines = text.split("\n")
    line_starts = "\n".join(line.strip()[:MAX_HEADER_CHARACTERS] for line in lines)
    for header in _reply_header_pattern().finditer(line_starts) if _SIGN_OF_HEADER.search(line_starts) else ():
        if _IS_HEADER.search(header[0].strip()):
            first = line_starts.count("\n", 0, header.end() - len(header[0].lstrip()))
            above, rest = "\n".join(lines[:first]).rstrip("_-\n "), "\n".join(lines[first:])
            below = "\n".join(lines[first + header[0].strip().count("\n") + 1 :])
            if below.lstrip().startswith(">"):
                text = f"{above}\n{below}"
            elif above and not _FORWARD.search(above):
                text = above
            elif fields := _FIELD.match(rest):
                text = f"{_FORWARD.sub('', above)}\n{''.join(fields.captures('kept'))}{rest[fields.end() :]}"
            break
    return _QUOTED_LINES.sub("", text)


@cache
def _reply_header_pattern() -> re.Pattern[str]:
    """mailparser_reply's pattern for the header above a quoted mail.

    The rest of that library is unsafe here: it takes a list, or "Thanks, but ...", for a signature.
    """
    from mailparser_reply import EmailMessage
    from mailparser_reply.constants import MAIL_LANGUAGES

    pattern: re.Pattern[str] = EmailMessage("", [name for name in MAIL_LANGUAGES if len(name) == 2]).HEADER_REGEX
    return pattern


_GREETING = regex.compile(
    rf"""\A(?i:hi|hello|hey|dear|good[ ](?:morning|afternoon|evening)|hallo|liebe[rs]?|sehr[ ]geehrte[rs]?|guten[ ]tag
        |bonjour|hola|estimad[oa]s?|ciao|olá)
    (?:[ ](?:{_NAME}|(?i:there|all|everyone|(?:support[ ])?team|support|sir(?:[ ]or[ ]|/)madam)))?
    (?:[,!:]\s+|\.?[ \t]*\n)""",
    regex.VERBOSE,
)
_REGARDS = r"""(?:with[ ])?(?:kind|best|warm|thanks[ ](?:and|&))[ ](?:regards|wishes)|yours[ ](?:sincerely|faithfully)
    |(?:mit[ ]freundlichen|viele|beste)[ ]grü(?:ß|ss)en?|cordialement|atentamente"""
_THANKS = r"(?:many[ ])?thanks|thank[ ]you|cheers|best|regards|sincerely|saludos"
_SIGN_OFF = regex.compile(
    rf"""(?:
      \n--[ ]?\n[\s\S]{{0,1500}}
    | \n(?i:{_REGARDS}|{_THANKS})(?:[,.!]?[ \t]*\n\s*|,[ ]){_NAME}[ \t]*(?:[,|][^\n.?!]{{0,80}})?
      (?:\n(?!(?i:p\.?s)\b).*){{0,20}}
    | [ ](?i:{_REGARDS}),[ ]{_NAME}[^?\n]{{0,600}}
    | (?<=[.!?])[ ](?i:{_THANKS}),[ ]{_NAME}
    | \s(?:Sent[ ]from[ ]my|Get[ ]Outlook[ ]for)[ ](?:iPhone|iPad|iOS|Android|Galaxy|Samsung|BlackBerry)[\w ]{{0,30}}\.?
    )\s*\Z""",
    regex.VERBOSE,
)
_SIGN_OF_SIGN_OFF = re.compile(r"\n|, [^a-z]|Sent from|Get Outlook")


def strip_greetings(text: str) -> str:
    """Remove an opening greeting and a closing signature.

    These need a rule, as those with a person's name never recur word for word, and so cannot be learnt.
    """
    if greeting := _GREETING.match(text):
        text = text[greeting.end() :]
    return _SIGN_OFF.sub("", text) if _SIGN_OF_SIGN_OFF.search(text) else text


# The rules in the order in which they run, under the names that the report shows.
RULES: dict[str, Callable[[str], str]] = {
    "HTML and entities": strip_html,
    "Stamps of time and author": strip_stamps,
    "Quoted mail": strip_quoted_mail,
    "Wiki, Markdown and chat markup": strip_markup,
    "Emoji codes": strip_emoji_codes,
    "Greetings and signatures": strip_greetings,
}

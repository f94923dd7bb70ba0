"""A page as its reader has it: prose, tables and figures, with no access to the study."""

import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd

DASH = "\N{EN DASH}"
NUMBER = re.compile(r"[-+]?\d[\d,]*\.?\d*(?:e[-+]\d+)?%?")


def prose(html):
    html = html.partition("<main>")[2].partition("</main>")[0] or html
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).replace("\N{MINUS SIGN}", "-").split())


def part(page, name):
    """The element with this id, or "" if there is none."""
    found = re.search(rf'<(\w+) id="{name}".*?</\1>', page, re.DOTALL)
    return found[0] if found else ""


def table(html, number=0):
    """The texts of its cells, under their headings."""
    rows = re.findall(r"<tr.*?</tr>", re.findall(r"<table.*?</table>", html, re.S)[number], re.S)
    head, *body = ([*map(prose, re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.S))] for row in rows)
    return pd.DataFrame(body, columns=head)


def numbers(text):
    """Each with the error that its rounding allows."""
    found = []
    for each in NUMBER.findall(text):
        digits, unit = each.rstrip("%,.").replace(",", ""), 0.01 if each.endswith("%") else 1
        mantissa, _, power = digits.partition("e")
        place = 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))
        found.append((unit * float(digits), unit * place / 2))
    return found


def states(text, *values, slack=6e-5):
    """Whether the text holds just these numbers. A file has them to four decimals."""
    found = numbers(text)
    expected = [value for value in values if not np.isnan(value)]
    return len(found) == len(expected) and all(
        abs(number - value) <= error + slack
        for (number, error), value in zip(found, expected, strict=True)
    )


def figures(page):
    """By the name that each is saved under, its texts."""
    found = re.findall(r'base64,([^"]+)".*?download="([^"]+).svg"', page, re.DOTALL)
    trees = {name: ElementTree.fromstring(b64decode(image)) for image, name in found}
    return {
        name: {text.text for text in tree.findall(".//{*}text")} for name, tree in trees.items()
    }

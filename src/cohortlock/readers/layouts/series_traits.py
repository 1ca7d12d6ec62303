"""The characteristics of a GEO series matrix as submitters write them, turned into plain `key: value` cells."""

import csv
import io
import re


def tidied_series(text: str) -> str:
    """Its sample lines. A key's first spelling holds, and a cell without a key takes its line's name.

    Where a sample has a key in both channels, the second channel's gets `_ch2`.
    """
    head = text.partition("!series_matrix_table_begin")[0]
    unbroken = re.sub(r'[\r\n]+(?![\r\n]|"?[!#^]|"?\Z)', " ", head)
    lines = [
        next(csv.reader([line], delimiter="\t")) for line in re.findall(r'(?<![^\r\n])"?!Sample_[^\r\n]*', unbroken)
    ]
    traits = [line for line in lines if line[0].startswith("!Sample_characteristics")]
    spellings: dict[str, str] = {}
    cells = []
    for number, line in enumerate(traits):
        earlier = [each[0] for each in traits[:number]].count(line[0])
        own_name = line[0].removeprefix("!Sample_") + f".{earlier}" * bool(earlier)
        for sample, cell in enumerate(line[1:], 1):
            keyed = re.fullmatch(r"([^:]*):(.*)", cell) or re.fullmatch(r"([^=<>]+)=(.*)", cell)
            key, value = keyed.groups() if keyed else (own_name, cell)
            if cell.strip():
                cells.append((line, sample, spellings.setdefault(key.strip().casefold(), key.strip()), value))
    in_first = {(sample, key) for line, sample, key, _ in cells if not line[0].endswith("ch2")}
    in_both = {key for line, sample, key, _ in cells if line[0].endswith("ch2") and (sample, key) in in_first}
    for line, sample, key, value in cells:
        line[sample] = f"{key}_ch2:{value}" if key in in_both and line[0].endswith("ch2") else f"{key}:{value}"
    tidied = io.StringIO()
    rows = (["!Sample_characteristics", *line[1:]] if line in traits else line for line in lines)
    csv.writer(tidied, delimiter="\t").writerows(rows)
    return tidied.getvalue()

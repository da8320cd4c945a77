"""Measures the copy detector: false alarms among independent entries, and how many disguised copies it finds."""

import ast
import random
import re
import statistics
import time
from itertools import combinations
from pathlib import Path

import click

from judge.common.parsing import parse_quietly
from judge.copies.fingerprint import copied_share, fingerprint
from judge.problems.sources import Sources, read_sources

FIELD = "\ue000"
"""Stands for a field of an f-string while the text around it is rewritten."""
NATIVE_PIECE = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|#[ \t]*include.*|(?:\.|::|->)?\w+|\s+|.')
DECLARED = re.compile(
    r"\b(?:void|bool|auto|int|long|float[234]?|double|\w+_t|dim3|Tensor|define)[\s*&]+(?:__restrict__\s+)?"
    r"(?!(?:const|int|long|__\w+)\b)([A-Za-z_]\w*)"
)
FIXED_NAMES = {"ModelNew", "forward", "__init__", "self", "blockDim", "gridDim", "std", "torch"}


class Disguise(ast.NodeTransformer):
    """Renames, reformats and comments an entry in both languages. It shares no code with the detector."""

    def __init__(self, tree: ast.Module, seed: int) -> None:
        self.random = random.Random(seed)
        nodes = list(ast.walk(tree))
        strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        code = re.sub(r"//.*", "", "\n".join(filter(is_native, strings)))
        stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
        defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)} - FIXED_NAMES
        self.native = set(DECLARED.findall(code)) - FIXED_NAMES
        self.exported = self.native.intersection(strings)
        self.attributes = defined | {node.attr for node in stored if isinstance(node, ast.Attribute)}
        self.variables = defined | {node.id for node in stored if isinstance(node, ast.Name)}
        self.variables |= {node.arg for node in nodes if isinstance(node, ast.arg)} - FIXED_NAMES
        self.new_names = {name: self.word() for name in sorted(self.native | self.attributes | self.variables)}

    def word(self) -> str:
        return "".join(self.random.choices("bcdfghjklmnpqrstvwxz", k=self.random.randint(6, 12)))

    def renamed(self, name: str, among: set[str]) -> str:
        return self.new_names[name] if name in among else name

    def generic_visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.JoinedStr(values):
                text = "".join(str(part.value) if isinstance(part, ast.Constant) else FIELD for part in values)
                fields = [self.visit(part) for part in values if not isinstance(part, ast.Constant)]
                first, *others = map(ast.Constant, self.string(text).split(FIELD))
                return ast.JoinedStr([first, *(part for pair in zip(fields, others, strict=True) for part in pair)])
            case ast.Constant(str(text)):
                return ast.Constant(self.string(text))
            case ast.Name(name):
                node.id = self.renamed(name, self.variables)
            case ast.arg(name):
                node.arg = self.renamed(name, self.variables)
            case ast.FunctionDef() | ast.ClassDef():
                node.name = self.renamed(node.name, self.variables)
                node.body.insert(0, ast.Expr(ast.Constant(f"Does {self.word()}.")))
            case ast.Attribute(ast.Name("self"), name):
                node.attr = self.renamed(name, self.attributes)
            case ast.Attribute(owner, name) if not re.match(r"(torch|nn|F)\b", ast.unparse(owner)):
                node.attr = self.renamed(name, self.exported)
        return super().generic_visit(node)

    def string(self, text: str) -> str:
        if not is_native(text):
            return self.renamed(text, self.exported)
        return "".join(map(self.native_piece, NATIVE_PIECE.findall(text)))

    def native_piece(self, piece: str) -> str:
        if piece.startswith(("//", "/*", '"')) and FIELD not in piece:
            return f'"{self.renamed(piece[1:-1], self.native)}"' if piece[0] == '"' else " "
        if piece.isspace():
            return "\n" + " " * self.random.randrange(9) if "\n" in piece else " " * self.random.randint(1, 2)
        if piece in ";,{" and self.random.random() < 0.3:
            return f"{piece} /* {self.word()} */ "
        return self.renamed(piece, self.native)


def is_native(text: str) -> bool:
    return bool(re.search(r"__global__|__device__|\w::Tensor|#include|[;{]\n", text))


def disguised(entry: Sources, seed: int) -> Sources:
    """Only the main file is disguised. Raises SyntaxError if it is not Python."""
    tree = parse_quietly(entry.files[entry.main])
    disguise = Disguise(tree, seed)
    text = "\n".join(f"# {disguise.word()}\n{ast.unparse(disguise.visit(statement))}\n" for statement in tree.body)
    return Sources(entry.folder, entry.main, {**entry.files, entry.main: text.encode()})


def rate(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / max(total, 1):.1%})"


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="For the disguises.")
def main(folder: Path, seed: int) -> None:
    """FOLDER holds <problem>/reference.py, and beside each the entries, all by different authors."""
    alarms, found, too_plain, seconds = [], [], 0, []
    for reference in sorted(folder.glob("*/reference.py")):
        given, prints = fingerprint(read_sources(reference)), {}
        for file in sorted(set(reference.parent.glob("*.py")) - {reference}):
            entry = read_sources(file)
            start = time.perf_counter()
            prints[file] = original = fingerprint(entry)
            seconds.append(time.perf_counter() - start)
            try:
                copy = fingerprint(disguised(entry, seed))
            except SyntaxError:
                continue
            found.append(copied_share(copy, original, given) is not None)
            too_plain += not found[-1] and copied_share(original, original, given) is None
        for earlier, later in combinations(prints, 2):
            share = copied_share(prints[later], prints[earlier], given)
            alarms.append(share is not None)
            if share is not None:
                click.echo(f"flagged: {later} shares {share:.0%} with {earlier.name}")
    if not seconds:
        raise click.UsageError(f"{folder} has no <problem>/reference.py with entries beside it.")
    click.echo(
        f"entries          {len(seconds):,}, fingerprinted in {statistics.median(seconds) * 1e3:.1f} ms (median)"
    )
    click.echo(f"false alarms     {rate(sum(alarms), len(alarms))} pairs")
    click.echo(f"disguises found  {rate(sum(found), len(found))}")
    click.echo(f"missed           {too_plain} too plain to tell, {found.count(False) - too_plain} by the disguise")


if __name__ == "__main__":
    main()

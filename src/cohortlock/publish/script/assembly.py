"""analysis.py, put together: the settings and the order of the steps, the reading code, the rest, and the prose."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from cohortlock.core.fitted import predict_by_name
from cohortlock.publish.prose import Design
from cohortlock.publish.script.excerpt import Excerpt
from cohortlock.publish.script.file_code import portable_names
from cohortlock.publish.script.flattening import definitions, import_lines
from cohortlock.publish.script.modules import Place, parsed, place_of
from cohortlock.publish.script.reading_code import ReadingCode, reading_code
from cohortlock.publish.script.source_text import INDENT, literal, long_text
from cohortlock.readers.cohort import Cohort
from cohortlock.readers.inputs import Inputs
from cohortlock.readers.source import Source

HEADER = '''"""Recomputes predictions.csv and result.md from the inputs: python analysis.py [--data DIR] [--out DIR]
{marks}Shapes: F fits (here one), n samples, m training rows, p features, k selected columns, R repeats of folds."""'''
MAIN = """\
def main():
    recipe = {recipe}
    folds = {folds}
    folder, out = find_folders(list(SHA256))
{download}\
    require_hashes(folder, SHA256)

    # Development. Only the development cohort is read, and all that is learned is learned here.
    development = {read_development}
    dealt = folds.deal(development.labels)
    fold_auroc = {fold_auroc}
    out_of_fold = {out_of_fold}
    internal = Predictions({internal_split!r}, development.ids, development.labels, out_of_fold)
    model = fit_model(recipe, development.data, development.labels, levels_of(development.data.covariates))

    # The final evaluation. The external cohort enters here and nowhere else. The model is not shown its labels.
    cohort = {read_external}
    external = Predictions({external_split!r}, cohort.ids, cohort.labels, {scoring})

    names = {names}
    (out / "predictions.csv").write_bytes(predictions_csv(names, internal, external).encode())
    (out / "result.md").write_bytes(RESULT.format_map(result_numbers(internal, fold_auroc, external)).encode())"""
SHORT = 20  # lines
WITHIN_FOLDS = "mean_fold_aurocs(recipe, development, dealt)"
WITHIN_SITES = "mean_site_aurocs(recipe, development, dealt, folds.sites)"
OUT_OF_FOLD = {
    "balanced_folds": "predict_folds(recipe, development, dealt[0], balanced_training(development.labels, dealt[0]))",
    "mean_of_repeats": "averaged_folds(recipe, development, dealt)",
}
# The modules whose definitions the written code may use.
VOCABULARY = ["publish.script.steps", "publish.script.tables", "publish.predictions", "publish.result_numbers"]
VOCABULARY += ["readers.containers", "readers.layouts.series_matrix", "core.folds"]
VOCABULARY += ["readers.annotated", "readers.repeated_rows", "readers.layouts.series_traits"]
# Each section's modules, by how their names begin.
SECTIONS = {
    "Inputs and cross-validation": ["publish.script", "readers", "core.folds", "core.sites", "core.pooling"],
    "The models": ["core.data", "core.views", "core.recipe", "core.model", "core.fitted", "core.added", "core.joint",
                   "core.normalisation", "core.screen", "core.selection", "core.evidence", "core.scaling",
                   "core.classifiers", "core.logistic", "core.clinical"],
    "The metrics, the verdict and the two files": ["core.metrics", "core.verdict", "publish"],
}  # fmt: skip


class Name(str):
    """Written without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Script:
    def __init__(self, inputs: Inputs, design: Design, development: Cohort, source: Source, external: Cohort) -> None:
        """`source` is the external cohort's."""
        paths = inputs.source.paths | source.paths
        sources = (inputs.source.among(paths), source.among(paths))
        constants = _input_constants(inputs, sources[0])
        recipe = _with_named_constants(design.recipe, constants)
        reading = reading_code(sources, development, external)
        self.features = [f"{name} = {literal(value, taken=len(name) + 3)}" for name, value in reading.features.items()]
        self.opening = [
            _main(inputs, design, recipe, reading, same_features=development.data.features == external.data.features),
            *reading.functions,
            "\n".join(f"{name} = {literal(value, taken=len(name) + 3)}" for name, value in constants.items()),
        ]
        self.excerpt = Excerpt("\n".join(self.opening), _vocabulary(design))

    def libraries(self) -> list[str]:
        return self.excerpt.third_party()

    def source(self, marks: list[str], result_template: str) -> str:
        header = HEADER.format(marks="".join(f"{mark}\n" for mark in marks))
        blocks = [*self.opening, *self._sections(), f"RESULT = {long_text(result_template)}", *self.features]
        code = "\n\n".join([*blocks, 'if __name__ == "__main__": main()'])
        return "\n".join([header, *import_lines(self.excerpt, code), "", code, ""])

    def _sections(self) -> list[str]:
        """With their headings. Those of one module, or of one kind of step, stand together; so do a few."""
        blocks: list[str] = []
        headings = dict(SECTIONS)
        last_group = ""
        for place, source in definitions(self.excerpt, [start for starts in SECTIONS.values() for start in starts]):
            heading = next(iter(headings), "")
            if heading and place.module.removeprefix("cohortlock.").startswith(tuple(headings[heading])):
                del headings[heading]
                blocks.append(f"# ---- {heading} ----\n{source}")
            elif _group(place) == last_group or len(blocks[-1].splitlines()) <= SHORT:
                blocks[-1] += f"\n{source}"
            else:
                blocks.append(source)
            last_group = _group(place)
        return blocks


def _group(place: Place) -> str:
    return ".".join(place.module.split(".")[:3])


def _main(inputs: Inputs, design: Design, recipe: object, reading: ReadingCode, *, same_features: bool) -> str:
    study = inputs.study
    by_name = f"{predict_by_name.__name__}(model, development.data.features, cohort.data)"
    return MAIN.format(
        recipe=literal(recipe, len(INDENT), len("recipe = ")),
        folds=literal(design.folds, len(INDENT), len("folds = ")),
        fold_auroc=WITHIN_SITES if design.folds.site_numbers() else WITHIN_FOLDS,
        download="    download_absent(folder, SHA256, ADDRESSES)\n" if _addresses(inputs) else "",
        read_development=reading.development,
        read_external=reading.external,
        out_of_fold=OUT_OF_FOLD[design.pooling],
        internal_split=study.splits[0],
        external_split=study.splits[1],
        scoring="model.predict(cohort.data)" if same_features else by_name,
        names="{" + ", ".join(f"{view.letter}: {name!r}" for view, name in study.view_names.items()) + "}",
    )


def _addresses(inputs: Inputs) -> dict[str, str]:
    return {} if inputs.unpinned else {pin.file: pin.url for pin in inputs.study.pins}


def _input_constants(inputs: Inputs, source: Source) -> dict[str, object]:
    names = portable_names(source)
    hashes = {names[path]: inputs.hashes[file] for file, path in source.paths.items()}
    return {"SHA256": hashes, "ADDRESSES": _addresses(inputs)} if _addresses(inputs) else {"SHA256": hashes}


def _with_named_constants(setting: Any, constants: dict[str, object]) -> object:
    """A list of names, such as gene sets, is too long for the first screen. It is added to `constants` instead."""
    if dataclasses.is_dataclass(setting) and not isinstance(setting, type):
        fields = {name: _with_named_constants(value, constants) for name, value in vars(setting).items()}
        return dataclasses.replace(setting, **fields)
    if not isinstance(setting, tuple):
        return setting
    if any(_classes_in(setting)):
        return tuple(_with_named_constants(item, constants) for item in setting)
    name = f"NAMES_{len(constants)}"
    constants[name] = setting
    return Name(name)


def _vocabulary(design: Design) -> dict[str, Place]:
    names = {"gzip": Place("gzip", ""), "bz2": Place("bz2", "")}
    names["predict_by_name"] = Place(predict_by_name.__module__, predict_by_name.__name__)
    for module in (f"cohortlock.{name}" for name in VOCABULARY):
        names |= {name: Place(module, name) for name in [*parsed(module).imports, *parsed(module).definitions]}
    return names | {kind.__name__: place_of(kind) for kind in _classes_in(design)}


def _classes_in(value: object) -> Iterator[type]:
    if isinstance(value, type):
        yield value
    elif dataclasses.is_dataclass(value):
        yield type(value)
        yield from _classes_in(tuple(vars(value).values()))
    elif isinstance(value, tuple):
        for item in value:
            yield from _classes_in(item)

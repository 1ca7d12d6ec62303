"""Files that hold both the samples' annotation and their values, read by their own libraries."""

import io
from pathlib import Path

import pandas as pd

MOST_ROWS = 20_000  # more are cells, not samples


def anndata_as_csv(path: Path, part: str) -> str:
    """`part` is `obs`, or else `X`, `raw` or a layer, which come as features by samples."""
    import anndata

    data = anndata.read_h5ad(path)
    if data.n_obs > MOST_ROWS:
        raise ValueError(f"its {data.n_obs:,} rows look like cells. Sum them to one row for each sample.")
    if part == "obs":
        return str(data.obs.to_csv())
    parts = ["X", *data.layers, *["raw"] * (data.raw is not None)]
    if part not in parts:
        raise ValueError(f"it has no layer {part!r}. Set `omics.sheet` to one of {parts}.")
    values = data.raw.to_adata().to_df() if part == "raw" else data.to_df(None if part == "X" else part)
    return str(values.T.to_csv(index_label="feature"))


def adat_as_csv(path: Path, part: str) -> str:
    """A row for each sample, with its annotation. Unless `part` is `obs`, its values follow, by SeqId."""
    import somadata

    data = somadata.read_adat(io.StringIO(path.read_text("utf-8-sig", "replace").rstrip("\n")))
    samples = data.index.to_frame(index=False)
    if part == "obs":
        return str(samples.to_csv(index=False))
    reagents = data.columns.to_frame(index=False)
    is_protein = reagents.get("Type", pd.Series("Protein", reagents.index)) == "Protein"
    names = reagents["SeqId"].where(is_protein, reagents["SeqId"] + " (control)")
    return str(samples.join(pd.DataFrame(data.to_numpy(), columns=names)).to_csv(index=False))

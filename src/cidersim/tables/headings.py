"""Column headings that common tools write, whatever their case and punctuation."""

import re

_SYMBOLS = ("hgncsymbol", "genesymbol", "genesymbols", "symbol", "genename", "externalgenename")
# GCT files keep the symbol under Description; elsewhere that is prose, so it comes last.
SYMBOL_HEADINGS = (*_SYMBOLS, "featurename", "description")
# These may hold numbers, and must still never be taken for samples.
_ANNOTATIONS = {
    *SYMBOL_HEADINGS,
    *("gene", "geneid", "entrez", "entrezid", "entrezgeneid", "ncbitaxid", "taxid", "cladetaxid"),
    *("chr", "chromosome", "start", "end", "strand", "length", "genelength"),
}
_GENE_ID = re.compile(r"(ensembl|entrez|hgnc)?(gene|tf|tg|target|feature)?(id|name)?s?(?<=..)")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def is_annotation(heading: str) -> bool:
    return plain(heading) in _ANNOTATIONS


def names_ids(heading: str) -> bool:
    """Whether a column holds the ids of samples or of genes."""
    return re.search(r"sample(name)?$|id$|^(gene|name)$", plain(heading)) is not None


def names_genes(heading: str) -> bool:
    """Whether a column holds gene ids or symbols."""
    return plain(heading) in SYMBOL_HEADINGS or _GENE_ID.fullmatch(plain(heading)) is not None

# The frozen benchmark. The addresses and hashes come from a public download manifest and have not been checked
# against GEO; see docs/gse129705.md.
name: gse129705
title: Baseline whole-blood expression against serostatus for anti-TNF response in rheumatoid arthritis (GSE129705)
samples:
  files: [GSE129705_series_matrix.txt.gz]
  layout: geo_series_matrix
  id: title
  # No `subject`: the two cohorts reuse subject numbers for different people.
  keep: {visit_time: [BASELINE]}
omics:
  files: [GSE129705_c12-ra-wb-bl-mo3-processed-data-file.txt.gz]
  layout: features_by_samples
  scale: counts
outcome: {column: eular_response, positive: Good, negative: None}
clinical:
  - {name: anti_ccp, match: "ccp|acpa|citrull", type: category}
  - {name: rf, match: "(?<![a-z])rf|rheumatoid.?factor", type: category}
cohorts: {column: cohort, development: Cohort 1, external: Cohort 2}
expected: {development: [18, 16], external: [18, 11], id_suffix: -BL}
views: [serostatus_only, expression_only, combined]
splits: [internal_oof_c1, external_c2]
pins:
  - file: GSE129705_c12-ra-wb-bl-mo3-processed-data-file.txt.gz
    url: https://ftp.ncbi.nlm.nih.gov/geo/series/GSE129nnn/GSE129705/suppl/GSE129705_c12-ra-wb-bl-mo3-processed-data-file.txt.gz
    bytes: 5856216
    sha256: 27ec3e010b46196286d092ed454cfd11a233932a4faf1656c744f821ae322f5e
  - file: GSE129705_series_matrix.txt.gz
    url: https://ftp.ncbi.nlm.nih.gov/geo/series/GSE129nnn/GSE129705/matrix/GSE129705_series_matrix.txt.gz
    bytes: 8140
    sha256: 3652221af5c187b1c97f4f2e073986238d1b1be3db9a5ed15dc79ce163ee9e4b
disclosures:
  - Only baseline samples are model inputs. No month 3 expression value is loaded.
  - >-
    The benchmark's description remarks, after the source study, that cell composition signals agreed between the
    cohorts. That remark was known; no gene, sign or weight was taken from the source study.
  - The default settings were fixed beforehand on public cohorts unrelated to GSE129705.
limitations:
  - The data record no ancestry, so there is no analysis of ancestry or of calibration error by ancestry.
  - There are no measures of adherence, follow-up intensity or workflow effects.
  - The outcome is EULAR response at month 3 (Good against None), not toxicity or treatment discontinuation.
  - Anti-CCP and rheumatoid factor serostatus are the only clinical covariates, so A is a weak comparator.

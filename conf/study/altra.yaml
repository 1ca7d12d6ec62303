# The Allen Institute's at-risk rheumatoid arthritis cohort. Download its clinical and Olink tables yourself, then:
#   cohortlock run study=altra protocol=proteomics_paper data_dir=FOLDER \
#     study.samples.files=CLINICAL.csv study.omics.files=OLINK.csv
# This file has been run only on simulated tables with these column names.
name: altra
title: Baseline plasma proteins and progression to rheumatoid arthritis in ACPA-positive people at risk
samples:
  files: [clinical.csv]
  id: sample.sampleKitGuid
  subject: subject.subjectID
  keep:
    subject.diseaseGroup: ["ACPA+ At-risk (ARI)"]
    subject.progressionGroup: ["Progression (CONV)", "No Progression (NONC)"]
  time: sample.daysSinceFirstVisit
  first_by:
    - sample.daysSinceFirstVisit
    - sample.subjectAgeAtDraw
    - sample.sampleKitGuid
  describe: [sample.daysToDiagnosis] # known only for progressors, so never a predictor
omics:
  files: [olink.csv.gz]
  layout: long
  scale: continuous
  sample: sample.sampleKitGuid
  feature: olink.assay
  value: olink.NPX_norm
  repeats: mean
  batch: olink.batch_id
  panel: olink.panel
outcome: {column: subject.progressionGroup, positive: "Progression (CONV)", negative: "No Progression (NONC)"}
clinical:
  - subject.biologicalSex
  - sample.subjectAgeAtDraw
  - am.bmi
  - infl.anti_ccp3
  - infl.rf_iga_result
  - infl.rf_igm_result
  - infl.esr
  - bc.wbc
  - bc.neutrophil_count
  - bc.lymphocyte_count
  - bc.monocyte_count
  - bc.platelet_count
  - bc.hematocrit
  - chem.albumin
  - chem.creatinine
  - chem.alt
  - chem.glucose
  - chem.protein
limitations:
  - Many non-progressors were seen only once, so the outcome is a status so far, not a prognosis.

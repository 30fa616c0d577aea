# The fusion paper's data and split, which its tables share; see docs/fusion.md.
dataset: table
split: holdout
split.test: 0.2
split.val: 0.1
seeds: [0]

paper:
  citation: >-
    Predicting Central Lymph Node Metastasis in Papillary Thyroid Carcinoma Using a Fusion Model of Vision
    Transformer and Traditional Radiomics Based on Dynamic Dual-Modality Ultrasound
  data:
    thyroid:
      title: the two hospitals' thyroid ultrasound
      get: >-
        It is private. Give your own as dataset.table=FILE, with the columns image, mask, label, patient and
        modality (BMUS or SMI), and any external set as dataset.external.hospital2.table=FILE.
      private: true
  uses: [thyroid]
  notes:
    - medfold takes a validation part of 10% from the paper's training set, to choose each network's epoch.
  quick:
    dataset.patients: 54
    dataset.modalities: &modalities [BMUS, SMI]
    dataset.labels.keep: &classes [benign, malignant]
    dataset.where: {site: [A, B]}
    dataset.external.hospital2:
      {source: phantom, modalities: *modalities, labels: {keep: *classes}, where: {site: C}}

# What all tables of the nodule paper share; see docs/nodules.md.
dataset: luna16
seeds: [0]

paper:
  citation: Lightweight Advanced Deep Neural Network (DNN) Model for Early-Stage Lung Cancer Detection
  data:
    luna16:
      title: LUNA16
      get: Unpack subset0 to subset9 beside annotations.csv, from https://luna16.grand-challenge.org.
      images: 888
  uses: [luna16]
  notes:
    - >-
      The published figures are doubtful: the paper counts 444 scans with a nodule, where LUNA16 has 601.
  quick: {dataset: chest_phantom, dataset.patients: 8, split.folds: 2, split.val: 0.3}

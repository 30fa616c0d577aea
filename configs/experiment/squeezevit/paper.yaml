# What all studies of the SqueezeViT paper share; see docs/squeezevit.md.
model: squeezevit
model.pretrained: false
preprocess.size: 224
split: holdout
split.test: 0.2
split.val: 0.08
augment: none
optimizer: adam
optimizer.lr: 0.0003
scheduler: none
train: {epochs: 100, batch_size: 64, balance: none}
seeds: [0]

paper:
  citation: "Efficient SqueezeViT: A lightweight vision transformer framework for chest X-ray image classification"
  data:
    nih:
      title: NIH ChestX-ray14
      get: Download the images and Data_Entry_2017_v2020.csv from https://nihcc.app.box.com/v/ChestXray-NIHCC.
      images: 112120
    chexpert:
      title: CheXpert
      get: Register at https://aimi.stanford.edu/datasets/chexpert-chest-x-rays and unpack the download.
      images: 224316
  notes:
    - >-
      SqueezeViT's layers are a fit to the paper's text, and the learning rate is medfold's choice. The paper
      splits single images; here patients stay together, and a tenth of the training part picks the epoch.

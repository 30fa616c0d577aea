# The wavelet paper's study, which all its tables share; see docs/wavelet.md.
dataset: kaggle_chest_ct
split: kfold10
split.val: 0.1
model.pretrained: true
augment: none
optimizer: adam
optimizer.lr: 0.0001
scheduler: none
train: {epochs: 50, batch_size: 12, balance: undersample, early_stopping: {monitor: loss}}
seeds: [0]

variants:
  plain: &vit
    model: vit_base
    preprocess.size: 384
    train.freeze: [backbone.*]
    train.unfreeze: [backbone.patch_embed.*, backbone.pos_embed, backbone.cls_token, backbone.*.attn.qkv.*]
  stage 1:
    <<: *vit
    preprocess.wavelet: db2
  two stages:
    <<: *vit
    stages: [{preprocess.wavelet: db2}]

paper:
  citation: >-
    A Wavelet-Based Two-Stage Vision Transformer Model for Histological Subtypes Classification of Lung
    Cancers on CT Images
  data:
    kaggle:
      title: Kaggle's chest CT images
      get: Unpack https://www.kaggle.com/datasets/mohamedhanyyy/chest-ctscan-images, which has a Data folder.
      images: 748
  uses: [kaggle]
  notes:
    - >-
      The paper splits single images, and starts every second stage from its best first stage, which has
      trained on the other folds' test images. Both can inflate scores. Unless a leak is named above, medfold
      does neither.
    - The paper cuts each class to 187 images. Here all are tested, and each epoch draws the classes equally.
  quick:
    split.folds: 2
    variants: {plain: &tiny {model.backbone: test_vit}, stage 1: *tiny, two stages: *tiny}

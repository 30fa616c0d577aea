# @package _global_
# The columns that fusion.clinical names, and nothing from the images.
fusion:
  blocks: []

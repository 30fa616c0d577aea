source: phantom
max_epochs: 20  # So that a first study is quick.

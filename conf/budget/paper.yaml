# The papers' full budget
name: paper
trials: 200
autoencoder_epochs: null
classifier: {}

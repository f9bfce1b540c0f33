# Fewer trials, repeats, epochs and classifier rows
name: quick
trials: 40
autoencoder_epochs: 20
classifier: # upper limits, by model
  mlp: { rows: 5000, epochs: 30, repeats: 10 }
  m5: { rows: 3000, epochs: 10, repeats: 2 }
  other: { rows: 1500, epochs: 3, repeats: 1 }
